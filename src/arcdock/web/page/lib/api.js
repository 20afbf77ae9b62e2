// Calls the HTTP API, and turns each failure into an error that can be shown.

const PATIENCE_MS = 60_000;
const RENEWAL_MS = 2000;

export class ApiError extends Error {
  /** `status` is 0 when no answer came. `detail` is a sentence, or a 422's list of problems. */
  constructor(status, detail) {
    const problems = Array.isArray(detail) ? detail : [];
    super(
      problems.length ? problems.map(({ loc, msg }) => `${loc.at(-1)}: ${msg}`).join(". ") : detail,
    );
    Object.assign(this, { status, problems });
  }

  get isPassing() {
    return this.status === 0 || this.status >= 500;
  }
}

export function withQuery(path, query = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return search.size ? `${path}?${search}` : path;
}

export const apiUrl = (...steps) => `/v3/${steps.map(encodeURIComponent).join("/")}`;

export function unreachable() {
  throw new ApiError(0, "The server cannot be reached.");
}

export async function send(url, options) {
  let response = await fetch(url, options).catch(unreachable);
  if (response.status === 401) {
    // When several requests renew a session at once, only one succeeds. Its cookie serves the rest.
    await new Promise((resume) => setTimeout(resume, RENEWAL_MS));
    response = await fetch(url, options).catch(unreachable);
  }
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  const error = new ApiError(
    response.status,
    body.detail ?? `The server answered ${response.status}.`,
  );
  throw Object.assign(error, { body });
}

export async function get(url, query) {
  const response = await send(withQuery(url, query), { signal: AbortSignal.timeout(PATIENCE_MS) });
  return response.json().catch(unreachable);
}

/** A Blob is sent as it is. */
export async function post(url, fields = {}, method = "POST") {
  const isFile = fields instanceof Blob;
  const body = isFile ? fields : JSON.stringify(fields);
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  return (await send(url, { method, headers, body })).json().catch(unreachable);
}

export const put = (url, fields) => post(url, fields, "PUT");
