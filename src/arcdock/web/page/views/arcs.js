// Searches the ARCs, a page at a time.

import { here, to } from "../lib/address.js";
import { apiUrl, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { retype } from "../lib/router.js";
import { retryArc, retryFailed } from "../parts/retrying.js";
import { EXPECTED } from "../parts/dataset.js";
import { heading } from "../parts/layout.js";
import { empty } from "../parts/messages.js";
import { pace } from "../parts/summaries.js";
import { filter, PAGE_SIZE, pager, rdiFilter, table } from "../parts/tables.js";
import { badge, rdiLink, when } from "../parts/values.js";

const RETRY_SECONDS = 5;

export async function arcsView({ query }) {
  const { q, bbox, period, lacks, rdi, status, sync, page } = query;
  const filters = { q, bbox, period, lacks, rdi, status, sync };
  const isSearch = Boolean(q || bbox || period || lacks);
  // A search that fails must not take away the boxes, with what is being typed in them.
  const instead = (reply) => (error) => {
    if (error.isPassing && !isSearch) throw error;
    return { ...reply, error };
  };
  const [found, overall] = await Promise.all([
    get(apiUrl("arcs"), { ...filters, page_token: page, page_size: PAGE_SIZE }).catch(
      instead({ arcs: [] }),
    ),
    get(apiUrl("status")).catch(instead({ rdis: [] })),
  ]);
  const showsAllFailed = sync === "FAILED" && !isSearch && !status && found.arcs.length > 0;
  const box = (label, name, kind, attributes) =>
    h(
      kind,
      label,
      h("input", {
        value: query[name],
        oninput: (event) => retype(here({ [name]: event.target.value })),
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
          box("Search", "q", "label.field.wide", {
            type: "search",
            maxlength: 2000,
            placeholder: 'Words, a name, a DOI or a "phrase"',
          }),
          box("Place", "bbox", "label.field", { placeholder: "W,S,E,N in degrees" }),
          box("Period", "period", "label.field", { placeholder: "2019/2021" }),
          filter("Lacks", "lacks", Object.keys(EXPECTED), (name) => EXPECTED[name] ?? name),
          rdiFilter(overall),
          filter("Status", "status", ["ACTIVE", "MISSING", "DELETED", "ERASED"]),
          filter("Sync", "sync", ["SYNCED", "PENDING", "FAILED", "UNVERIFIED"]),
        ),
        found.arcs.length
          ? arcTable(found.arcs)
          : nothing(found.error, page || Object.values(filters).some(Boolean)),
        pager(found.next_page_token),
      ),
    ],
  };
}

function nothing(error, isFiltered) {
  const clear = h("a", { href: to("arcs") }, "Show all ARCs");
  if (error?.isPassing) return empty("This search must wait", error.message);
  if (error) return empty("This search is not valid", error.message, " ", clear);
  if (isFiltered) return empty("No ARC matches", "Try fewer words or filters. ", clear);
  return empty("No ARCs yet", "They appear here as soon as an RDI sends them.");
}

const arcTable = (arcs) =>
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
        ),
      "short",
    ],
  ]);
