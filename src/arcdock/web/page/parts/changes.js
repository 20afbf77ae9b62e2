// What changed: between two revisions of an ARC, and in a harvest.

import { here, to } from "../lib/address.js";
import { apiUrl, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, moment, number } from "../lib/format.js";
import { viewMemory } from "../lib/memory.js";
import { body, card } from "./layout.js";
import { empty } from "./messages.js";
import { table } from "./tables.js";

const ARCS_COMPARED = 3;

const value = (text, absent) =>
  text === null ? h("span.sub", absent) : text.trim() ? h("bdi", text) : h("span.sub", "Empty");

export const changeTable = ({ changes, omitted }) => [
  table(changes, ({ entity, property }) => `${entity} ${property}`, [
    [
      "Property",
      ({ entity, property }) => [
        h("bdi.name", property),
        entity !== "./" && h("bdi.sub.clamp", entity),
      ],
    ],
    ["Before", ({ before }) => value(before, "Absent"), "labelled"],
    ["After", ({ after }) => value(after, "Removed"), "labelled"],
  ]),
  omitted > 0 && body(h("p.sub", `And ${count(omitted, "more change")}.`)),
];

// Revisions never change, so a view that refreshes need not have them compared again.
const compared = viewMemory();

/** Gives the server's sentence if a revision is no longer kept. */
async function diffOf(arc_id, query) {
  const key = JSON.stringify([arc_id, query]);
  if (!compared.has(key)) {
    const found = await get(apiUrl("arcs", arc_id, "diff"), query).catch((error) => {
      if (error.status !== 404) throw error;
      return { absence: error.message };
    });
    if (compared.size >= ARCS_COMPARED) compared.delete(compared.keys().next().value);
    compared.set(key, found);
  }
  return compared.get(key);
}

const shown = (diff) => (diff.absence ? empty("Not kept", diff.absence) : changeTable(diff));

/** The list of an ARC's revisions, and what the chosen one, or else the newest, changed. */
export async function revisionsOf({ arc_id, revision: newest }, { revision = newest }) {
  const [{ revisions }, diff] = await Promise.all([
    get(apiUrl("arcs", arc_id, "revisions")),
    diffOf(arc_id, { revision }),
  ]);
  const cameWith = ({ harvest_id, reverts, corrects }) =>
    corrects.length
      ? "A correction"
      : (harvest_id ?? reverts) &&
        h("a", { href: to("harvests", harvest_id ?? reverts) }, reverts ? "A revert" : "A harvest");
  const choice = (one) =>
    h(
      "a.name",
      {
        href: here({ revision: one.revision }),
        "aria-current": one.revision === diff.revision && "true",
      },
      `Revision ${one.revision}`,
    );
  const download = (one) =>
    h(
      "a",
      {
        href: `${apiUrl("arcs", arc_id, "crate")}?revision=${one.revision}`,
        download: `revision-${one.revision}.json`,
      },
      "Download",
    );
  return [
    h(
      "div.revisions",
      table(revisions, (one) => one.revision, [
        ["Revision", (one) => [choice(one), h("span.sub", moment(one.timestamp))]],
        ["Came with", (one) => [cameWith(one), h("bdi.sub", one.client_id)]],
        ["Crate", download, "end"],
      ]),
    ),
    diff.base === 0
      ? body(h("p.sub", `Revision ${diff.revision} is the first, so there is nothing to compare.`))
      : [diff.revision && body(h("h3", `What revision ${diff.revision} changed`)), shown(diff)],
  ];
}

/** What a harvest emptied, and its changes to a few ARCs. */
export async function harvestChanges({ harvest_id, losses, statistics }) {
  if (!statistics.arcs_updated) return null;
  const query = { outcome: "changed", page_size: ARCS_COMPARED };
  const { arcs } = await get(apiUrl("harvests", harvest_id, "arcs"), query);
  const diffs = await Promise.all(
    arcs.map(({ arc_id, identifier }) =>
      identifier ? diffOf(arc_id, { harvest_id }) : { absence: "This ARC was erased." },
    ),
  );
  return card(
    "What changed",
    h("a", { href: here({ outcome: "changed" }) }, `All ${count(statistics.arcs_updated, "ARC")}`),
    losses.length > 0 &&
      table(losses, ({ property }) => property, [
        ["Emptied", ({ property }) => h("bdi.name", property)],
        ["ARCs", ({ arcs, had }) => `${number(arcs)} of ${number(had)} that had it`, "end"],
      ]),
    arcs.map(({ arc_id, identifier }, place) =>
      h(
        "details.more",
        { "data-key": arc_id, open: place === 0 },
        h("summary", "In ", h("bdi", identifier ?? "an erased ARC")),
        shown(diffs[place]),
      ),
    ),
  );
}
