"""Recognises a crate by its text, without parsing it, even if its made-up dates are new.

A stamp is a time in the form that arctrl makes up (see stamps.py). A digest has two parts: one for
the text around the stamps, and one for the stamps. Only whoever has parsed the crate can tell
whether they really are made up, and so whether the second part may be ignored.
"""

import base64
import hashlib
import re
from collections import Counter
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from arcdock.crate.stamps import is_shortly_before, made_up_dates, stamp_of

if TYPE_CHECKING:  # A client that only sends starts faster without the model.
    from arcdock.crate.payload import RoCratePayload

# The lengths of a digest's two parts, in base64.
_TEXT_PART = 22
_STAMPS_PART = 8
_LONGEST_PLAIN_IDENTIFIER = 1000
_FIELDS = (b"sdDatePublished", b"datePublished", b"dateModified", b"dateCreated")
# The pattern starts within a field's name, since a search for a quote would stop at every string.
_DATE = re.compile(rb'ate(Published|Modified|Created)"\s*:\s*"([-.:0-9TZ]{23,28})"')
# A JSON escape within a field's name or a stamp would hide that date from _DATE.
_NEEDLESS_ESCAPE = re.compile(rb"\\u00(?:2[dDeE]|3[0-9aA]|[4-7])")


class _Stamp(NamedTuple):
    field: str
    value: str
    start: int


class _Node(msgspec.Struct, gc=False):
    id: Any = msgspec.field(name="@id", default=None)
    identifier: Any = None


class _Outline(msgspec.Struct, gc=False):
    graph: list[_Node] = msgspec.field(name="@graph")


_outline = msgspec.json.Decoder(_Outline).decode


def plain_identifier(utf8: bytes) -> str | None:
    """The root's identifier if it is simply a string. The crate may still be invalid."""
    try:
        graph = _outline(utf8).graph
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return None
    given = next((node.identifier for node in graph if node.id == "./"), None)
    if not isinstance(given, str) or len(given) > _LONGEST_PLAIN_IDENTIFIER:
        return None
    return given.strip() or None


def text_digest(utf8: bytes) -> str:
    return _digest(utf8, _masked_stamps(utf8))


def digest_to_keep(utf8: bytes, crate: "RoCratePayload") -> str:
    """The digest to store: any text whose digest starts with it has this crate's content."""
    masked = _masked_stamps(utf8)
    digest = _digest(utf8, masked)
    if not masked or _NEEDLESS_ESCAPE.search(utf8):
        return digest
    made_up = Counter((field, node[field]) for node, field in made_up_dates(crate))
    is_exact = made_up == Counter((stamp.field, stamp.value) for stamp in masked)
    return digest[:_TEXT_PART] if is_exact else digest


def _masked_stamps(utf8: bytes) -> list[_Stamp]:
    """The stamps that look made up: the likely anchor first, then those shortly before it."""
    stamps = []
    for found in _DATE.finditer(utf8):
        field = utf8[utf8.rfind(b'"', 0, found.start()) + 1 : found.end(1)]
        if field in _FIELDS and stamp_of(value := found[2].decode()):
            stamps.append(_Stamp(field.decode(), value, found.start(2)))
    stamps.sort(key=lambda stamp: _FIELDS.index(stamp.field.encode()))
    if not stamps or not stamps[0].field.endswith("Published"):
        return []
    anchor = stamp_of(stamps[0].value)
    return [stamp for stamp in stamps if anchor and is_shortly_before(stamp.value, anchor)]


def _digest(utf8: bytes, masked: list[_Stamp]) -> str:
    text, stamps = hashlib.sha256(), hashlib.sha256()
    view, start = memoryview(utf8), 0
    for stamp in sorted(masked, key=lambda stamp: stamp.start):
        # `datePublished` is an anchor only if another stamp is earlier. So whether a stamp equals
        # it can decide what is content, and goes into the text's part.
        anchor = masked[0]
        is_tie = anchor.field == "datePublished" and stamp_of(stamp.value) == stamp_of(anchor.value)
        text.update(b"%d %d " % (is_tie, stamp.start - start))
        text.update(view[start : stamp.start])
        stamps.update(f"{stamp.value} ".encode())
        start = stamp.start + len(stamp.value)
    text.update(b"end ")
    text.update(view[start:])
    text_part = base64.urlsafe_b64encode(text.digest())[:_TEXT_PART]
    stamps_part = base64.urlsafe_b64encode(stamps.digest())[:_STAMPS_PART] if masked else b""
    return (text_part + stamps_part).decode()
