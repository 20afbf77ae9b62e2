// An operator's button to revert a harvest, with its preview, and what came of a revert.

import { to } from "../lib/address.js";
import { apiUrl, post } from "../lib/api.js";
import { h, patch } from "../lib/dom.js";
import { by, count, moment, number } from "../lib/format.js";
import { viewMemory } from "../lib/memory.js";
import { isOperator } from "../lib/rights.js";
import { action } from "./actions.js";
import { notice, reasonFor, toast } from "./messages.js";
import { bullets } from "./values.js";

const LISTED_IN_PREVIEW = 5;
const LISTED_ON_REPORT = 25;

// By harvest, the server's last reply about its revert. Only that lists the ARCs.
const replies = viewMemory();

const ask = (harvest_id, fields) => post(apiUrl("harvests", harvest_id, "revert"), fields);

export function revertHarvest(harvest) {
  const { status, imported, statistics: counts, reversal } = harvest;
  if (!isOperator() || status === "RUNNING" || imported) return null;
  // An unchanged ARC may be one that the harvest brought back, which only the preview tells.
  const mayHaveEffect = counts.arcs_updated + counts.arcs_missing + counts.arcs_unchanged > 0;
  return (reversal ? reversal.done && reversal.kept > 0 : mayHaveEffect) && revert(harvest);
}

export const revert = ({ harvest_id, rdi }, { andLater = false } = {}) =>
  action(`revert ${harvest_id}`, "Revert…", async () => {
    const [alone, withLater] = await Promise.all([
      ask(harvest_id, { dry_run: true }),
      // A later harvest that still runs leaves the choice of this one alone.
      ask(harvest_id, { dry_run: true, and_later: true }).catch((error) => {
        if (error.status !== 409) throw error;
        return { later: [], due: 0, refusal: error.message };
      }),
    ]);
    if (!alone.due && !withLater.due) return toast("warn", withLater.refusal ?? alone.message);

    const preview = h("div.preview", { "aria-live": "polite" });
    const show = () => patch(preview, previewOf(box.checked ? withLater : alone));
    const hasChoice = withLater.later.length > 0;
    const checked = hasChoice && (andLater || !alone.due);
    const box = h("input", { type: "checkbox", checked, onchange: show });
    show();
    const later = `Also take back ${count(withLater.later.length, "later harvest")}`;
    const content = [
      hasChoice && h("label.choice", box, later),
      preview,
      withLater.refusal,
      "Earlier content returns as a new revision. The reverted content is refused from now on.",
    ];
    const given = await reasonFor(`Revert this harvest of ${rdi}?`, content, "Revert");
    if (!given) return null;
    const result = await ask(harvest_id, { ...given, and_later: box.checked });
    replies.set(harvest_id, result);
    const isWhole = result.due && result.kept.every(({ reason }) => reason === "created");
    return toast(isWhole ? "good" : "warn", result.message);
  });

const previewOf = ({ message, undone, undone_count, kept, kept_count }) => [
  h("p.message", message),
  listOf(undone.slice(0, LISTED_IN_PREVIEW), undone_count),
  listOf(kept.slice(0, LISTED_IN_PREVIEW), kept_count),
];

function listOf(arcs, total) {
  const lines = arcs.map(({ arc_id, identifier, message }) => [
    h("a", { href: to("arcs", arc_id) }, h("bdi", identifier || "An erased ARC")),
    ` ${message}`,
  ]);
  if (total > arcs.length) lines.push(`And ${number(total - arcs.length)} more.`);
  return arcs.length > 0 && bullets(lines);
}

export function reversalNotice({ harvest_id, reversal }) {
  if (!reversal) return null;
  const { timestamp, operator, done, message, kept, later, part_of } = reversal;
  if (!done) return notice("info", "This harvest is being reverted");
  const reply = replies.get(harvest_id);
  const listWhatStayed = async () => {
    const fields = { dry_run: true, and_later: later.length > 0 };
    replies.set(harvest_id, await ask(harvest_id, fields));
  };
  return notice(
    "info",
    `Reverted on ${moment(timestamp)}${by(operator)}`,
    [message, reply && listOf(reply.kept.slice(0, LISTED_ON_REPORT), reply.kept_count)],
    part_of && h("a.button", { href: to("harvests", part_of) }, "Open that harvest"),
    isOperator() && kept > 0 && !reply && action("stayed", "List what stayed", listWhatStayed),
  );
}
