// The page's own addresses: "#/section/id?query".

import { withQuery } from "./api.js";

export function address() {
  const [, path, search] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const [section, id] = path.split("/");
  // Unlike decodeURIComponent, this survives a broken escape.
  const decoded = new URLSearchParams(`id=${id ?? ""}`).get("id");
  return { path, section, id: decoded, query: Object.fromEntries(new URLSearchParams(search)) };
}

export const to = (section, id, query) =>
  withQuery(`#/${section}${id ? `/${encodeURIComponent(id)}` : ""}`, query);

/** The current view with a changed query, at its first page unless the change names another. */
export function here(changes) {
  const { path, query } = address();
  return withQuery(`#/${path}`, { ...query, page: "", ...changes });
}
