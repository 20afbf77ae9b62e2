// All harvests, newest first.

import { apiUrl, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { heading } from "../parts/layout.js";
import { empty } from "../parts/messages.js";
import { harvestTable, noHarvests, pace } from "../parts/summaries.js";
import { filter, PAGE_SIZE, pager, rdiFilter } from "../parts/tables.js";

export async function harvestsView({ query: { rdi, status, page } }) {
  const [harvests, overall] = await Promise.all([
    get(apiUrl("harvests"), { rdi, status, skip: page, limit: PAGE_SIZE + 1 }),
    get(apiUrl("status")),
  ]);
  const none =
    status || page ? empty("No harvest matches", "Try another status or RDI.") : noHarvests(rdi);
  return {
    title: "Harvests",
    refresh: pace(harvests.some((harvest) => harvest.status === "RUNNING")),
    content: [
      heading("Harvests", { lede: "Each run in which an RDI sent its ARCs, newest first." }),
      h(
        "section.card",
        h(
          "div.filters",
          rdiFilter(overall),
          filter("Status", "status", ["RUNNING", "COMPLETED", "FAILED", "CANCELLED"]),
        ),
        harvests.length
          ? harvestTable(harvests.slice(0, PAGE_SIZE), overall.rdis, { withRdi: true })
          : none,
        pager(harvests.length > PAGE_SIZE && String(Number(page ?? 0) + PAGE_SIZE)),
      ),
    ],
  };
}
