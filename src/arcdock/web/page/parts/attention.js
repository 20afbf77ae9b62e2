// What needs someone's attention in an RDI.

import { to } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { count, duration, fromNow, secondsSince } from "../lib/format.js";
import { approveRemovals, dismissRemovals, retryFailed } from "./actions.js";
import { notice } from "./messages.js";

const LONG_WAIT_SECONDS = 600;

const link = (label, href) => h("a.button", { href }, label);

export function heldNotice(harvest, isOperator, prefix = "") {
  const { count: missing, reason } = harvest.removals;
  return notice(
    "warn",
    `${prefix}${count(missing, "removal")} held`,
    `The harvest is in doubt: ${reason}. ${isOperator ? "" : "An operator can approve or dismiss the removals."}`,
    link("Review", to("harvests", harvest.harvest_id, { outcome: "held" })),
    isOperator && dismissRemovals(harvest),
    isOperator && approveRemovals(harvest),
  );
}

/** The notices of these RDIs, the most pressing kind first. */
export function concerns(rdis, isOperator) {
  return [held, failedSyncs, failedHarvest, backlog, rejections].flatMap((kind) =>
    rdis.flatMap((status) => {
      const found = kind(status, `${status.rdi}: `, isOperator);
      if (found) found.dataset.key = `${kind.name} ${status.rdi}`;
      return found || [];
    }),
  );
}

function held({ held_harvest }, prefix, isOperator) {
  return held_harvest && heldNotice(held_harvest, isOperator, prefix);
}

function failedSyncs({ rdi, arcs }, prefix) {
  return (
    arcs.failed &&
    notice(
      "bad",
      `${prefix}${count(arcs.failed, "ARC")} did not reach git`,
      "The crates are stored. Mend the cause, then send them again or retry.",
      link("See why", to("arcs", "", { rdi, sync: "FAILED" })),
      retryFailed(rdi),
    )
  );
}

function failedHarvest({ last_harvest: last }, prefix) {
  return (
    last?.status === "FAILED" &&
    notice(
      "bad",
      `${prefix}the last harvest failed`,
      last.message ||
        `It began ${fromNow(last.started_at)} and brought ${count(last.statistics.arcs_submitted, "ARC")}.`,
      link("Open report", to("harvests", last.harvest_id)),
    )
  );
}

function backlog({ rdi, arcs }, prefix) {
  const waited = arcs.oldest_owed && secondsSince(arcs.oldest_owed);
  return (
    waited > LONG_WAIT_SECONDS &&
    notice(
      "warn",
      `${prefix}syncs are behind`,
      `The oldest has waited for ${duration(waited)}.`,
      link("See which", to("arcs", "", { rdi, sync: "PENDING" })),
    )
  );
}

function rejections({ last_harvest: last }, prefix) {
  return (
    last?.statistics.errors &&
    notice(
      "warn",
      `${prefix}the last harvest rejected ${count(last.statistics.errors, "upload")}`,
      h("span.clamp", last.error_groups[0]?.example),
      link("See why", to("harvests", last.harvest_id, { outcome: "rejected" })),
    )
  );
}
