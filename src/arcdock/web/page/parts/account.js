// Who has signed in, and the way out.

import { h, patch } from "../lib/dom.js";

export function showAccount({ signed_in, client_id }) {
  patch(
    document.querySelector("#account"),
    signed_in && [
      h("span", { title: client_id }, client_id),
      h("a", { href: "/ui/sign-out" }, "Sign out"),
    ],
  );
}
