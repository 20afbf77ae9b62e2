// What the page says when something needs attention, is empty, or went wrong.

import { h, patch } from "../lib/dom.js";

const TOAST_MS = 8000;
const SIGNS = { good: "✓", warn: "!", bad: "!", info: "i" };
const FAILURES = {
  0: ["No connection", "The page keeps trying."],
  401: [
    "You are not signed in",
    "Reload the page to sign in, or import your client certificate into this browser.",
  ],
  403: ["Not allowed", "An operator can give you the right to it."],
  404: [
    "Not found",
    "The link may be wrong, or belong to an RDI that you may not read.",
  ],
  422: ["This address is not valid"],
  503: ["Not available right now", "The page keeps trying."],
};

export const notice = (tone, title, text, ...actions) =>
  h(
    `div.notice.${tone}`,
    h("span.sign", { "aria-hidden": "true" }, SIGNS[tone]),
    h("div.notice-text", h("strong", title), text && h("div", text)),
    actions.some(Boolean) && h("div.actions", actions),
  );

export const empty = (title, ...hint) => h("div.empty", h("strong", title), h("p", hint));

export function failure(error, retry) {
  const [title, advice] = FAILURES[error.status] ?? ["Something went wrong"];
  return h(
    "div.card.empty",
    { role: "alert" },
    h("h1", title),
    h("p", error.message, " ", advice),
    h(
      "div.actions",
      h("button.button", { onclick: retry }, "Try again"),
      h("a.button", { href: "#/" }, "Go to the overview"),
    ),
  );
}

let toastTimer;

export function toast(tone, text) {
  const place = document.getElementById("toast");
  patch(place, notice(tone, text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => patch(place), TOAST_MS);
}

/** Asks before an operator's action. Gives {reason} if the user agrees, and otherwise null. */
export async function reasonFor(title, content, label, { required = false } = {}) {
  const input = h("input", { maxlength: 1000, required, autocomplete: "off", autofocus: true });
  const field = h("label.field", `Reason, for the record${required ? "" : " (optional)"}`, input);
  return (await confirmed(title, [...content, field], label)) ? { reason: input.value } : null;
}

/** Gives true if the user agrees. Each text of the content is a paragraph. */
export function confirmed(title, content, label) {
  const cancel = () => dialog.close();
  const onsubmit = (event) => {
    event.preventDefault();
    dialog.close("yes");
  };
  const dialog = h(
    "dialog",
    { "aria-labelledby": "question" },
    h(
      "form",
      { onsubmit },
      h("h2", { id: "question" }, title),
      content.map((part) => (typeof part === "string" ? h("p", part) : part)),
      h(
        "div.actions",
        h("button.button", { type: "button", onclick: cancel }, "Cancel"),
        h("button.button.primary", { autofocus: true }, label),
      ),
    ),
  );
  // The Enter key that opened the dialog must not also answer it by being held down.
  dialog.onkeydown = (event) => !(event.repeat && event.key === "Enter");
  document.body.append(dialog);
  dialog.showModal();
  addEventListener("hashchange", cancel);
  return new Promise((resolve) => {
    dialog.onclose = () => {
      removeEventListener("hashchange", cancel);
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
