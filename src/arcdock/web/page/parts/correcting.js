// The forms that correct a dataset's values, and the corrections that are in force.

import { apiUrl, put } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { mayWrite } from "../lib/rights.js";
import { action } from "./actions.js";
import { card } from "./layout.js";
import { confirmed, reasonFor } from "./messages.js";
import { table } from "./tables.js";

/** For each field that can be corrected: its name in a sentence, and what its form asks for. */
const FIELDS = {
  title: ["title", "One line of plain text."],
  description: ["description", "Plain text."],
  license: ["licence", "Its address, or its name, such as CC BY 4.0."],
  keywords: ["keywords", "All of them, with semicolons between them."],
  doi: ["DOI", "The dataset's own, such as 10.5447/ipk/2024/1."],
  url: ["landing page", "An address that starts with https://."],
  place: ["place", "A name, a box as west,south,east,north, or several with semicolons."],
  period: ["period", "Such as 2019/2021, 2019-05-01, or 2019/.. if it has not ended."],
};
const COMMON_LICENCES = [
  "https://creativecommons.org/licenses/by/4.0/",
  "https://creativecommons.org/licenses/by-sa/4.0/",
  "https://creativecommons.org/publicdomain/zero/1.0/",
  "https://www.govdata.de/dl-de/by-2-0",
];

const nameOf = (field) => FIELDS[field][0];
const labelOf = (field) => nameOf(field)[0].toUpperCase() + nameOf(field).slice(1);

const save = ({ arc_id }, field, value, reason) =>
  put(apiUrl("arcs", arc_id, "corrections"), {
    values: { [field]: value },
    reason,
    keep_others: true,
  });

/** What the form starts with: the correction, or else what the dataset says. */
function valueOf({ corrections, dataset }, field) {
  const own = corrections.find((one) => one.field === field);
  if (own || !dataset) return own?.value ?? "";
  const boxOf = ({ west, south, east, north }) => [west, south, east, north].join(",");
  const lists = {
    license: dataset.licenses.slice(0, 1).map(({ name, url }) => url ?? name),
    keywords: dataset.keywords,
    place: dataset.places.flatMap(({ name, boxes }) => [name, ...boxes.map(boxOf)]),
    period: dataset.periods,
  };
  return lists[field]?.filter(Boolean).join("; ") ?? dataset[field] ?? "";
}

function valueField(arc, field) {
  const input = h(field === "description" ? "textarea" : "input", {
    required: true,
    autofocus: true,
    autocomplete: "off",
    dir: "auto",
    list: field === "license" && "licences",
    "aria-describedby": "value-hint",
  });
  input.value = valueOf(arc, field);
  const options = COMMON_LICENCES.map((value) => h("option", { value }));
  return [
    h("label.field", labelOf(field), input),
    h("p.hint", { id: "value-hint" }, FIELDS[field][1]),
    field === "license" && h("datalist", { id: "licences" }, options),
  ].filter(Boolean);
}

/** With no `field`, the form has a menu of them. It opens again, as typed, after a refusal. */
async function ask(arc, title, field) {
  let chosen = field ?? "title";
  const place = h("div", valueField(arc, chosen));
  const onchange = (event) => place.replaceChildren(...valueField(arc, (chosen = event.target.value)));
  const choices = Object.keys(FIELDS).map((value) => h("option", { value }, labelOf(value)));
  const reason = h("input", { maxlength: 1000, required: true, autocomplete: "off" });
  const refusal = h("p.toned.bad", { role: "alert" });
  const content = [
    h("p", h("bdi.clamp", arc.name?.trim() || arc.identifier)),
    !field && h("label.field", "Field", h("select", { onchange, "aria-label": "Field" }, choices)),
    place,
    refusal,
    h("label.field", "Reason", reason),
    h("p.hint", "The value is published with your name and this reason. The crate stays as sent."),
  ];
  while (await confirmed(title, content, "Save")) {
    try {
      const { value } = place.querySelector("input, textarea");
      const { corrections } = await save(arc, chosen, value, reason.value);
      return corrections.some((one) => one.field === chosen)
        ? "It is saved, and will be synced to git."
        : "The source says so already, so no correction is needed.";
    } catch (error) {
      refusal.textContent = error.problems?.map(({ msg }) => `${msg}.`).join(" ") || error.message;
    }
  }
  return null;
}

/** Nothing for one who may not write, or for a field that cannot be corrected. */
export const supply = (arc, field) =>
  field in FIELDS &&
  mayWrite(arc.rdi) &&
  action(`supply ${arc.arc_id} ${field}`, `Add ${nameOf(field)}…`, () =>
    ask(arc, `Add the ${nameOf(field)}`, field),
  );

export const withFormsFirst = (fields) => fields.toSorted((a, b) => (b in FIELDS) - (a in FIELDS));

export const correct = (arc) =>
  mayWrite(arc.rdi) && action(`correct ${arc.arc_id}`, "Correct…", () => ask(arc, "Correct a value"));

const change = (arc, { field, overtaken }) =>
  action(`change ${arc.arc_id} ${field}`, overtaken ? "Keep or change…" : "Change…", () =>
    ask(arc, `Correct the ${nameOf(field)}`, field),
  );

const takeBack = (arc, { field }) =>
  action(`take back ${arc.arc_id} ${field}`, "Take back…", async () => {
    const question = `Take back the correction of the ${nameOf(field)}?`;
    const consequence = "The dataset shows what its source says again.";
    const given = await reasonFor(question, [consequence], "Take back", { required: true });
    if (!given) return null;
    await save(arc, field, null, given.reason);
    return "The correction is taken back.";
  });

/** The columns for rows that are each an ARC and one of its corrections. */
export const CORRECTION_COLUMNS = [
  [
    "Correction",
    ([, { field, value, source_says, overtaken }]) => [
      h("span.name", labelOf(field), " ", overtaken && h("span.badge.warn", "Overtaken")),
      h("bdi.clamp", value),
      h("span.sub.clamp", "The source says ", source_says ? h("bdi", source_says) : "nothing"),
    ],
  ],
  [
    "Why",
    ([, { reason, client_id, timestamp }]) => [
      h("bdi", reason),
      h("span.sub", client_id && [h("bdi", client_id), ", "], moment(timestamp)),
    ],
  ],
  [
    "Actions",
    ([arc, one]) => mayWrite(arc.rdi) && h("div.actions", change(arc, one), takeBack(arc, one)),
  ],
];

export const correctionsCard = (arc) =>
  arc.corrections.length > 0 &&
  card(
    "Corrections",
    h("span.sub", "They stay until the source says the same"),
    table(
      arc.corrections.map((one) => [arc, one]),
      ([, { field }]) => field,
      CORRECTION_COLUMNS,
    ),
  );
