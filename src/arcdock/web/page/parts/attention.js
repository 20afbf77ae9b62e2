// Shows the server's list of what needs attention, each item with its buttons.

import { address, to } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { inLocalTime, words } from "../lib/format.js";
import { isOperator } from "../lib/rights.js";
import { approveRemovals, cancelHarvest, dismissItem, dismissRemovals } from "./actions.js";
import { remedyOf } from "./causes.js";
import { notice } from "./messages.js";
import { retryFailed } from "./retrying.js";
import { revert } from "./reverting.js";

const link = (label, href) => h("a.button", { href }, label);
const report = (label, query) => (item) => link(label, to("harvests", item.harvest_id, query));
const arcs = (label, sync) => (item) => link(label, to("arcs", "", { rdi: item.rdi, sync }));
const rejections = ({ rdi }) => link("See why", to("rejections", "", { rdi }));
const overtaken = ({ rdi }) => link("Compare", to("corrections", "", { rdi, overtaken: true }));
const certificates = () => isOperator() && link("See all", to("certificates"));

// The harvest's own report needs no link, as it shows the changes below the notice.
const changes = (item) => address().id !== item.harvest_id && report("See what changed")(item);

// For each kind: its tone, its heading, and the link to the details. A kind that is not listed
// is a warning under its own name.
const KINDS = {
  store_restored: ["bad", "The store has gone back in time"],
  erasure_stalled: ["bad", "an erasure is stalled"],
  settings_invalid: ["bad", "A settings file cannot be used"],
  catalog_stalled: ["warn", "the catalog is not published"],
  removals_held: ["warn", "removals are held", report("Review", { outcome: "held" })],
  fields_lost: ["bad", "fields were lost", changes],
  harvest_failed: ["bad", "the harvest went wrong", report("Open report")],
  sync_failed: ["bad", "syncs failed", arcs("See why", "FAILED")],
  sync_stalled: ["warn", "syncs are stalled", arcs("See which", "PENDING")],
  harvest_stalled: ["warn", "a harvest is stalled", report("Open report")],
  rdi_silent: ["warn", "no harvests arrive", report("Last harvest")],
  certificate_expiring: ["warn", "a certificate is about to end", certificates],
  rejected: ["warn", "crates were rejected", rejections],
  correction_overtaken: ["warn", "corrections are overtaken", overtaken],
};

const lookOf = (kind) => KINDS[kind] ?? ["warn", words(kind)];
export const titleOf = (kind) => lookOf(kind)[1];

/** The notices of those items of the status that match. */
export const concerns = (status, matches = () => true) =>
  status.attention.filter(matches).map((item) => {
    const [tone, title, details] = lookOf(item.kind);
    const shown = notice(
      tone,
      item.rdi ? `${item.rdi}: ${title}` : title,
      [h("p.message", inLocalTime(item.message)), remedyOf(item)],
      details?.(item),
      item.kind === "sync_failed" && retryFailed(item.rdi),
      item.kind === "harvest_stalled" && cancelHarvest(item),
      status.operator && decisions(item, status),
    );
    shown.classList.add("item");
    // The item's id changes with its harvest, so as a key it would lose the focus.
    shown.dataset.key = `${item.kind} ${item.rdi}`;
    return shown;
  });

function decisions(item, { rdis }) {
  if (item.kind === "fields_lost") return [dismissItem(item), revert(item, { andLater: true })];
  if (item.kind !== "removals_held") return dismissItem(item);
  const { held_harvest } = rdis.find(({ rdi }) => rdi === item.rdi);
  return [dismissRemovals(held_harvest), approveRemovals(held_harvest)];
}
