// Takes things off the page: an address to the clipboard, a crate to a file.

import { h } from "../lib/dom.js";
import { toast } from "./messages.js";

const NAME_LENGTH = 60;

export function copyButton(text, what) {
  const onclick = () =>
    navigator.clipboard.writeText(text).then(
      () => toast("good", `The ${what} is copied.`),
      () => toast("bad", "The browser does not allow copying. Select the text instead."),
    );
  return h("button.button.small", { onclick, "aria-label": `Copy the ${what}` }, "Copy");
}

/** RO-Crate 1.2 names a crate that stands alone "<prefix>-ro-crate-metadata.json". */
export function crateFileName({ identifier, arc_id }) {
  const pieces = identifier.replace(/^https?:\/\//, "").match(/[\p{L}\p{M}\p{N}_]+/gu);
  // Identifiers mostly differ at their end.
  const prefix = [...(pieces?.join("-") ?? arc_id)].slice(-NAME_LENGTH).join("");
  return `${prefix.replace(/^-/, "")}-ro-crate-metadata.json`;
}
