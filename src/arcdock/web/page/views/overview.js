// What needs attention, and how each RDI stands.

import { to } from "../lib/address.js";
import { apiUrl, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, number, sum } from "../lib/format.js";
import { concerns } from "../parts/attention.js";
import { meter, outcomeShares, syncShares } from "../parts/charts.js";
import { card, heading } from "../parts/layout.js";
import { notice } from "../parts/messages.js";
import {
  arcTiles,
  failedSyncsOf,
  harvestBadges,
  isBusy,
  noHarvests,
  pace,
} from "../parts/summaries.js";
import { PAGE_SIZE, pager, table } from "../parts/tables.js";
import { rdiLink, when } from "../parts/values.js";

const CONCERNS_SHOWN = 5;

export async function overviewView({ query }) {
  const [status, { sources }] = await Promise.all([get(apiUrl("status")), get(apiUrl("sources"))]);
  const paused = new Set(sources.filter(({ paused }) => paused).map(({ rdi }) => rdi));
  const { rdis, operator, client_id } = status;
  const lede = [
    "What has arrived, what is in git, and what needs you.",
    client_id && ` Signed in as ${client_id}${operator ? ", an operator" : ""}.`,
  ];
  const content = rdis.length
    ? [arcTiles(rdis), attention(concerns(status)), rdiCard(rdis, query.page)]
    : h("div.card", noHarvests());
  return {
    title: "Overview",
    refresh: pace(rdis.some(isBusy)),
    content: [heading("Overview", { lede }), paused.size > 0 && pausedNotice([...paused]), content],
  };
}

const pausedNotice = (rdis) =>
  notice("info", "Pulls are paused", [
    "Nothing new arrives for ",
    rdis.map((rdi, place) => [place > 0 && ", ", rdiLink(rdi)]),
    " until an operator resumes them.",
  ]);

function attention(notices) {
  if (!notices.length) {
    return notice(
      "good",
      "No RDI needs attention",
      "Rejected crates, held removals, and harvests or syncs that go wrong would be listed here.",
    );
  }
  const more = notices.slice(CONCERNS_SHOWN);
  return card(
    "Needs attention",
    h("span.sub", count(notices.length, "item")),
    notices.slice(0, CONCERNS_SHOWN),
    more.length > 0 && h("details.more", h("summary", `${number(more.length)} more`), more),
  );
}

function rdiCard(rdis, first = "") {
  const rest = rdis.filter(({ rdi }) => rdi >= first);
  return card(
    "RDIs",
    h("span.sub", count(rdis.length, "RDI")),
    rdiTable(rest.slice(0, PAGE_SIZE)),
    pager(rest[PAGE_SIZE]?.rdi),
  );
}

const rdiTable = (rdis) =>
  table(rdis, ({ rdi }) => rdi, [
    [
      "RDI",
      ({ rdi, title, retired, arcs }) => [
        h("a.name", { href: to("rdis", rdi) }, title || rdi),
        h("span.sub", title && `${rdi}, `, retired && "retired, ", count(arcs.active, "active ARC")),
      ],
    ],
    ["In git", ({ arcs }) => inGit(arcs), "gauge"],
    [
      "Last harvest",
      ({ last_harvest: last }) =>
        last
          ? [
              h("a", { href: to("harvests", last.harvest_id) }, when(last.started_at)),
              h("span.sub", outcomes(last)),
            ]
          : h("span.sub", "None yet"),
    ],
    ["Status", ({ last_harvest: last }) => last && harvestBadges(last, failedSyncsOf(last, rdis))],
  ]);

function inGit(arcs) {
  const shares = syncShares(arcs);
  return [
    meter(shares),
    h("span.sub", `${number(arcs.synced)} of ${number(sum(shares, ([, value]) => value))}`),
  ];
}

const outcomes = (harvest) =>
  outcomeShares(harvest)
    .flatMap(([outcome, value]) => (value ? `${number(value)} ${outcome}` : []))
    .join(", ") || "No ARCs";
