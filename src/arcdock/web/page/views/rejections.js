// An RDI's rejected crates that have not been accepted since, from whichever harvest.

import { to } from "../lib/address.js";
import { apiUrl, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { remedyOf } from "../parts/causes.js";
import { card, heading } from "../parts/layout.js";
import { empty } from "../parts/messages.js";
import { pace } from "../parts/summaries.js";
import { PAGE_SIZE, pager, table } from "../parts/tables.js";
import { when } from "../parts/values.js";

export async function rejectionsView({ query: { rdi, page } }) {
  const { rejections, has_more } = await get(apiUrl("rejections"), { rdi });
  const first = Number(page) || 0;
  const next = first + PAGE_SIZE;
  const trail = [
    ["Overview", "#/"],
    [rdi, to("rdis", rdi)],
  ];
  return {
    title: `${rdi}: Rejected crates`,
    refresh: pace(false),
    content: [
      heading("Rejected crates", { trail, lede: "Those not accepted since, the latest first." }),
      card(
        "Crates",
        h("span.sub", has_more && "The latest ", count(rejections.length, "crate")),
        rejections.length
          ? rejectionTable(rejections.slice(first, next))
          : empty("None is left", "Each was accepted, or left out of a later full harvest."),
        pager(next < rejections.length && String(next)),
      ),
    ],
  };
}

const rejectionTable = (rejections) =>
  table(rejections, ({ identifier, location }) => identifier ?? location, [
    [
      "Crate",
      ({ identifier, location }) => [
        h("bdi.name.clamp", identifier ?? location ?? "An upload with no identifier"),
        identifier && location && h("bdi.sub.clamp", location),
      ],
    ],
    ["Why", (one) => [h("b", one.title), h("span.sub", one.message), remedyOf(one)]],
    [
      "Harvest",
      ({ harvest_id, timestamp }) =>
        h("a", { href: to("harvests", harvest_id, { outcome: "rejected" }) }, when(timestamp)),
      "end",
    ],
  ]);
