// An ARC as a dataset, and how completely an RDI describes its datasets.

import { to } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { correct, supply, withFormsFirst } from "./correcting.js";
import { body, card, facts } from "./layout.js";
import { empty } from "./messages.js";
import { isWebUrl, webLink } from "./values.js";

/** What a dataset can lack, by its name in the API. */
export const EXPECTED = {
  title: "Title",
  description: "Description",
  creator: "Creators",
  license: "Licence",
  keywords: "Keywords",
  doi: "DOI",
  place: "Place",
  period: "Period",
  subject: "Subject",
  url: "Landing page",
  catalog: "Catalog",
};
const PARTS = { creator: "Creators", contributor: "Contributors", maintainer: "Contacts" };
const LISTED = 12;
const KEYWORDS_LISTED = 40;

const linked = (text, url) =>
  isWebUrl(url) ? h("a", { href: url, rel: "noreferrer" }, h("bdi", text)) : h("bdi", text);

/** A long list shows its start, and the rest on request. */
function listOf(items, render, kind = "lines", most = LISTED) {
  const list = (some) =>
    h(
      `ul.${kind}`,
      some.map((item) => h("li", render(item))),
    );
  const rest = items.slice(most);
  return (
    items.length > 0 && [
      list(items.slice(0, most)),
      rest.length > 0 && h("details", h("summary", `${number(rest.length)} more`), list(rest)),
    ]
  );
}

export function datasetCard(arc) {
  const { dataset, same_as, same_as_count, corrections } = arc;
  if (!dataset) return card("Dataset", null, empty("Its crate is still being read"));
  if (dataset.error) return card("Dataset", null, empty("Its crate cannot be read", dataset.error));
  const { description, doi, people, lacks } = dataset;
  const doiUrl = doi && `https://doi.org/${encodeURIComponent(doi).replaceAll("%2F", "/")}`;
  const credited = (part) => people.filter(({ parts }) => (parts[0] ?? "contributor") === part);
  const marked = (field, value) =>
    value && [value, corrections.some((one) => one.field === field) && correctedBadge()];
  const lacking = (name) => supply(arc, name) || h("span.badge.warn", EXPECTED[name] ?? name);
  return card(
    "Dataset",
    correct(arc),
    description && body(marked("description", h("p.prose", { dir: "auto" }, description))),
    facts({
      ...Object.fromEntries(
        Object.entries(PARTS).map(([part, label]) => [label, listOf(credited(part), person)]),
      ),
      Subjects: listOf(dataset.subjects, keyword, "chips", KEYWORDS_LISTED),
      Keywords: marked("keywords", listOf(dataset.keywords, keyword, "chips", KEYWORDS_LISTED)),
      Licence: marked("license", listOf(dataset.licenses, ({ name, url }) => linked(name, url))),
      Place: marked("place", listOf(dataset.places.flatMap(placeLines), (line) => line)),
      Period: marked("period", listOf(dataset.periods, period)),
      Published: [dataset.date_published?.slice(0, 10), ...dataset.publishers]
        .filter(Boolean)
        .join(" · "),
      DOI: marked("doi", doi && linked(doi, doiUrl)),
      "Landing page": marked("url", dataset.url !== doiUrl && webLink(dataset.url)),
      Catalog: listOf(dataset.catalogs, (name) => name),
      "Same DOI": sameAs(doi, same_as, same_as_count),
      Lacks: listOf(withFormsFirst(lacks), lacking, "chips"),
    }),
  );
}

const correctedBadge = () => h("p.corrected", h("span.badge.info", "Corrected"));

const person = ({ name, url, affiliations }) => [
  linked(name, url),
  affiliations.length > 0 && h("bdi.sub", ` · ${affiliations.join("; ")}`),
];

const keyword = (text) =>
  h("a.chip", { href: to("arcs", "", { q: `"${text.replaceAll('"', " ")}"` }) }, h("bdi", text));

const degrees = (value, positive, negative) =>
  `${Number(Math.abs(value).toFixed(4))}° ${value < 0 ? negative : positive}`;

const range = (from, until, ...signs) =>
  [...new Set([from, until].map((value) => degrees(value, ...signs)))].join(" to ");

const placeLines = ({ name, boxes }) =>
  [
    name ? h("bdi", name) : !boxes.length && "Coordinates that are not degrees",
    ...boxes.map(({ west, south, east, north }) =>
      h(
        "a",
        {
          href: to("arcs", "", { bbox: [west, south, east, north].join(",") }),
          title: "Find ARCs from this place",
        },
        `${range(south, north, "N", "S")}, ${range(west, east, "E", "W")}`,
      ),
    ),
  ].filter(Boolean);

function period(text) {
  const [, from, until] = text.match(/^(\d{4}[^/ ]*|\.\.)\/(\d{4}[^/ ]*|\.\.)$/) ?? [];
  if (!from) return text;
  const [first, last] = [from, until].map((date) => date.split("T")[0]);
  if (first === "..") return `Until ${last}`;
  return last === ".." ? `Since ${first}` : `${first} to ${last}`;
}

function sameAs(doi, arcs, total) {
  if (total === null) return h("span.sub", "Not known until the index has caught up");
  const link = ({ arc_id, rdi, identifier }) => [
    h("a", { href: to("arcs", arc_id) }, h("bdi", identifier)),
    h("span.sub", ` · ${rdi}`),
  ];
  const all = h("a", { href: to("arcs", "", { q: doi }) }, `All ${number(total)}`);
  return total > 0 && [listOf(arcs, link), total > arcs.length && all];
}

/** Takes the reply of /v3/completeness for one RDI, or the fault in its place. */
export function completenessCard({ rdis: [counted] = [], fault }) {
  if (fault) return card("Completeness", null, empty("It could not be read", fault));
  if (!counted) return null;
  const { rdi, active, lacking, unread } = counted;
  const figure = ([name, label]) => {
    const having = active - lacking[name];
    // Neither 0% nor 100% is reached by rounding.
    const percent = having && Math.max(1, Math.floor((100 * having) / active));
    const href = lacking[name] > 0 && to("arcs", "", { rdi, status: "ACTIVE", lacks: name });
    return h(
      `${href ? "a" : "div"}.share`,
      { href, "data-key": name },
      h("span", label),
      h("strong", `${percent}%`),
      h("span.share-bar", h("span", { style: `width: ${percent}%` })),
      h("span.sub", href ? `${count(lacking[name], "ARC")} without` : "All have it"),
    );
  };
  return card(
    "Completeness",
    h(
      "span.sub",
      `Of ${count(active, "active ARC")}`,
      unread > 0 && `; ${number(unread)} are still being read`,
    ),
    active > 0 && h("div.shares", Object.entries(EXPECTED).map(figure)),
  );
}
