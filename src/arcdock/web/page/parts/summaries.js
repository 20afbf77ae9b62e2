// Counts of ARCs and lists of harvests, as several views show them.

import { to } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { count, duration, moment, number, secondsSince, sum } from "../lib/format.js";
import { outcomeShares } from "./charts.js";
import { tiles } from "./layout.js";
import { empty } from "./messages.js";
import { table } from "./tables.js";
import { badge, command, labelOf, rdiLink, toneOf } from "./values.js";

/** Seconds between refreshes: few while something moves. */
export const pace = (isMoving) => (isMoving ? 2 : 15);

export const isBusy = ({ arcs, last_harvest }) =>
  arcs.pending > 0 || last_harvest?.status === "RUNNING";

export const harvestBadges = (harvest, failedSyncs) =>
  h(
    "span.badges",
    badge(harvest.status),
    harvest.removals?.state === "HELD" && badge("HELD"),
    harvest.reversal ? badge("REVERTED") : harvest.losses.length > 0 && badge("EMPTIED"),
    failedSyncs > 0 && badge("FAILED", count(failedSyncs, "failed sync")),
  );

/** Looks a harvest's failed syncs up in the status's RDIs. */
export const failedSyncsOf = ({ rdi, harvest_id }, rdis) =>
  rdis
    .find((status) => status.rdi === rdi)
    ?.failed_syncs.find((failures) => failures.harvest_id === harvest_id)?.count;

const kindOf = ({ imported, partial }) => (imported ? "Imported" : partial ? "Partial" : "Full");

/** Nothing for an imported harvest, whose end may be that of the import. */
export const took = ({ imported, started_at, completed_at }) =>
  !imported && duration(secondsSince(started_at, completed_at));

export const noHarvests = (rdi) =>
  empty(
    "No harvests yet",
    "Send a folder of crates with ",
    command(`arcdock push FOLDER --rdi ${rdi || "NAME"}`),
  );

/** The totals of these RDIs. With `rdi`, the links keep to that one. */
export function arcTiles(rdis, rdi) {
  const total = (name) => sum(rdis, ({ arcs }) => arcs[name]);
  const link = (query) => to("arcs", "", { rdi, ...query });
  const waits = rdis.flatMap(({ arcs }) =>
    arcs.oldest_owed ? secondsSince(arcs.oldest_owed) : [],
  );
  return tiles(
    {
      label: "Active ARCs",
      value: total("active"),
      href: link({ status: "ACTIVE" }),
      note: `${number(total("missing"))} missing, ${number(total("deleted"))} deleted`,
    },
    {
      label: "In git",
      value: total("synced"),
      href: link({ sync: "SYNCED" }),
      note: total("unverified")
        ? `${count(total("unverified"), "import")} not yet verified`
        : "At their newest revision",
    },
    {
      label: "Waiting for git",
      value: total("pending"),
      tone: "info",
      href: link({ sync: "PENDING" }),
      note: waits.length ? `The oldest for ${duration(Math.max(...waits))}` : "No backlog",
    },
    {
      label: "Failed syncs",
      value: total("failed"),
      tone: "bad",
      href: link({ sync: "FAILED" }),
      note: total("failed") ? "Stored, but not in git" : "Nothing to retry",
    },
  );
}

export function harvestTable(harvests, rdis, { withRdi }) {
  const outcomes = outcomeShares(harvests[0]).map(([outcome], index) => [
    labelOf(outcome),
    (harvest) => {
      const [, value] = outcomeShares(harvest)[index];
      return h(`span.toned.${value ? toneOf(outcome) : "zero"}`, number(value));
    },
    "number",
  ]);
  return table(harvests, ({ harvest_id }) => harvest_id, [
    [
      "Started",
      (harvest) => [
        h("a.name", { href: to("harvests", harvest.harvest_id) }, moment(harvest.started_at)),
        h("span.sub", [kindOf(harvest), took(harvest)].filter(Boolean).join(" · ")),
      ],
    ],
    withRdi && ["RDI", ({ rdi }) => rdiLink(rdi)],
    ["Status", (harvest) => harvestBadges(harvest, failedSyncsOf(harvest, rdis))],
    ...outcomes,
  ]);
}
