// Single values: states, times and links.

import { to } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { fromNow, moment, words } from "../lib/format.js";

const TONES = {
  good: ["COMPLETED", "SYNCED", "ACTIVE", "VALID", "new"],
  info: ["RUNNING", "PENDING", "changed"],
  warn: ["MISSING", "HELD", "EMPTIED", "EXPIRING", "missing", "held"],
  bad: ["FAILED", "EXPIRED", "rejected"],
};
const LABELS = { SYNCED: "In git", HELD: "Removals held", EMPTIED: "Emptied fields" };

export const toneOf = (state) =>
  Object.keys(TONES).find((tone) => TONES[tone].includes(state)) ?? "plain";
export const labelOf = (state) => LABELS[state] ?? words(state);
export const badge = (state, label = labelOf(state)) =>
  h(`span.badge.${toneOf(state)}${state === "RUNNING" ? ".live" : ""}`, label);

export const when = (time) =>
  time && h("time", { datetime: time, title: moment(time) }, fromNow(time));
export const rdiLink = (rdi) => h("a", { href: to("rdis", rdi) }, rdi);

/** A command as it must be typed to reach this server. */
export const command = (text) =>
  h("code", text.startsWith("arcdock ") ? `${text} --url ${location.origin}` : text);

export const isWebUrl = (url) => /^https?:\/\//i.test(url ?? "");

/** Any other kind of URL could run a script or name a file, and stays text. */
export const webLink = (url) =>
  url && (isWebUrl(url) ? h("a", { href: url, rel: "noreferrer" }, url) : h("code", url));

export const publicLink = (kind, id) =>
  h("a.button", { href: `/public/${kind}/${encodeURIComponent(id)}` }, "Public page");

export const bullets = (items) =>
  h(
    "ul.bullets",
    items.map((item) => h("li", item)),
  );
