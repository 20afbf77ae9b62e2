// One ARC: its dataset, its history, its repository and its crate.

import { to } from "../lib/address.js";
import { apiUrl, get, send, unreachable } from "../lib/api.js";
import { indented, startOf } from "../lib/crate-text.js";
import { h } from "../lib/dom.js";
import { count, moment, number, words } from "../lib/format.js";
import { viewMemory } from "../lib/memory.js";
import { loadCauses, remedyOf } from "../parts/causes.js";
import { revisionsOf } from "../parts/changes.js";
import { correctionsCard } from "../parts/correcting.js";
import { datasetCard } from "../parts/dataset.js";
import { body, card, columns, facts, heading } from "../parts/layout.js";
import { notice } from "../parts/messages.js";
import { retryArc } from "../parts/retrying.js";
import { copyButton, crateFileName } from "../parts/saving.js";
import { pace } from "../parts/summaries.js";
import { tabs } from "../parts/tables.js";
import { blockNotice, eraseArc, erasureNotice } from "../parts/erasing.js";
import { badge, bullets, isWebUrl, publicLink, webLink, when } from "../parts/values.js";

const PREVIEW_CHARACTERS = 100_000;
const EVENTS = {
  ARC_CREATED: ["good", "Created"],
  ARC_UPDATED: ["info", "Updated"],
  ARC_MARKED_MISSING: ["warn", "Marked as missing"],
  ARC_MARKED_DELETED: ["warn", "Marked as deleted"],
  ARC_RESTORED: ["good", "Restored"],
  GIT_PUSH_SUCCESS: ["plain", "Pushed to git"],
  GIT_PUSH_FAILED: ["bad", "Sync failed"],
};

export async function arcView({ id, query }) {
  const arc = await get(apiUrl("arcs", id));
  const { sync, metadata } = arc;
  if (metadata.status === "ERASED") return erasedView(arc);
  const title = arc.name?.trim() || arc.identifier;
  const switcher = tabs("Content", "show", [
    ["", "History"],
    ["revisions", "Revisions"],
    ["crate", "Crate"],
  ]);
  const show = { crate: preview, revisions: revisionsOf }[query.show];
  const record = show ? await show(arc, query) : timeline(arc.events);
  return {
    title,
    refresh: pace(sync.state === "PENDING" || arc.same_as_count === null),
    content: [
      heading(title, {
        trail: [
          ["ARCs", to("arcs")],
          [arc.rdi, to("rdis", arc.rdi)],
        ],
        lede: h(
          "span.badges",
          badge(metadata.status),
          badge(sync.state),
          h("bdi.clamp", arc.identifier),
        ),
        actions: [
          eraseArc(arc),
          retryArc(arc),
          metadata.status === "ACTIVE" && (await isPublic(arc.rdi)) && publicLink("arcs", id),
          h(
            "a.button",
            { href: apiUrl("arcs", id, "crate"), download: crateFileName(arc) },
            "Download crate",
          ),
          isWebUrl(sync.url) &&
            h("a.button.primary", { href: sync.url, rel: "noreferrer" }, "Open repository"),
        ],
      }),
      blockNotice(arc),
      sync.state === "FAILED" && (await failed(arc)),
      sync.state !== "FAILED" && sync.error && waiting(sync),
      columns(
        [
          metadata.status !== "ERASED" && datasetCard(arc),
          correctionsCard(arc),
          card("Record", switcher, record),
          sync.adjustments.length > 0 && adjustments(sync.adjustments),
        ],
        [repository(arc), details(arc)],
      ),
    ],
  };
}

const publicRdis = viewMemory();

/** Asked once for each visit. The ARC is shown even while the status cannot be read. */
async function isPublic(name) {
  if (!publicRdis.has(name)) {
    const { rdis } = await get(apiUrl("status")).catch(() => ({ rdis: [] }));
    publicRdis.set(name, rdis.some((one) => one.rdi === name && one.public));
  }
  return publicRdis.get(name);
}

const erasedView = (arc) => ({
  title: "An erased ARC",
  refresh: pace(!arc.erasure.complete),
  content: [
    heading("An erased ARC", {
      trail: [
        ["ARCs", to("arcs")],
        [arc.rdi, to("rdis", arc.rdi)],
      ],
      lede: h("code", arc.arc_id),
      actions: arc.sync.state === "FAILED" && retryArc(arc),
    }),
    erasureNotice(arc),
    blockNotice(arc),
  ],
});

const timeline = (events) =>
  h(
    "ol.timeline",
    events.toReversed().map(({ type, timestamp, message, revision }) => {
      const [tone, label] = EVENTS[type] ?? ["plain", words(type)];
      return h(
        `li.${tone}`,
        { "data-key": timestamp },
        h(
          "div",
          h("strong", label),
          revision > 0 && h("span.sub", `Revision ${revision}`),
          h("time.sub", { datetime: timestamp }, moment(timestamp)),
        ),
        h("p", message),
      );
    }),
  );

const previews = viewMemory();

async function preview({ arc_id, revision }) {
  const key = `${arc_id} ${revision}`;
  if (!previews.has(key)) {
    const response = await send(apiUrl("arcs", arc_id, "crate"));
    const { text, isWhole } = await startOf(response, PREVIEW_CHARACTERS).catch(unreachable);
    previews.clear();
    previews.set(key, { text: indented(text), isWhole });
  }
  const previewed = previews.get(key);
  return [
    h("pre.crate", { tabindex: 0, role: "region", "aria-label": "The crate" }, previewed.text),
    !previewed.isWhole &&
      body(
        h(
          "p.sub",
          `These are the first ${number(PREVIEW_CHARACTERS)} characters. Download the crate for all of it.`,
        ),
      ),
  ];
}

const adjustments = (sentences) =>
  card(
    "Adjustments",
    h("span.sub", "Made to the workbooks; the crate is as sent"),
    body(bullets(sentences)),
  );

async function failed({ revision, sync }) {
  const cause = (await loadCauses())(sync.cause || "sync");
  return notice("bad", `Revision ${revision} did not reach git`, [
    h("p.message", `${cause.title}: ${sync.error}`),
    remedyOf(cause),
  ]);
}

const waiting = ({ error, attempts, next_attempt }) =>
  notice("warn", "The sync waits", [
    error,
    attempts > 0 && ` ${count(attempts, "attempt")} failed.`,
    next_attempt && ` The next is at ${moment(next_attempt)}.`,
  ]);

const repository = ({ sync, revision }) =>
  card(
    "Repository",
    null,
    facts({
      Holds: sync.revision ? `Revision ${sync.revision} of ${revision}` : "No known revision yet",
      Commit: sync.commit && h("code", { title: sync.commit }, sync.commit.slice(0, 12)),
      Address: sync.url && [webLink(sync.url), copyButton(sync.url, "clone address")],
    }),
  );

function details({ arc_id, metadata, source }) {
  const dated = (time, harvest) => [
    when(time),
    harvest && [" · ", h("a", { href: to("harvests", harvest) }, "harvest")],
  ];
  return card(
    "Details",
    null,
    facts({
      "Last seen": dated(metadata.last_seen, metadata.last_harvest_id),
      Changed: dated(metadata.last_changed, metadata.last_changed_harvest_id),
      "First seen": dated(metadata.first_seen, metadata.first_harvest_id),
      Source: webLink(source?.url),
      Id: h("code", arc_id),
    }),
  );
}
