// One RDI: its harvests over time, its sources and its catalog.

import { to } from "../lib/address.js";
import { ApiError, apiUrl, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, moment, secondsSince } from "../lib/format.js";
import { mayWrite } from "../lib/rights.js";
import { pauseSources, runSources } from "../parts/actions.js";
import { concerns } from "../parts/attention.js";
import { harvestChart } from "../parts/charts.js";
import { completenessCard } from "../parts/dataset.js";
import { card, facts, heading } from "../parts/layout.js";
import { empty } from "../parts/messages.js";
import { arcTiles, harvestTable, isBusy, noHarvests, pace } from "../parts/summaries.js";
import { tabs } from "../parts/tables.js";
import { badge, publicLink, webLink, when } from "../parts/values.js";

const HARVESTS_CHARTED = 30;
const HARVESTS_LISTED = 5;

export async function rdiView({ id: rdi, query }) {
  const [overall, harvests, { sources, fault }, completeness] = await Promise.all([
    get(apiUrl("status")),
    get(apiUrl("harvests"), { rdi, limit: HARVESTS_CHARTED }),
    get(apiUrl("sources"), { rdi }).catch((error) => ({ sources: [], fault: error.message })),
    get(apiUrl("completeness"), { rdi }).catch((error) => ({ fault: error.message })),
  ]);
  const own = overall.rdis.filter((status) => status.rdi === rdi);
  if (!own.length && !sources.length) throw new ApiError(404, "This RDI has sent nothing yet.");
  const notices = concerns(overall, (item) => item.rdi === rdi);
  const actions = [
    h("a.button", { href: to("check", "", { rdi }) }, "Check a crate"),
    h("a.button", { href: to("corrections", "", { rdi }) }, "Corrections"),
    h("a.button", { href: to("arcs", "", { rdi }) }, "Search its ARCs"),
  ];
  if (own[0]?.public) actions.push(publicLink("rdis", rdi));
  const { title, description, url, retired } = own[0] ?? {};
  const badges = [title && h("code", rdi), retired && badge("RETIRED")];
  const lede = (description || url) && [description, " ", webLink(url)];
  return {
    title: title || rdi,
    refresh: pace(own.some(isBusy) || sources.some(isPulling) || completeness.rdis?.[0]?.unread > 0),
    content: [
      heading(title || rdi, { trail: [["Overview", "#/"]], badges, lede, actions }),
      arcTiles(own, rdi),
      notices.length > 0 && card("Needs attention", null, notices),
      harvests.length
        ? harvestCards(rdi, harvests, own, query.chart)
        : h("div.card", noHarvests(rdi)),
      completenessCard(completeness),
      h(
        "div.halves",
        fault
          ? card("Sources", null, empty("They could not be read", fault))
          : sourcesCard(sources, harvests.find(isEndedPull), overall.operator),
        catalogCard(rdi, own[0]?.arcs.active ?? 0),
      ),
    ],
  };
}

const harvestCards = (rdi, harvests, rdis, chart) => [
  card(
    "Harvests over time",
    tabs("Chart", "chart", [
      ["", "All ARCs"],
      ["changes", "Changes only"],
    ]),
    harvestChart(harvests.toReversed(), chart === "changes" && "unchanged"),
  ),
  card(
    "Latest harvests",
    h("a", { href: to("harvests", "", { rdi }) }, "All harvests"),
    harvestTable(harvests.slice(0, HARVESTS_LISTED), rdis, { withRdi: false }),
  ),
];

const sourcesCard = (sources, lastPull, operator) =>
  card(
    "Sources",
    h(
      "div.actions",
      sources.some(isPulling) && badge("RUNNING", "Pulling"),
      sources.length > 0 && mayWrite(sources[0].rdi) && runSources(sources[0]),
      sources.length > 0 && operator && pauseSources(sources[0]),
    ),
    sources.map(({ url, kind, schedule }) =>
      facts({ Address: webLink(url), Kind: kind, Schedule: scheduleOf(schedule) }),
    ),
    // An RDI's sources are pulled together, so they share their turns.
    sources.length > 0 &&
      facts({
        "Last pull": lastPull ? resultOf(lastPull) : "None yet",
        "Next pull": nextPull(sources[0]),
      }),
    !sources.length &&
      empty(
        "No website is pulled",
        "This RDI sends its crates itself. An operator can configure a source to pull on a schedule.",
      ),
  );

const isEndedPull = ({ client_id, status }) => client_id === "arcdock-pull" && status !== "RUNNING";

const scheduleOf = (cron) => h("code", { title: "A cron expression, in UTC" }, cron);

const resultOf = ({ harvest_id, started_at, status, message, statistics: { errors } }) => [
  h("a", { href: to("harvests", harvest_id) }, when(started_at)),
  " ",
  badge(status),
  status === "COMPLETED" && errors > 0 && [" ", badge("FAILED", count(errors, "error"))],
  status !== "COMPLETED" && h("p.sub", message),
];

function nextPull({ next_turn, paused, running, requested }) {
  if (paused) return "Paused";
  if (running) return "Known once this pull has ended";
  const isDue = requested || !next_turn || secondsSince(next_turn) > -60;
  return isDue ? "About to begin" : [when(next_turn), h("span.sub", ` ${moment(next_turn)}`)];
}

const isPulling = ({ running, requested }) => running || requested;

function catalogCard(rdi, active) {
  const path = apiUrl("catalogs", rdi);
  return card(
    "Catalog",
    h("a.button", { href: path, download: `${rdi}.json` }, "Download catalog"),
    facts({
      Content: `${count(active, "active ARC")}, with links to their repositories`,
      Format: "One schema.org DataCatalog in JSON-LD",
      Address: h("code", location.origin + path),
      "FAIRagro's form": h(
        "a",
        { href: `${path}?profile=fairagro`, download: `${rdi}.json` },
        "Download for the Search Hub",
      ),
    }),
  );
}
