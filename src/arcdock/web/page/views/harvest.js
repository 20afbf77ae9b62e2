// A harvest's report, live while it runs and while its ARCs are on their way into git.

import { here, to } from "../lib/address.js";
import { apiUrl, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, moment, number, sum } from "../lib/format.js";
import { cancelHarvest } from "../parts/actions.js";
import { concerns } from "../parts/attention.js";
import { remedyOf } from "../parts/causes.js";
import { harvestChanges } from "../parts/changes.js";
import { breakdown, meter, outcomeShares, syncShares } from "../parts/charts.js";
import { body, card, columns, facts, heading, tiles } from "../parts/layout.js";
import { empty, notice } from "../parts/messages.js";
import { harvestBadges, pace, took } from "../parts/summaries.js";
import { PAGE_SIZE, pager, table, tabs } from "../parts/tables.js";
import { reversalNotice, revertHarvest } from "../parts/reverting.js";
import { badge, labelOf, toneOf } from "../parts/values.js";

const DECIDED_HERE = ["removals_held", "fields_lost"];

export async function harvestView({ id, query: { outcome, page } }) {
  const [harvest, sync] = await Promise.all([
    get(apiUrl("harvests", id)),
    get(apiUrl("harvests", id, "sync")),
  ]);
  const isRunning = harvest.status === "RUNNING";
  const isHeld = harvest.removals?.state === "HELD";
  if (outcome === "held" && !isHeld) {
    // Once the hold is decided, its ARCs are found among those that the harvest did not bring.
    history.replaceState(history.state, "", here({ outcome: "missing" }));
    [outcome, page] = ["missing", ""];
  }
  const rows = await rowsOf(id, { outcome, page_token: page, page_size: PAGE_SIZE });
  const decidedHere = ({ kind, harvest_id }) => harvest_id === id && DECIDED_HERE.includes(kind);
  const status = isRunning ? { attention: [] } : await get(apiUrl("status"));
  const noticeReverts = status.attention.some(
    (item) => decidedHere(item) && item.kind === "fields_lost",
  );
  const title = `Harvest of ${moment(harvest.started_at)}`;
  const trail = [
    ["Overview", "#/"],
    [harvest.rdi, to("rdis", harvest.rdi)],
  ];
  return {
    title: `${harvest.rdi}: ${title}`,
    refresh: isRunning ? 1 : pace(sync.pending > 0),
    content: [
      heading(title, {
        trail,
        badges: harvestBadges(harvest, sync.failed),
        actions: isRunning ? cancelHarvest(harvest) : !noticeReverts && revertHarvest(harvest),
      }),
      concerns(status, decidedHere),
      reversalNotice(harvest),
      harvest.imported &&
        notice(
          "info",
          "This harvest was imported",
          "Its counts and times are known. Which ARCs it brought, why uploads were rejected and what reached git are not.",
        ),
      !isHeld && harvest.message && notice("info", harvest.message),
      isRunning && progress(harvest),
      tiles(
        ...outcomeShares(harvest).map(([name, value]) => ({
          label: labelOf(name),
          value,
          tone: toneOf(name),
          href: !harvest.imported && here({ outcome: name }),
        })),
      ),
      harvest.imported
        ? details(harvest)
        : columns(
            [
              harvest.error_groups.length > 0 && causes(harvest.error_groups),
              !isRunning && (await harvestChanges(harvest)),
              rowsCard(harvest, rows),
            ],
            [syncCard(harvest.rdi, sync), details(harvest)],
          ),
    ],
  };
}

/** An ARC that the harvest did not bring gets its `status`: it need not be missing now. */
async function rowsOf(harvest_id, query) {
  const rows = await get(apiUrl("harvests", harvest_id, "arcs"), query);
  const absent = rows.arcs.filter(({ outcome }) => outcome === "missing");
  await Promise.all(
    absent.map(async (row) => (row.status = (await get(apiUrl("arcs", row.arc_id))).metadata.status)),
  );
  return rows;
}

const outcomeOf = ({ outcome, status = "MISSING" }) =>
  status === "MISSING" ? badge(outcome) : [badge(status), h("span.sub", "Not sent in this harvest")];

function progress(harvest) {
  const shares = outcomeShares(harvest);
  const [arrived, expected] = [
    sum(shares, ([, value]) => value),
    harvest.statistics.expected_datasets,
  ];
  const text = expected
    ? `${number(arrived)} of ${count(expected, "ARC")}`
    : `${count(arrived, "ARC")} so far`;
  return card(
    "Progress",
    h("span.sub", `${text} · running for ${took(harvest)}`),
    body(meter(shares, expected)),
  );
}

const causes = (groups) =>
  card(
    "Errors by cause",
    null,
    table(groups, ({ cause }) => cause, [
      [
        "Cause",
        (group) => [h("span.name", group.title), h("span.sub", group.example), remedyOf(group)],
      ],
      ["Uploads", (group) => number(group.count), "end"],
    ]),
  );

function rowsCard(harvest, { arcs, next_page_token }) {
  const choices = outcomeShares(harvest).map(([name]) => [name, labelOf(name)]);
  if (harvest.removals?.state === "HELD") choices.push(["held", labelOf("held")]);
  const hint =
    harvest.status === "RUNNING"
      ? "They appear as they arrive. Missing ones are known at the end."
      : "This harvest has no such ARCs on record.";
  return card(
    "ARCs",
    tabs("Outcome", "outcome", [["", "All"], ...choices]),
    arcs.length
      ? table(arcs, (row) => `${row.outcome} ${row.arc_id}`, [
          ["ARC", identity],
          ["Outcome", outcomeOf, "end"],
        ])
      : empty("Nothing here", hint),
    pager(next_page_token),
  );
}

// A rejected crate may never have been stored, so it has no link.
function identity({ arc_id, identifier, error }) {
  const name = identifier ?? (arc_id && "An erased ARC");
  if (!error) return h("a.name.clamp", { href: to("arcs", arc_id) }, name);
  const { location, message } = error;
  const reason = message.startsWith(`${location}: `) ? message.slice(location.length + 2) : message;
  return [
    h("bdi.name.clamp", name ?? location ?? "An upload with no identifier"),
    identifier && location && h("bdi.sub.clamp", location),
    h("span.sub", reason),
  ];
}

function syncCard(rdi, sync) {
  const shares = syncShares(sync).filter(([state, value]) => value || state !== "UNVERIFIED");
  return card(
    "Way into git",
    sync.failed > 0 && h("a", { href: to("arcs", "", { rdi, sync: "FAILED" }) }, "See failures"),
    body(
      meter(shares),
      breakdown(shares),
      sync.superseded > 0 &&
        h(
          "p.sub",
          `${count(sync.superseded, "ARC")} came again in a later harvest, and count there.`,
        ),
    ),
  );
}

function details(harvest) {
  const { removals, statistics, imported, completed_at } = harvest;
  return card(
    "Details",
    null,
    facts({
      Kind: !imported && (harvest.partial ? "Partial: no ARC counts as missing" : "Full"),
      Ended: completed_at && [moment(completed_at), !imported && `, after ${took(harvest)}`],
      Announced:
        statistics.expected_datasets !== null && count(statistics.expected_datasets, "ARC"),
      Removals: removals?.state !== "HELD" && removals?.message,
      Client: harvest.client_id,
      Id: h("code", harvest.harvest_id),
    }),
  );
}
