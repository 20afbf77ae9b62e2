// Tables, with their filters and pages.

import { address, here } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { labelOf } from "./values.js";

export const PAGE_SIZE = 25;

/** Each column is [heading, cell(row), class]. The first names the row. */
export const table = (rows, keyOf, columns) =>
  h(
    "table",
    { tabindex: -1 }, // It takes the focus when its page is turned.
    h(
      "thead",
      h(
        "tr",
        columns
          .filter(Boolean)
          .map(([name, , kind]) => h("th", { scope: "col", class: kind }, name)),
      ),
    ),
    h(
      "tbody",
      rows.map((row) =>
        h(
          "tr",
          { "data-key": keyOf(row) },
          columns
            .filter(Boolean)
            .map(([name, cell, kind]) => h("td", { "data-label": name, class: kind }, cell(row))),
        ),
      ),
    ),
  );

// The API's tokens only lead forward, so the page before each is remembered here.
const pagesBefore = new Map();

/** `next` is what the address calls the next page, and is empty on the last. */
export function pager(next) {
  const { page = "" } = address().query;
  if (!page && !next) return null;
  // A view that was loaded for the page before may only now be drawn, with this page as its next.
  if (next && next !== page) pagesBefore.set(here({ page: next }), page);
  const previous = pagesBefore.get(here({ page }));
  const step = (label, target, isPossible) =>
    h(
      "a.button",
      isPossible ? { href: here({ page: target }) } : { "aria-disabled": "true", tabindex: -1 },
      label,
    );
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    step(page && previous === undefined ? "First page" : "Previous", previous, page),
    step("Next", next, next),
  );
}

/** Links that set one parameter of the address. Each choice is [value, label]. */
export function tabs(label, name, choices) {
  const current = address().query[name] ?? "";
  return h(
    "nav.tabs",
    { "aria-label": label },
    choices.map(([value, text]) =>
      h(
        "a",
        {
          href: here({ [name]: value }),
          "data-key": value,
          "aria-current": value === current && "true",
        },
        text,
      ),
    ),
  );
}

/** A menu that sets one parameter of the address. */
export function filter(label, name, values, textOf = labelOf) {
  const current = address().query[name] ?? "";
  const onchange = (event) => location.assign(here({ [name]: event.target.value }));
  return h(
    "label.field",
    label,
    h(
      "select",
      { onchange, "aria-label": label },
      [...new Set(["", ...values, current])].map((value) =>
        h("option", { value, selected: value === current }, value ? textOf(value) : "All"),
      ),
    ),
  );
}

export const rdiFilter = (status) =>
  filter(
    "RDI",
    "rdi",
    status.rdis.map(({ rdi }) => rdi),
    String,
  );
