// The server's words for why a crate is rejected or its sync fails, and what to do about it.

import { apiUrl, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { command } from "./values.js";

let causes;

/** Gives a function from a cause's name to its {title, remedy}. */
export async function loadCauses() {
  causes ??= new Map((await get(apiUrl("causes"))).causes.map((cause) => [cause.name, cause]));
  return (name) => causes.get(name) ?? causes.get("other");
}

/** Commands stand between backticks. */
export const remedyOf = ({ remedy }) =>
  h(
    "p.remedy",
    remedy.split("`").map((text, index) => (index % 2 ? command(text) : text)),
  );
