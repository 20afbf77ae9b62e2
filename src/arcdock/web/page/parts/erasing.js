// An operator's buttons to erase and allow an ARC, with what came of them.

import { apiUrl, post, send, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { by, moment } from "../lib/format.js";
import { isOperator } from "../lib/rights.js";
import { action } from "./actions.js";
import { notice, reasonFor } from "./messages.js";
import { bullets } from "./values.js";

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

export function erasureNotice({ erasure: { timestamp, operator, reason, complete, waits_for }, sync }) {
  return notice(sync.error ? "warn" : "info", `Erased on ${moment(timestamp)}${by(operator)}`, [
    h("p", h("bdi", reason)),
    h("p", complete ? "The erasure is complete." : "The erasure waits for:"),
    !complete && bullets(waits_for),
  ]);
}
