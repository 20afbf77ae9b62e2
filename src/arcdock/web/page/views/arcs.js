// Searches the ARCs, a page at a time.

import { here, to } from "../lib/address.js";
import { apiUrl, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { retype } from "../lib/router.js";
import { retryArc, retryFailed } from "../parts/retrying.js";
import { heading } from "../parts/layout.js";
import { empty } from "../parts/messages.js";
import { pace } from "../parts/summaries.js";
import { filter, PAGE_SIZE, pager, rdiFilter, table } from "../parts/tables.js";
import { badge, rdiLink, when } from "../parts/values.js";

export async function arcsView({ query: { q, rdi, status, sync, page } }) {
  const [found, overall] = await Promise.all([
    // A refused search must not take the search box away.
    get(apiUrl("arcs"), { q, rdi, status, sync, page_token: page, page_size: PAGE_SIZE }).catch(
      (error) => {
        if (error.isPassing) throw error;
        return { arcs: [], refusal: error.message };
      },
    ),
    get(apiUrl("status")),
  ]);
  const showsAllFailed = sync === "FAILED" && !q && !status && found.arcs.length > 0;
  const oninput = (event) => retype(here({ q: event.target.value }));
  return {
    title: "ARCs",
    refresh: pace(!q && found.arcs.some((arc) => arc.sync.state === "PENDING")),
    content: [
      heading("ARCs", {
        lede: "Every stored dataset, by RDI and identifier.",
        actions: showsAllFailed && retryFailed(rdi),
      }),
      h(
        "section.card",
        h(
          "search.filters",
          h(
            "label.field.grow",
            "Search",
            h("input", {
              type: "search",
              value: q,
              oninput,
              maxlength: 500,
              placeholder: "Words of an identifier or a title",
            }),
          ),
          rdiFilter(overall),
          filter("Status", "status", ["ACTIVE", "MISSING", "DELETED", "ERASED"]),
          filter("Sync", "sync", ["SYNCED", "PENDING", "FAILED", "UNVERIFIED"]),
        ),
        found.arcs.length
          ? arcTable(found.arcs)
          : nothing(found.refusal, q || rdi || status || sync || page),
        pager(found.next_page_token),
      ),
    ],
  };
}

function nothing(refusal, isFiltered) {
  const clear = h("a", { href: to("arcs") }, "Show all ARCs");
  if (refusal) return empty("This search is not valid", refusal, " ", clear);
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
