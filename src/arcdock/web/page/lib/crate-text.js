// Handles crates as text. Parsing and writing one again would round its big numbers.

const TOKEN = /"(?:[^"\\]|\\.)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;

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
