"""Cleans a record's texts of HTML markup, and recognises placeholders such as "N/A"."""

import html
import re
from html.entities import html5

# Only HTML's own tags count, so that "p<0.05" and "<LOD>" stay.
_BLOCKS = (
    "p|div|br|hr|h[1-6]|ul|ol|li|dl|dt|dd|table|thead|tbody|tfoot|tr|caption|blockquote|pre"
    "|section|article|figure|figcaption|html|body|center|title|sec|header|footer|main|aside|address"
)
_INLINE = (
    "a|b|i|u|s|em|strong|span|font|small|big|code|tt|abbr|cite|mark|ins|del|sub|sup|img|wbr|o:p"
    "|td|th|col|colgroup|italic|bold|sc|scp|iframe|label|(?:mml:|(?<=jats:))[\\w-]++"
)
_FLAGS = "nowrap|border|noshade|compact|download|allowfullscreen|hidden"
_ATTRIBUTES = rf"""(?:\s++(?:[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)|{_FLAGS}))*+"""
_TAG = re.compile(
    rf"<(/?)(?:jats:)?(?:({_BLOCKS})|({_INLINE}))({_ATTRIBUTES})\s*+/?>", re.IGNORECASE
)
# Comments, scripts and styles. Microsoft Word puts its settings into comments.
_UNSEEN = re.compile(
    r"<!--(?:(?!<!--|-->).)*+-->|<!\[(?:if [^<>]*+|endif\])>|<(script|style)\b[^<>]*+>[^<]*+</\1>",
    re.IGNORECASE | re.DOTALL,
)
_SUPERSCRIPT = re.compile(r"<(?:jats:)?sup>([^<]*+)</(?:jats:)?sup>", re.IGNORECASE)
_RAISED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_LINK = re.compile(r"""\b(?:href|src)\s*=\s*["']?((?:https?|ftp|mailto):[^\s"']+)""", re.IGNORECASE)
# An entity needs its semicolon, because "&copy=1" may be part of a URL.
_ENTITY = re.compile(r"&(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w{2,32};)")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")
_BREAK = "\x00"
_TIMES_ESCAPED = 3

# Case counts, since Nan and Null are names and Na is sodium. (:unav) and the like are DataCite's.
_PLACEHOLDER = re.compile(
    r"[Nn]one|NONE|null|NULL|undefined|NaN|[Nn]/[Aa]|(?i:no information provided\.?)"
    r"|\[object Object\]|\$!?[A-Za-z_][\w.]*(?:\(\))?|[$#]!?\{[^{}]*\}|\{\{[^{}]*\}\}|<%[^%]*%>|%s"
    r"|\(?:(?:un(?:av|kn|as|ap|ac|al)|none|null|tba)\)?|[-–—|,;.?\s]*"
)
_UNKNOWN = re.compile(
    r"unknown|unbekannt|unspecified|inapplicable|missing|withheld|undetermined|n\.? ?[ad]\.?|tb[ad]"
    r"|not[ _-]?(?:specified|applicable|available|known|provided|set)|keine angaben?|k\. ?a\.",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W_]+")


def plain(text: str) -> str:
    """The text without markup. Empty if it is a placeholder."""
    text = without_markup(text)
    return "" if is_placeholder(text) else text


def is_placeholder(text: str) -> bool:
    return _PLACEHOLDER.fullmatch(text) is not None


def says_unknown(text: str) -> bool:
    """Whether a place, date, language or licence is "unknown". Elsewhere that can be a value."""
    return is_placeholder(text) or _UNKNOWN.fullmatch(text) is not None


def without_markup(text: str) -> str:
    text = _INVISIBLE.sub("", text)
    if text.startswith("<![CDATA["):
        text = text.removeprefix("<![CDATA[").removesuffix("]]>")
    for _ in range(_TIMES_ESCAPED):
        if "<" in text and _TAG.search(text):
            # Stop here: tags that are escaped inside real markup are meant as text.
            return _without_tags(text).strip()
        if "&" not in text:
            break
        text = _unescaped(text)
    return text.strip()


def links_in(text: str) -> list[str]:
    """The addresses of links and images, which would be lost with the markup."""
    if "href" not in text and "src" not in text:
        return []
    tags = _TAG.findall(text) or _TAG.findall(_unescaped(text))
    links = dict.fromkeys(_unescaped(link) for tag in tags for link in _LINK.findall(tag[3]))
    seen = set(without_markup(text).split()) if links else set()
    return [link for link in links if link not in seen]


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _unescaped(text: str) -> str:
    def character(entity: re.Match[str]) -> str:
        return html.unescape(entity[0]) if entity[1][0] == "#" else html5.get(entity[1], entity[0])

    return _ENTITY.sub(character, text).replace("\xa0", " ")


def _without_tags(text: str) -> str:
    text = _SUPERSCRIPT.sub(_raised, _UNSEEN.sub("", text))
    text = _unescaped(_TAG.sub(_in_place_of, text))
    if _BREAK not in text:  # Plain text with a few tags in it keeps its own lines.
        return text
    lines = (" ".join(line.split()) for line in text.split(_BREAK))
    return "\n".join(filter(None, lines)).replace("•\n", "• ")


def _raised(superscript: re.Match[str]) -> str:
    """Keeps a superscript raised, so that 10<sup>3</sup> does not become 103."""
    text = _unescaped(superscript[1])
    if not any(map(str.isdigit, text)):
        return text
    return text.translate(_RAISED) if all(ord(one) in _RAISED for one in text) else f"^{text}"


def _in_place_of(tag: re.Match[str]) -> str:
    is_end, block, inline = tag[1], (tag[2] or "").lower(), (tag[3] or "").lower()
    if block:
        return f"{_BREAK}• " if block == "li" and not is_end else _BREAK
    return " " if inline in ("td", "th") else ""
