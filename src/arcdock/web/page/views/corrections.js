// The corrected values of an RDI, for whoever can mend its source.

import { to } from "../lib/address.js";
import { apiUrl, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { CORRECTION_COLUMNS } from "../parts/correcting.js";
import { card, heading } from "../parts/layout.js";
import { empty } from "../parts/messages.js";
import { pace } from "../parts/summaries.js";
import { PAGE_SIZE, pager, table, tabs } from "../parts/tables.js";
import { isWebUrl } from "../parts/values.js";

export async function correctionsView({ query: { rdi, overtaken, page } }) {
  const query = { rdi, overtaken, page_token: page, page_size: PAGE_SIZE };
  const { arcs, next_page_token } = await get(apiUrl("corrections"), query);
  const rows = arcs.flatMap((arc) =>
    arc.corrections.filter((one) => one.overtaken || !overtaken).map((one) => [arc, one]),
  );
  const trail = [["Overview", "#/"], rdi && [rdi, to("rdis", rdi)]].filter(Boolean);
  const lede = "Values that stand in place of the source's. Each ends once the source says the same.";
  return {
    title: rdi ? `${rdi}: Corrections` : "Corrections",
    refresh: pace(false),
    content: [
      heading("Corrections", { trail, lede }),
      card(
        "Values",
        tabs("Which", "overtaken", [
          ["", "All"],
          ["true", "Overtaken"],
        ]),
        rows.length
          ? table(rows, ([{ arc_id }, { field }]) => `${arc_id} ${field}`, [
              ["ARC", arcOf],
              ...CORRECTION_COLUMNS,
            ])
          : empty("There are none", !overtaken && "A value is corrected on its ARC's page."),
        pager(next_page_token),
      ),
    ],
  };
}

const arcOf = ([{ arc_id, identifier, source_url }]) => [
  h("a.name.clamp", { href: to("arcs", arc_id) }, identifier),
  isWebUrl(source_url) && h("a.sub", { href: source_url, rel: "noreferrer" }, "At the source"),
];
