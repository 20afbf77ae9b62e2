// Bars, drawn with plain elements so that they follow the width of the screen.

import { to } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { day, moment, number, sum } from "../lib/format.js";
import { labelOf, toneOf } from "./values.js";

const DATES_SHOWN = 5;

// A share is [state, count].
const total = (shares) => sum(shares, ([, value]) => value);
const described = (shares) =>
  shares.map(([state, value]) => `${labelOf(state)} ${number(value)}`).join(", ");
const segments = (shares) =>
  shares.map(
    ([state, value]) =>
      value > 0 && h(`span.fill.${toneOf(state)}`, { style: `flex-grow: ${value}` }),
  );

export const syncShares = (counts) =>
  ["SYNCED", "PENDING", "FAILED", "UNVERIFIED"].map((state) => [
    state,
    counts[state.toLowerCase()],
  ]);

export const outcomeShares = ({ statistics }) => [
  ["new", statistics.arcs_new],
  ["changed", statistics.arcs_updated],
  ["unchanged", statistics.arcs_unchanged],
  ["missing", statistics.arcs_missing],
  ["rejected", statistics.errors],
];

/** What the shares leave of `whole` stays empty. */
export const meter = (shares, whole = 0) =>
  h(
    "div.meter",
    { role: "img", "aria-label": described(shares) },
    segments(shares),
    whole > total(shares) && h("span.rest", { style: `flex-grow: ${whole - total(shares)}` }),
  );

const swatch = (state) => h(`span.swatch.fill.${toneOf(state)}`);

export const breakdown = (shares) =>
  h(
    "ul.breakdown",
    shares.map(([state, value]) =>
      h("li", swatch(state), labelOf(state), " ", h("b", number(value))),
    ),
  );

/** The smallest round number, with a whole half, that is at least `value`. */
function ceiling(value) {
  const step = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [1, 1.2, 1.4, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10]
    .map((factor) => Math.round(factor * step))
    .find((top) => top >= value && top % 2 === 0);
}

/** One stacked bar for each harvest, oldest first. The table beside it serves the keyboard. */
export function harvestChart(harvests, hiddenOutcome) {
  const sharesOf = (harvest) =>
    outcomeShares(harvest).filter(([outcome]) => outcome !== hiddenOutcome);
  const top = ceiling(Math.max(...harvests.map((harvest) => total(sharesOf(harvest)))));
  const dateEvery = Math.ceil(harvests.length / DATES_SHOWN);
  const bar = (harvest, index) =>
    h(
      `a.bar${index >= harvests.length / 2 ? ".late" : ""}`,
      {
        href: to("harvests", harvest.harvest_id),
        tabindex: -1,
        "data-key": harvest.harvest_id,
        "aria-label": `${moment(harvest.started_at)}: ${described(outcomeShares(harvest))}`,
      },
      h(
        "span.bar-stack",
        { style: `height: ${(100 * total(sharesOf(harvest))) / top}%` },
        segments(sharesOf(harvest)),
      ),
      index % dateEvery === 0 && h("span.bar-date", day(harvest.started_at)),
      harvest.status === "FAILED" && h("span.bar-flag", "×"),
      h(
        "span.tip",
        h("strong", moment(harvest.started_at)),
        h("span.sub", labelOf(harvest.status)),
        breakdown(outcomeShares(harvest)),
      ),
    );
  return h(
    "figure.chart",
    h(
      "div.scale",
      { "aria-hidden": "true" },
      [top, top / 2, 0].map((value) => h("span", number(value))),
    ),
    h("div.plot", harvests.map(bar)),
    h(
      "figcaption",
      sharesOf(harvests[0]).map(([outcome]) => h("span", swatch(outcome), labelOf(outcome))),
      harvests.some(({ status }) => status === "FAILED") &&
        h("span", h("b.bad.toned", "×"), "Harvest failed"),
    ),
  );
}
