// The buttons that change something.

import { apiUrl, post, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { mayEnd } from "../lib/rights.js";
import { refresh } from "../lib/router.js";
import { confirmed, reasonFor, toast } from "./messages.js";

const running = new Set();

/** `work` gives a sentence on what it did, or nothing if the user backed out. */
export function action(key, label, work, style = "") {
  async function onclick(event) {
    if (running.has(key)) return;
    running.add(key);
    event.currentTarget.setAttribute("aria-disabled", "true");
    try {
      const result = await work();
      if (result) toast("good", result);
    } catch (error) {
      toast("bad", error.message);
    }
    running.delete(key);
    refresh();
  }
  return h(
    `button.button${style}`,
    { onclick, "data-key": key, "aria-disabled": running.has(key) && "true" },
    label,
  );
}

export const dismissItem = ({ id }) =>
  action(`dismiss ${id}`, "Dismiss…", async () => {
    const consequence = "It leaves the list until it has a new cause.";
    const why = await reasonFor("Dismiss this item?", [consequence], "Dismiss");
    if (!why) return null;
    await post(apiUrl("attention", "dismiss"), { id, ...why });
    return "It is dismissed, and returns only with a new cause.";
  });

export const approveRemovals = ({ harvest_id, rdi, removals }) =>
  action(
    `approve ${harvest_id}`,
    "Approve…",
    async () => {
      const consequences = [
        `This harvest did not bring them, and was held because ${removals.reason}.`,
        "Those that nobody has sent since become missing, and leave the RDI's catalog. If deletion is turned on, their projects are archived after the waiting time.",
        "Nothing is erased: an ARC that is sent again is active again.",
      ];
      const question = `Mark ${count(removals.count, "ARC")} of ${rdi} as missing?`;
      const why = await reasonFor(question, consequences, "Mark as missing");
      if (!why) return null;
      const approved = await post(apiUrl("harvests", harvest_id, "approve"), why);
      return approved.removals.message;
    },
    ".primary",
  );

export const dismissRemovals = ({ harvest_id, rdi, removals }) =>
  action(`dismiss ${harvest_id}`, "Dismiss…", async () => {
    const consequences = [
      "The hold ends, and nothing is marked as missing.",
      "The next full harvest that lacks them reports them again.",
    ];
    const question = `Keep ${count(removals.count, "ARC")} of ${rdi} active?`;
    const why = await reasonFor(question, consequences, "Keep active");
    if (!why) return null;
    const dismissed = await post(apiUrl("harvests", harvest_id, "dismiss"), why);
    return dismissed.removals.message;
  });

export const cancelHarvest = (harvest) =>
  mayEnd(harvest) &&
  action(`cancel ${harvest.harvest_id}`, "Cancel harvest…", async () => {
    const consequence =
      "What it has brought is kept, and nothing is marked as missing. If its client still runs, its uploads are refused.";
    const question = `Cancel this harvest of ${harvest.rdi}?`;
    if (!(await confirmed(question, [consequence], "Cancel harvest"))) return null;
    await send(apiUrl("harvests", harvest.harvest_id), { method: "DELETE" });
    return "The harvest is cancelled.";
  });

export const runSources = ({ rdi }) =>
  action(`run ${rdi}`, "Pull now", async () => {
    await post(apiUrl("sources", rdi, "run"));
    return "The pull is about to begin.";
  });

export const pauseSources = ({ rdi, paused }) =>
  action(`pause ${rdi}`, paused ? "Resume…" : "Pause…", async () => {
    const [verb, consequence] = paused
      ? ["Resume", "A pull that was left out is due at once."]
      : ["Pause", "A pull that is running goes on."];
    const why = await reasonFor(`${verb} the pulls of ${rdi}?`, [consequence], verb);
    if (!why) return null;
    await post(apiUrl("sources", rdi, verb.toLowerCase()), why);
    return paused ? "The schedule is followed again." : "No further scheduled pull will begin.";
  });
