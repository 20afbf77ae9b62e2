// The dry run: what an upload and its sync would make of dropped or chosen files.

import { to } from "../lib/address.js";
import { apiUrl, get, post } from "../lib/api.js";
import { h, patch } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { loadCauses, remedyOf } from "../parts/causes.js";
import { changeTable } from "../parts/changes.js";
import { body, heading } from "../parts/layout.js";
import { notice } from "../parts/messages.js";
import { bullets } from "../parts/values.js";

const MAX_MIB = 64;
const OUTCOMES = {
  new: "It would be stored as a new ARC, and get a repository.",
  changed: "It would become a new revision of the stored ARC.",
  unchanged: "The stored ARC has the same content, so nothing would change.",
};

// The RDI and the files outlast the view, so that the back button finds them again.
let rdi = "";
let causeOf;
let checks = [];
let queue = Promise.resolve();

export async function checkView({ query }) {
  const { rdis } = await get(apiUrl("status"));
  causeOf = await loadCauses();
  rdi = query.rdi ?? rdi;
  const oninput = (event) => (rdi = event.target.value);
  const onchange = () => start(checks.map(({ file }) => file));
  onchange(); // An old verdict may quote an ARC that has been erased since.
  return {
    title: "Check a crate",
    content: [
      heading("Check a crate", {
        lede: "Runs the same validation and conversion as a real upload, and stores nothing.",
      }),
      h(
        "section.card",
        h(
          "div.filters",
          h(
            "label.field",
            "As the RDI",
            h("input", {
              value: rdi,
              oninput,
              onchange,
              list: "rdis",
              required: true,
              spellcheck: "false",
              placeholder: "Its name",
            }),
          ),
        ),
        h(
          "datalist",
          { id: "rdis" },
          rdis.map((known) => h("option", { value: known.rdi })),
        ),
        body(
          h(
            "label.dropzone",
            h("input", { type: "file", multiple: true, onchange: chosen }),
            h("strong", "Drop crates here, or choose files"),
            h(
              "span.sub",
              `RO-Crate, schema.org, DataCite, ISO 19139, DCAT-AP or another record that a pull reads, also as .ndjson, .gz, .zip or .eln, up to ${MAX_MIB} MiB each`,
            ),
          ),
        ),
      ),
      h("div.stack", { id: "verdicts", "aria-live": "polite" }, verdicts()),
    ],
  };
}

// A drop beside the zone counts too: the browser would leave the page to show the file.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (!document.getElementById("verdicts") || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (type === "drop") start([...event.dataTransfer.files]);
  });
}

function chosen({ target }) {
  start([...target.files]);
  target.value = ""; // The same file can be chosen again once it is mended.
}

function start(files) {
  const batch = files.map((file) => ({ file, rdi: rdi.trim() }));
  checks = batch;
  redraw();
  queue = queue.then(async () => {
    for (const check of batch) {
      if (checks !== batch) return;
      await run(check).then(
        (result) => (check.result = result),
        (error) => (check.error = error),
      );
      redraw();
    }
  });
}

async function run({ file, rdi }) {
  if (!rdi) throw new Error("Name the RDI above.");
  if (file.size > MAX_MIB * 2 ** 20) {
    throw new Error(`It is larger than ${MAX_MIB} MiB. Check it with the command arcdock check.`);
  }
  // A browser refuses to read a file that was saved again after it was chosen.
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error("The file has changed or moved since it was chosen. Choose it again.");
  });
  return post(apiUrl("checks", rdi, file.name), new Blob([bytes]));
}

function redraw() {
  const place = document.getElementById("verdicts");
  if (place) patch(place, verdicts());
}

const verdicts = () =>
  checks.map((check) =>
    h(
      "section.card",
      { "aria-label": check.file.name },
      h(
        "header",
        h("h2", h("bdi", check.file.name)),
        check.rdi && h("span.sub", `as ${check.rdi}`),
      ),
      findings(check),
    ),
  );

function findings({ file, result, error }) {
  if (error) return notice("warn", "It could not be checked", error.message);
  if (!result) return notice("info", "Checking…");
  const { crates, notes, omitted_notes } = result;
  return [
    crates.map((crate) =>
      h(
        "div.checked",
        { "data-key": crate.place, "data-place": crate.place },
        crate.place !== file.name && h("h3", h("bdi", crate.place)),
        verdict(crate),
      ),
    ),
    [...Map.groupBy(notes, ({ heading }) => heading)].map(([title, alike]) =>
      notice("info", title, bullets(alike.map(({ place, text }) => `${place}: ${text}`))),
    ),
    omitted_notes > 0 && body(h("p.sub", `And ${count(omitted_notes, "more remark")}.`)),
  ];
}

function verdict({ refusal, result }) {
  if (!result) return notice("bad", "It would be refused", problemList(refusal));
  if (result.problems.length)
    return notice(
      "bad",
      "It would be stored, but would not reach git",
      problemList(result.problems),
    );
  const { outcome, arc_id, adjustments, files } = result;
  return [
    notice(
      "good",
      "It is valid and converts",
      OUTCOMES[outcome],
      outcome !== "new" && h("a.button", { href: to("arcs", arc_id) }, "Open the stored ARC"),
    ),
    result.changes.length > 0 && changeTable(result),
    adjustments.length > 0 &&
      notice("info", "The workbooks would need adjustments", bullets(adjustments)),
    h(
      "details.more",
      h("summary", `${count(files.length, "file")} in its repository`),
      h("pre.crate", files.join("\n")),
    ),
  ];
}

/** By cause, and in the form in which `arcdock check` prints them. */
const problemList = (problems) =>
  [...Map.groupBy(problems, ({ type }) => causeOf(type).title)].map(([title, alike]) =>
    h("div.finding", h("b", title), bullets(alike.map(described)), remedyOf(causeOf(alike[0].type))),
  );

function described({ loc, msg }) {
  const place = loc
    .map((step) => (/^\d+$/.test(step) ? `[${step}]` : `.${step}`))
    .join("")
    .replace(/^\./, "");
  return [place && [h("code", place), ": "], msg];
}
