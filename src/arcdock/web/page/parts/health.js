// The health of the system, in the top bar of every view.

import { apiUrl, get } from "../lib/api.js";
import { h, patch } from "../lib/dom.js";
import { Poller } from "../lib/poller.js";
import { notice } from "./messages.js";
import { badge } from "./values.js";

const SECONDS = { ok: 30, error: 5 };
const NAMES = { couchdb: "CouchDB", nats: "NATS", git: "git host" };
const ONLY_FOR_SYNCS = ["nats", "gitsync", "git"];
const nameOf = (part) => NAMES[part] ?? part;

const poller = new Poller();

export async function watchHealth() {
  // An unhealthy system answers 503, with the same body.
  const health = await get(apiUrl("health")).catch((error) => error.body);
  const parts = Object.entries(health?.services ?? { gateway: false }).sort();
  const down = parts.filter(([, works]) => !works).map(([part]) => part);
  patch(
    document.getElementById("health"),
    h(
      `button.badge.${down.length ? "bad" : "good"}`,
      { popovertarget: "parts" },
      down.length ? `${down.length} down` : "Healthy",
    ),
    h(
      "ul.card",
      { id: "parts", popover: true },
      parts.map(([part, works]) =>
        h("li", nameOf(part), " ", works ? badge("ACTIVE", "Up") : badge("FAILED", "Down")),
      ),
    ),
  );
  patch(document.getElementById("outage"), down.length > 0 && outage(down));
  poller.after(SECONDS[down.length ? "error" : "ok"], watchHealth);
}

function outage(down) {
  const title = `Down: ${down.map(nameOf).join(", ")}`;
  return down.every((part) => ONLY_FOR_SYNCS.includes(part))
    ? notice(
        "warn",
        title,
        "Uploads are still stored. Their syncs wait, and go on by themselves afterwards.",
      )
    : notice("bad", title, "Harvests cannot be stored until this is mended.");
}
