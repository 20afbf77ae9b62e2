// The buttons that sync again. Each waits a while, and then tells what came of it.

import { apiUrl, get, post } from "../lib/api.js";
import { count, number, sum } from "../lib/format.js";
import { mayWrite } from "../lib/rights.js";
import { refresh } from "../lib/router.js";
import { action } from "./actions.js";
import { confirmed, toast } from "./messages.js";

const PATIENCE_MS = 20_000;
const LOOK_EVERY_MS = 500;

/** The first answer that `isFinal`, or else the last within the patience. */
async function follow(look, isFinal) {
  refresh();
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, LOOK_EVERY_MS));
    const found = await look();
    if (isFinal(found) || Date.now() > deadline) return found;
  }
}

async function syncAgain(arc_id, repair) {
  await post(apiUrl("arcs", arc_id, "sync"), { repair });
  toast("info", "Syncing…");
  const { sync } = await follow(
    () => get(apiUrl("arcs", arc_id)),
    ({ sync }) => sync.state !== "PENDING" || sync.error,
  );
  if (sync.state === "FAILED") throw new Error(`The sync failed again. ${sync.error}`);
  if (sync.state === "SYNCED") return `Revision ${sync.revision} is in git.`;
  toast("warn", `The sync waits, and goes on by itself. ${sync.error ?? "Others are ahead."}`);
  return null;
}

export const retryArc = (arc) =>
  mayWrite(arc.rdi) &&
  (arc.sync.cause === "git_ahead"
    ? repairArc(arc)
    : action(`sync ${arc.arc_id}`, arc.sync.state === "FAILED" ? "Retry" : "Sync again", () =>
        syncAgain(arc.arc_id, false),
      ));

const repairArc = ({ arc_id }) =>
  action(`sync ${arc_id}`, "Repair…", async () => {
    const consequences = [
      "The repository holds a revision that the store does not have, as after a restore.",
      "The stored crate becomes its newest commit. The other revision stays in git's history.",
    ];
    const agreed = await confirmed("Commit the stored crate on top?", consequences, "Repair");
    return agreed && syncAgain(arc_id, true);
  });

/** Without an RDI, it covers all of the caller's. */
export const retryFailed = (rdi) =>
  mayWrite(rdi) &&
  action(`retry ${rdi}`, "Retry all failed", async () => {
    let [scheduled, page_token] = [0, ""];
    do {
      const step = await post(apiUrl("syncs"), { rdi, sync: "FAILED", page_token });
      scheduled += step.scheduled;
      page_token = step.next_page_token;
    } while (page_token);
    const tried = count(scheduled, "ARC");
    toast("info", `Syncing ${tried}…`);
    const { pending, failed } = await follow(
      () => syncCounts(rdi),
      ({ pending }) => !pending,
    );
    const result = `Tried ${tried} again: ${number(failed)} failed, ${number(pending)} waiting.`;
    if (!pending && !failed) return `In git now: ${tried}.`;
    toast(failed ? "bad" : "warn", result);
    return null;
  });

async function syncCounts(only) {
  const rdis = (await get(apiUrl("status"))).rdis.filter(({ rdi }) => !only || rdi === only);
  const total = (state) => sum(rdis, ({ arcs }) => arcs[state]);
  return { pending: total("pending"), failed: total("failed") };
}
