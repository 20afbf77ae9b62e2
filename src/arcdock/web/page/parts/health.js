// The health of the system, in the top bar of every view.

import { apiUrl, send } from "../lib/api.js";
import { h, patch } from "../lib/dom.js";
import { Poller } from "../lib/poller.js";
import { notice } from "./messages.js";
import { badge } from "./values.js";

const SECONDS = 3;
// Longer than the server waits for a part that does not answer.
const PATIENCE_MS = 6000;
const NAMES = { couchdb: "CouchDB", nats: "NATS", git: "git host" };
const ONLY_FOR_SYNCS = ["nats", "gitsync", "git"];
// A part that is asked through another cannot be judged while that one is down.
const ASKED_THROUGH = { ingest: "couchdb", nats: "ingest", git: "gitsync" };
const nameOf = (part) => NAMES[part] ?? part;

const poller = new Poller();
const patiently = () => ({ signal: AbortSignal.timeout(PATIENCE_MS) });

/** Whether each part works. */
async function probe() {
  // An unhealthy system answers 503, with the same body.
  const health = await send(apiUrl("health"), patiently())
    .then((response) => response.json())
    .catch((error) => error.body);
  if (health?.services) return health.services;
  // Health comes from harvest, but the gateway answers this address by itself.
  return fetch("/", { redirect: "manual", cache: "no-store", ...patiently() }).then(
    () => ({ harvest: false }),
    () => ({ gateway: false }),
  );
}

export async function watchHealth() {
  const works = await probe();
  const parts = Object.keys(works).sort();
  const down = parts.filter((part) => !works[part] && works[ASKED_THROUGH[part]] !== false);
  const stateOf = (part) => {
    if (works[part]) return badge("ACTIVE", "Up");
    return down.includes(part) ? badge("FAILED", "Down") : badge("UNKNOWN");
  };
  patch(
    document.getElementById("health"),
    h(
      `button.badge.${down.length ? "bad" : "good"}`,
      { popovertarget: "parts" },
      down.length > 1 ? `${down.length} down` : down.length ? `${nameOf(down[0])} down` : "Healthy",
    ),
    h(
      "ul.card",
      { id: "parts", popover: true },
      parts.map((part) => h("li", nameOf(part), " ", stateOf(part))),
    ),
  );
  patch(document.getElementById("outage"), down.length > 0 && outage(down));
  poller.after(SECONDS, watchHealth);
}

function outage(down) {
  const title = `Down: ${down.map(nameOf).join(", ")}`;
  if (down.includes("gateway")) {
    return notice("bad", "No connection", "Either the gateway is down, or the network to it.");
  }
  return down.every((part) => ONLY_FOR_SYNCS.includes(part))
    ? notice(
        "warn",
        title,
        "Uploads are still stored. Their syncs wait, and go on by themselves afterwards.",
      )
    : notice("bad", title, "Harvests cannot be stored until this is mended.");
}
