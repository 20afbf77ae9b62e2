"""A page's visible text, without navigation, and without counters and clocks that keep changing."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import groupby

from lxml import etree
from msgspec import Struct
from msgspec.structs import replace

from arcdock.dataset.text import without_markup
from arcdock.sources.formats.page import html_tops, is_json
from arcdock.sources.records import Document

_MAX_CHARACTERS = 100_000
_LABEL_LENGTH = 40
_ITEM_LENGTH = 200
_LIST_LENGTH = 10_000
_NOTICE_LENGTH = 100

_INLINE = re.compile(
    "a|abbr|b|bd[io]|big|cite|code|data|dfn|em|font|i|img|ins|kbd|mark|nobr|q|small|span|strong"
    "|sub|sup|time|tt|u|var|wbr"
)
# Elements with no text to read. <head> is not among them: on a page with no <body> tag, libxml2
# leaves elements such as <main> in there.
_NO_TEXT = re.compile(
    "title|script|style|template|noscript|svg|iframe|object|button|select|textarea|dialog|del"
)
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_FRAME = re.compile(
    r"(?:(?:site|page|main|top)[-_]?)?(?:header|footer|nav|navbar|navigation|menu|clock)"
    r"|breadcrumbs?|banner|contentinfo|cookie.*",
    re.IGNORECASE,
)
_TELLING_LINK = re.compile(r"doi\.org/10\.|creativecommons\.org/(?:licenses|publicdomain)/")
_LABEL = re.compile(rf"([^\W\d][^:;,]{{0,{_LABEL_LENGTH}}}): ")
_FOOTNOTES = re.compile(r"[a-z](?:,[a-z])*")
_TIME = re.compile(r"\d\d?:\d\d(?::\d\d)?(?: ?[AP]M| [A-Z]{3,4}| Uhr)?")
_COUNTER = re.compile(
    r"\d[\d,.]* (?:views|downloads|visits|visitors|hits|aufrufe|zugriffe)\b"
    r"|\b(?:views|downloads|visits|visitors|hits|aufrufe|zugriffe):? \d"
    r"|\b(?:page (?:was )?(?:generated|rendered|served)|(?:server|current|local) time|today is)\b"
    r"|^(?:generated|rendered|served)(?::| at| on| in) \d|\d \w+ ago\b",
    re.IGNORECASE,
)
_ACCESSED = re.compile(
    r"\b(?:accessed|retrieved|abgerufen|zugriff)(?: on| am)?:? "
    r"[\w ,./-]{0,14}?\d{4}(?:-\d\d-\d\d)?",
    re.IGNORECASE,
)
_TO_A_MODEL = re.compile(
    r"\b(?:ignore|disregard|forget)\b.{0,40}\b(?:instructions?|prompts?)\b|\bsystem prompt\b"
    r"|<\|\w+\|>",
    re.IGNORECASE,
)


class Line(Struct, frozen=True):
    text: str
    # Where its value begins, after a label or what may be one.
    start: int = 0
    # Its label is an element of its own. Otherwise the colon may belong to the text.
    is_labelled: bool = False
    is_heading: bool = False
    # It is the next paragraph of the same element as the line before.
    continues: bool = False


class _Block(Struct, frozen=True):
    text: str
    element: etree._Element


def main_text(page: Document) -> list[Line]:
    tops = [] if is_json(page.body) else html_tops(page.body, page.content_type)
    blocks = (block for top in tops for block in _blocks(top))
    lines, room = [], _MAX_CHARACTERS
    for line in _lines(blocks):
        if not (_changes_by_itself(line.text) or _TO_A_MODEL.search(line.text)):
            if (room := room - len(line.text)) < 0:
                break
            lines.append(line)
    return lines


def _blocks(top: etree._Element) -> Iterator[_Block]:
    for owner, pieces in groupby(_pieces(top, top), key=lambda piece: piece[0]):
        text = " ".join("".join(piece for _, piece in pieces).split())
        if owner is not None and any(map(str.isalnum, text)):
            yield _Block(_ACCESSED.sub("", text).replace(" ; ", "; "), owner)


def _pieces(
    element: etree._Element, block: etree._Element
) -> Iterator[tuple[etree._Element | None, str]]:
    """Each text with the block that holds it. None ends a line."""
    tag = element.tag
    if not isinstance(tag, str) or _is_left_out(element, tag):
        return
    if not _INLINE.fullmatch(tag):
        block = element
        yield None, ""
    elif _is_next_item(element):
        yield block, "; "
    text = element.text or ""
    yield block, _raised(text) if tag == "sup" else text
    for child in element:
        yield from _pieces(child, block)
        yield block, child.tail or ""
    link = element.get("href", "").strip()
    if _TELLING_LINK.search(link) and "/" not in "".join(element.itertext()):
        yield block, f" {link} "
    if block is element:
        yield None, ""


def _raised(text: str) -> str:
    """A letter after a name points to an affiliation, and is no part of the name."""
    return f"^{text}" if _FOOTNOTES.fullmatch(text) else without_markup(f"<sup>{text}</sup>")


def _is_left_out(element: etree._Element, tag: str) -> bool:
    if _NO_TEXT.fullmatch(tag) or "hidden" in element.attrib:
        return True
    if _HIDDEN.search(element.get("style", "")):
        return True
    names = [tag, element.get("id", ""), element.get("role", ""), *element.get("class", "").split()]
    if not any(map(_FRAME.fullmatch, names)):
        return False
    # A header within <main> or <article> is the record's own, and not the site's frame.
    is_inner = any(name.endswith("header") for name in names) and any(
        True for _ in element.iterancestors("main", "article")
    )
    return not is_inner and next(element.iter("h1", "main"), None) is None


def _is_next_item(element: etree._Element) -> bool:
    """Whether it is the next item of a list whose items only CSS separates, as names often are."""
    before = element.getprevious()
    if before is None or before.tag != element.tag or (before.tail or "").strip():
        return False
    kind = element.get("class")
    return before.get("class") == kind and (element.tag == "a" or bool(kind))


def _lines(blocks: Iterator[_Block]) -> Iterator[Line]:
    """A label joins its value, and the short items of a list make one line."""
    line, last, label = None, None, ""
    for block in blocks:
        text, element = block.text, block.element
        is_beside = (
            last is not None
            and last.element.tag == element.tag
            and last.element.getparent() is element.getparent()
        )
        last = block
        if _is_label(block):
            label = f"{text.rstrip(': ')}: "
            continue
        is_item = element.tag in ("li", "dd") and len(text) < _ITEM_LENGTH
        is_item = is_item and is_beside and not (label or _LABEL.match(text))
        if line and is_item and len(line.text) < _LIST_LENGTH:
            line = replace(line, text=f"{line.text.rstrip(',;')}; {text}")
            continue
        if line:
            yield line
        is_heading = element.tag in ("h1", "h2", "h3", "h4", "h5", "h6")
        own = None if is_heading else _LABEL.match(text)
        start = len(label) or (own.end() if own else 0)
        line, label = (
            Line(label + text, start, bool(label), is_heading, is_beside and not label),
            "",
        )
    if line:
        yield line


def _is_label(block: _Block) -> bool:
    element = block.element
    if len(block.text) > _LABEL_LENGTH:
        return False
    row = element.getparent()
    is_first_of_two = row is not None and row.tag == "tr" and len(row) == 2 and row[0] is element
    return element.tag in ("dt", "label") or is_first_of_two or block.text.endswith(":")


def _changes_by_itself(text: str) -> bool:
    """Whether the text is a counter or a clock. A time on another day than today is not."""
    if len(text) > _NOTICE_LENGTH:
        return False
    if _COUNTER.search(text) or _TIME.fullmatch(text):
        return True
    days = (datetime.now(UTC) + timedelta(days) for days in (-1, 0, 1))
    spellings = (f"{day:{form}}" for day in days for form in ("%F", "%d.%m.%Y", "%d %b %Y"))
    return bool(_TIME.search(text)) and any(spelling in text for spelling in spellings)
