// Searches the ARCs, a page at a time.

import { here, to } from "../lib/address.js";
import { apiUrl, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { refresh, retype } from "../lib/router.js";
import { retryArc, retryFailed } from "../parts/retrying.js";
import { supply } from "../parts/correcting.js";
import { EXPECTED } from "../parts/dataset.js";
import { heading } from "../parts/layout.js";
import { empty } from "../parts/messages.js";
import { pace } from "../parts/summaries.js";
import { filter, PAGE_SIZE, pager, rdiFilter, table } from "../parts/tables.js";
import { badge, rdiLink, when } from "../parts/values.js";

const RETRY_SECONDS = 5;
const MOST_COUNTED = 10_000;
const UNFINISHED = {
  bbox: "The place applies once it is a name, or four numbers: west, south, east, north.",
  period: "The period applies once it is a date or two, such as 2019 or 2019-05/2021.",
};

// While a box is being typed in, a value that is not valid is only unfinished.
let isTyping = false;
addEventListener("hashchange", () => (isTyping = false));

const isBox = (text) => /^[\s\d.,+-]+$/.test(text);

/** Leaves out an unfinished filter, and gives the `hint` that says so. */
async function search(query) {
  return get(apiUrl("arcs"), query).catch(async (error) => {
    const name = error.problems?.[0]?.loc.at(-1);
    if (!(isTyping && UNFINISHED[name] && query[name])) throw error;
    return { ...(await search({ ...query, [name]: "" })), hint: UNFINISHED[name] };
  });
}

export async function arcsView({ query }) {
  const { q, bbox, place, period, lacks, rdi, status, sync, page } = query;
  const filters = { q, bbox, place, period, lacks, rdi, status, sync };
  const isSearch = Boolean(q || bbox || place || period || lacks);
  // A search that fails must not take away the boxes, with what is being typed in them.
  const instead = (reply) => (error) => {
    if (error.isPassing && !isSearch) throw error;
    return { ...reply, error };
  };
  const [found, overall] = await Promise.all([
    search({ ...filters, page_token: page, page_size: PAGE_SIZE }).catch(instead({ arcs: [] })),
    get(apiUrl("status")).catch(instead({ rdis: [] })),
  ]);
  const showsAllFailed = sync === "FAILED" && !isSearch && !status && found.arcs.length > 0;
  const box = (label, value, queryFor, kind, attributes) =>
    h(
      kind,
      label,
      h("input", {
        value,
        oninput: (event) => {
          isTyping = true;
          retype(here(queryFor(event.target.value)));
        },
        onchange: () => {
          isTyping = false;
          refresh();
        },
        ...attributes,
      }),
    );
  return {
    title: "ARCs",
    refresh: found.error?.isPassing
      ? RETRY_SECONDS
      : pace(!isSearch && found.arcs.some((arc) => arc.sync.state === "PENDING")),
    content: [
      heading("ARCs", {
        lede: q
          ? "Matches in an identifier or a title come first."
          : "Every stored dataset, by RDI and identifier.",
        actions: showsAllFailed && retryFailed(rdi),
      }),
      h(
        "section.card",
        h(
          "search.filters",
          box("Search", q, (q) => ({ q }), "label.field.wide", {
            type: "search",
            maxlength: 2000,
            placeholder: 'Words, a name, a DOI or a "phrase"',
          }),
          box("Place", bbox ?? place, placeQuery, "label.field", {
            placeholder: "A name, or W,S,E,N",
          }),
          box("Period", period, (period) => ({ period }), "label.field", {
            placeholder: "2019/2021",
          }),
          filter("Lacks", "lacks", Object.keys(EXPECTED), (name) => EXPECTED[name] ?? name),
          rdiFilter(overall),
          filter("Status", "status", ["ACTIVE", "MISSING", "DELETED", "ERASED"]),
          filter("Sync", "sync", ["SYNCED", "PENDING", "FAILED", "UNVERIFIED"]),
        ),
        h("p.total", { role: "status" }, !found.error && totalOf(found), " ", found.hint),
        found.arcs.length
          ? arcTable(found.arcs, filters.lacks)
          : nothing(found.error, page || Object.values(filters).some(Boolean)),
        pager(found.next_page_token),
      ),
    ],
  };
}

const placeQuery = (text) => (isBox(text) ? { bbox: text, place: "" } : { bbox: "", place: text });

const totalOf = ({ total }) =>
  total > 0 && h("strong", total < MOST_COUNTED ? count(total, "ARC") : `${number(total)} or more ARCs`);

function nothing(error, isFiltered) {
  const clear = h("a", { href: to("arcs") }, "Show all ARCs");
  if (error?.isPassing) return empty("This search must wait", error.message);
  if (error) return empty("This search is not valid", error.message, " ", clear);
  if (isFiltered) return empty("No ARC matches", "Try fewer words or filters. ", clear);
  return empty("No ARCs yet", "They appear here as soon as an RDI sends them.");
}

const arcTable = (arcs, lacks) =>
  table(arcs, ({ arc_id }) => arc_id, [
    [
      "ARC",
      ({ arc_id, identifier, name, sync }) => [
        h(
          "a.name.clamp",
          { href: to("arcs", arc_id) },
          name?.trim() || identifier || "An erased ARC",
        ),
        h("bdi.sub.clamp", identifier),
        sync.error &&
          h(`span.sub.toned.${sync.state === "FAILED" ? "bad" : "warn"}.clamp`, sync.error),
      ],
    ],
    ["RDI", ({ rdi }) => rdiLink(rdi), "short"],
    [
      "Changed",
      ({ revision, metadata }) => [
        when(metadata.last_changed),
        h("span.sub", `Revision ${revision}`),
      ],
      "short",
    ],
    [
      "State",
      (arc) =>
        h(
          "span.badges",
          badge(arc.sync.state),
          arc.metadata.status !== "ACTIVE" && badge(arc.metadata.status),
          arc.sync.state === "FAILED" && retryArc(arc),
          lacks && supply(arc, lacks),
        ),
      "short",
    ],
  ]);
