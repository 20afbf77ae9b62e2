// The frames that views are made of.

import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";

/** `trail` is a list of [label, href]. */
export const heading = (title, { trail = [], badges, lede, actions } = {}) =>
  h(
    "header.heading",
    h(
      "div",
      trail.length > 0 &&
        h(
          "nav.trail",
          { "aria-label": "Trail" },
          trail.map(([label, href]) => h("a", { href }, label)),
        ),
      h("div.title", h("h1", h("bdi", title)), badges),
      lede && h("p.lede", lede),
    ),
    actions && h("div.actions", actions),
  );

export const card = (title, aside, ...content) =>
  h(
    "section.card",
    { "aria-label": title, "data-key": title },
    h("header", h("h2", title), aside),
    content,
  );

export const body = (...content) => h("div.card-body", content);

export const columns = (wide, narrow) =>
  h("div.columns", h("div.stack", wide), h("div.stack", narrow));

/** A figure of zero has no tone. */
export const tiles = (...figures) =>
  h(
    "div.tiles",
    figures.map(({ label, value, note, tone = "plain", href }) =>
      h(
        `${href ? "a" : "div"}.tile.${value ? tone : "plain"}`,
        { href },
        h("span.tile-label", label),
        h("strong", number(value)),
        note && h("span.sub", note),
      ),
    ),
  );

/** Leaves out the facts that have no value. */
export const facts = (values) =>
  h(
    "dl.facts",
    Object.entries(values).map(
      ([name, value]) => value && h("div", { "data-key": name }, h("dt", name), h("dd", value)),
    ),
  );
