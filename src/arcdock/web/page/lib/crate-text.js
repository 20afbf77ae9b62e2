// Handles crates as bytes and text. Parsing and writing one again would round its big numbers.

const TOKEN = /"(?:[^"\\]|\\.)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;
const CRATE_MARK = /w3id\.org\\?\/ro\\?\/crate|"@id"\s*:\s*"\.\\?\/"/;

// JSON starts with an ASCII character, so without a mark its zero byte tells UTF-16's order.
async function encodingOf(file) {
  const [first, second] = new Uint8Array(await file.slice(0, 2).arrayBuffer());
  if (first === 0xef && second === 0xbb) return { name: "utf-8", mark: 3 };
  if (first === 0xff && second === 0xfe) return { name: "utf-16le", mark: 2 };
  if (first === 0xfe && second === 0xff) return { name: "utf-16be", mark: 2 };
  return { name: first === 0 ? "utf-16be" : second === 0 ? "utf-16le" : "utf-8", mark: 0 };
}

function encoded(text, encoding) {
  if (encoding === "utf-8") return text;
  const units = new DataView(new ArrayBuffer(text.length * 2));
  for (let index = 0; index < text.length; index++) {
    units.setUint16(index * 2, text.charCodeAt(index), encoding === "utf-16le");
  }
  return units;
}

/** The body `{arc, rdi}`, written in the file's own encoding around its untouched bytes. */
export async function envelope(file, rdi) {
  const { name, mark } = await encodingOf(file);
  const closing = `,"rdi":${JSON.stringify(rdi)}}`;
  return new Blob([
    file.slice(0, mark),
    encoded('{"arc":', name),
    file.slice(mark),
    encoded(closing, name),
  ]);
}

export const textOf = async (file) =>
  new TextDecoder((await encodingOf(file)).name).decode(await file.arrayBuffer());

export function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Whether it is in one of the forms that only the commands turn into crates. */
export function needsUnpacking(name, text) {
  if (/\.(zip|eln|gz|ndjson|jsonl)$/i.test(name)) return true;
  const resemblesCrate = text.includes('"@graph"') && CRATE_MARK.test(text);
  return (resemblesCrate ? /^\s*\[/ : /[":/]Dataset"/).test(text);
}

/** Indents JSON text, or the start of one, and changes nothing but whitespace. */
export function indented(text) {
  let depth = 0;
  const newline = () => `\n${"  ".repeat(depth)}`;
  const lay = (token) => {
    if (token === "{" || token === "[") depth += 1;
    if (token === "}" || token === "]") depth -= 1;
    if (token === "{" || token === "[" || token === ",") return token + newline();
    if (token === "}" || token === "]") return newline() + token;
    return token === ":" ? ": " : token;
  };
  return (text.match(TOKEN) ?? []).map(lay).join("");
}

/** Reads little more than `limit` characters of a response. */
export async function startOf(response, limit) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  while (text.length <= limit) {
    const { done, value } = await reader.read();
    if (done) return { text, isWhole: true };
    text += value;
  }
  await reader.cancel();
  return { text: text.slice(0, limit), isWhole: false };
}
