// Shows the view that the address names, and keeps it fresh.
//
// A view takes the address and gives {title, content, refresh}, where refresh is in seconds.

import { failure, notice } from "../parts/messages.js";
import { address } from "./address.js";
import { ApiError } from "./api.js";
import { patch } from "./dom.js";
import { Poller } from "./poller.js";
import { loadRights } from "./rights.js";

const RETRY_SECONDS = 5;
const TYPING_SECONDS = 0.2;

const main = document.querySelector("main");
const poller = new Poller();
const scrollPositions = new Map();
let views;
let shown;
let newestLoad = 0;

export function start(viewsByPath) {
  views = viewsByPath;
  history.scrollRestoration = "manual";
  addEventListener("hashchange", open);
  addEventListener("scroll", () => {
    if (shown?.entry === history.state) scrollPositions.set(history.state, scrollY);
  });
  open();
}

function open() {
  if (!history.state) history.replaceState(Math.random(), "");
  main.setAttribute("aria-busy", "true");
  refresh();
}

/** Follows typing: the address changes at once, without an entry in the history for each key. */
export function retype(href) {
  history.replaceState(history.state, "", href);
  newestLoad += 1;
  poller.after(TYPING_SECONDS, open);
}

export async function refresh() {
  const load = ++newestLoad;
  const place = address();
  poller.cancel();
  const view = views[place.id ? `${place.section}/*` : place.section] ?? noSuchView;
  const page = await loadRights()
    .then(() => view(place))
    .catch(failed);
  if (load !== newestLoad) return;

  // What was loaded before is more use than an error, as long as it is marked as old.
  const isStale = page.error?.isPassing && shown?.hash === location.hash && !shown.error;
  const warning =
    isStale &&
    notice("warn", "What you see may be out of date", `${page.error.message} Trying again.`);
  patch(document.getElementById("stale"), warning);
  if (!isStale) show(page, place);
  main.removeAttribute("aria-busy");
  if (page.refresh) poller.after(page.refresh, refresh);
}

async function noSuchView() {
  throw new ApiError(404, "This address names no view.");
}

function failed(error) {
  if (!(error instanceof ApiError)) console.error(error);
  const content = failure(error, refresh);
  return { title: "Not available", content, error, refresh: error.isPassing && RETRY_SECONDS };
}

function show(page, { path, section }) {
  const before = shown;
  const pagedCard = document.activeElement.closest(".pager")?.closest(".card");
  shown = { path, hash: location.hash, entry: history.state, error: page.error };
  document.title = `${page.title} · arcdock`;
  for (const link of document.querySelectorAll(".top nav a")) {
    link.ariaCurrent = link.hash === `#/${section === "rdis" ? "" : section}` ? "page" : null;
  }
  if (before?.path !== path) main.replaceChildren();
  patch(main, page.content);

  if (!before || before.entry === shown.entry) return;
  if (before.path !== path) main.focus({ preventScroll: true });
  if (before.path !== path || scrollPositions.has(shown.entry)) {
    scrollTo(0, scrollPositions.get(shown.entry) ?? 0);
  } else if (pagedCard?.isConnected) {
    pagedCard.scrollIntoView();
    (pagedCard.querySelector("table") ?? main).focus({ preventScroll: true });
  }
}
