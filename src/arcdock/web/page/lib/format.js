// Numbers, times and states in words.

const numbers = new Intl.NumberFormat("en");
const relative = new Intl.RelativeTimeFormat("en");
const moments = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const days = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });
const UNITS = [
  ["year", 365 * 86400],
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];

export const number = (value) => numbers.format(value);
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const by = (operator) => (operator ? ` by ${operator}` : "");
export const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);
export const moment = (time) => moments.format(new Date(time));
export const day = (time) => days.format(new Date(time));
export const secondsSince = (time, end) =>
  ((end ? new Date(end) : Date.now()) - new Date(time)) / 1000;

/** The server's sentences give times in UTC. The page gives all in the reader's zone. */
export const inLocalTime = (text) =>
  text.replace(/(\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC/g, (whole, date, time) =>
    Number.isNaN(Date.parse(`${date}T${time}Z`)) ? whole : moment(`${date}T${time}Z`),
  );

export function fromNow(time) {
  const seconds = -secondsSince(time);
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  return unit ? relative.format(Math.trunc(seconds / size), unit) : "just now";
}

export function duration(exactSeconds) {
  const seconds = Math.max(Math.round(exactSeconds), 0);
  if (seconds < 60) return seconds ? `${seconds} s` : "under 1 s";
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** "root_missing" and "ROOT_MISSING" give "Root missing". */
export function words(name) {
  const text = name
    .toLowerCase()
    .replaceAll("_", " ")
    .replace(/\b(arc|json|rdi|url)\b/g, (word) => word.toUpperCase());
  return text.charAt(0).toUpperCase() + text.slice(1);
}
