// What operators have done, newest first.

import { to } from "../lib/address.js";
import { apiUrl, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { titleOf } from "../parts/attention.js";
import { heading } from "../parts/layout.js";
import { empty } from "../parts/messages.js";
import { pace } from "../parts/summaries.js";
import { filter, PAGE_SIZE, pager, rdiFilter, table } from "../parts/tables.js";
import { badge, labelOf, rdiLink, when } from "../parts/values.js";

const KINDS = "approve dismiss revert erase allow revoke pause resume restore".split(" ");

export async function actionsView({ query: { rdi, kind, page } }) {
  const [{ actions, next_page_token }, overall] = await Promise.all([
    get(apiUrl("actions"), { rdi, kind, page_token: page, page_size: PAGE_SIZE }),
    get(apiUrl("status")),
  ]);
  const none = empty("No action is on record", (rdi || kind) && "Try another kind or RDI.");
  return {
    title: "Actions",
    refresh: pace(false),
    content: [
      heading("Actions", { lede: "What operators have done, and why, newest first." }),
      h(
        "section.card",
        h("div.filters", rdiFilter(overall), filter("Action", "kind", KINDS)),
        actions.length ? actionTable(actions) : none,
        pager(next_page_token),
      ),
    ],
  };
}

const actionTable = (actions) =>
  table(actions, ({ timestamp, subject }) => `${timestamp} ${subject}`, [
    ["Action", ({ kind, state }) => [labelOf(kind), " ", state !== "DONE" && badge(state)]],
    ["Subject", subjectOf],
    ["RDI", ({ rdi }) => rdi && rdiLink(rdi)],
    ["Who", ({ client_id }) => client_id && h("bdi", client_id)],
    ["When", ({ timestamp }) => when(timestamp)],
    ["Why", ({ reason }) => h("bdi", reason)],
  ]);

function subjectOf({ kind, subject }) {
  const link = (section, text) => h("a", { href: to(section, subject), title: subject }, text);
  if (kind === "erase" || kind === "allow") return link("arcs", `ARC ${subject.slice(0, 12)}`);
  if (kind === "pause" || kind === "resume") return "Sources";
  if (kind === "revoke") return ["Certificate ", h("bdi", subject)];
  if (!subject.startsWith("harvest-")) return kind === "dismiss" ? dismissed(subject) : subject;
  return [kind === "dismiss" && "The hold of ", link("harvests", subject.slice(0, 16))];
}

/** The subject is the item's kind and an id. Records of format 2 have the id alone. */
function dismissed(subject) {
  const [kind, id] = subject.split(" ");
  if (!id) return "A notice";
  const text = `Notice: ${titleOf(kind)}`;
  return id.startsWith("harvest-") ? h("a", { href: to("harvests", id) }, text) : text;
}
