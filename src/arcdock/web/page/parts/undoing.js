// An operator's buttons to revert a harvest, and to erase and allow an ARC, with what came of them.

import { to } from "../lib/address.js";
import { apiUrl, post, send, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, moment, number } from "../lib/format.js";
import { isOperator } from "../lib/rights.js";
import { action } from "./actions.js";
import { notice, reasonFor } from "./messages.js";
import { bullets } from "./values.js";

const KEPT_SHOWN = 25;
const WHY_KEPT = {
  changed_since: "it has changed since",
  no_history: "its content from before is not kept",
  erased: "it was erased",
  created: "this harvest created it",
};
// By harvest, the ARCs that its revert left. Only the revert's reply lists them.
const kept = new Map();

const by = (operator) => (operator ? ` by ${operator}` : "");

export function revertHarvest({ harvest_id, rdi, status, imported, statistics, reversal }) {
  if (!isOperator() || status === "RUNNING" || imported) return null;
  if (!statistics.arcs_updated && !statistics.arcs_missing) return null;
  if (reversal && (!reversal.kept || kept.has(harvest_id))) return null;
  return revert({ harvest_id, rdi, reversal });
}

/** With a `reversal` it only repeats the revert, for the list of what stayed. */
export function revert({ harvest_id, rdi, reversal }) {
  return action(`revert ${harvest_id}`, reversal ? "List what stayed" : "Revert…", async () => {
    const consequences = [
      "Each ARC that it changed gets its earlier content, as a new revision. Those that it marked as missing are active again.",
      "ARCs that have changed since, and those that it created, stay as they are.",
      "The reverted content is refused from now on.",
    ];
    const question = `Revert this harvest of ${rdi}?`;
    const given = reversal ? {} : await reasonFor(question, consequences, "Revert");
    if (!given) return null;
    const result = await post(apiUrl("harvests", harvest_id, "revert"), given);
    kept.set(harvest_id, result.kept.slice(0, KEPT_SHOWN));
    const left = result.kept_count ? `, and ${number(result.kept_count)} left as they are` : "";
    return !reversal && `${count(result.reverted, "ARC")} reverted${left}.`;
  });
}

export function reversalNotice({ harvest_id, reversal }) {
  if (!reversal) return null;
  const { timestamp, operator, done, reverted, restored } = reversal;
  if (!done) return notice("info", "This harvest is being reverted");
  const listed = kept.get(harvest_id) ?? [];
  const lines = listed.map(({ arc_id, identifier, reason }) => [
    h("a", { href: to("arcs", arc_id) }, h("bdi", identifier || "An erased ARC")),
    ` stays: ${WHY_KEPT[reason]}`,
  ]);
  if (lines.length && lines.length < reversal.kept)
    lines.push(`And ${number(reversal.kept - lines.length)} more.`);
  return notice("info", `Reverted on ${moment(timestamp)}${by(operator)}`, [
    `${count(reverted, "ARC")} reverted, ${number(restored)} active again, ${number(reversal.kept)} left as they are.`,
    lines.length > 0 && bullets(lines),
  ]);
}

export const eraseArc = ({ arc_id, identifier }) =>
  isOperator() &&
  action(`erase ${arc_id}`, "Erase…", async () => {
    const consequences = [
      "Every revision, its name in reports and catalogs, and its repository are erased. This cannot be undone.",
      "Its uploads are refused from now on. Backups and clones are beyond arcdock's reach.",
      "The reason is kept, so do not repeat what is to be erased.",
    ];
    const question = ["Erase ", h("bdi", identifier), "?"];
    const given = await reasonFor(question, consequences, "Erase", { required: true });
    if (!given) return null;
    await send(withQuery(apiUrl("arcs", arc_id), given), { method: "DELETE" });
    return "The ARC is erased.";
  });

const allowArc = ({ arc_id }) =>
  isOperator() &&
  action(`allow ${arc_id}`, "Allow…", async () => {
    const consequence = "The next upload is stored and synced, whatever its content.";
    const given = await reasonFor("Allow this ARC's uploads?", [consequence], "Allow");
    if (!given) return null;
    await post(apiUrl("arcs", arc_id, "allow"), given);
    return "No upload of this ARC is blocked now.";
  });

export function blockNotice(arc) {
  const isErased = arc.metadata.status === "ERASED";
  const title = isErased ? "Its uploads are refused" : "Content that was reverted is refused";
  return arc.blocked && notice("info", title, null, allowArc(arc));
}

export function erasureNotice({ erasure: { timestamp, operator, reason, complete }, sync }) {
  const state = complete ? "The erasure is complete." : "Its repository and reports are next.";
  return notice(sync.error ? "warn" : "info", `Erased on ${moment(timestamp)}${by(operator)}`, [
    h("p", h("bdi", reason)),
    h("p", sync.error ?? state),
  ]);
}
