"""Takes out of a description what must not be passed on. Each output starts from the result."""

import re
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from arcdock.dataset.identifiers import is_url
from arcdock.dataset.model import (
    Contact,
    Dataset,
    GeoCoordinates,
    GeoShape,
    Organization,
    Person,
)
from arcdock.dataset.places import box_of
from arcdock.dataset.summary import public_contacts
from arcdock.kernel.words import without_password

REMOVED = "[removed]"

_REST = r"""[^\s"<>]*[^\s"<>.,;:)\]']"""
_AT = r"(?:[@＠]|%40| @ | ?[(\[{] ?(?:at|ät|@) ?[)\]}] ?)"
_DOT = r"(?:\.| ?[(\[{](?:dot|punkt)[)\]}] ?)"
_MAILBOX = r"(?<![\w.+%'-])(?:[\w.+'-]|%(?!40))++"
_MAIL_HOST = rf"(?:[\w-]++{_DOT})+(?!(?:png|jpe?g)\b)[^\W\d_]{{2,}}+"
_EMAIL = rf"(?:\be-?mail: ?)?{_MAILBOX}{_AT}{_MAIL_HOST}"
_DIGITS = r"\(?\d(?:[ \u00a0./()–-]{0,3}\d)"
_TELEPHONE = (
    r"\b(?:tel|tele(?:phone|fon|fax)|téléphone|tél|phone|fon|fax|mobile?|handy|call|durchwahl)"
    rf"(?:[ .-]{{0,2}}(?:number|nummer|no|nr|us))?(?: (?:at|on))?[ .:]{{1,4}}\(?\+?{_DIGITS}{{5,}}"
    # With a country code. A signed decimal number, such as a coordinate, is no telephone number.
    r"|(?<![\w+=/-])(?:\+ ?(?!\d++\.\d++(?!\.\d))|(?<![.,])00(?=[1-9]\d\d? ))"
    rf"{_DIGITS}{{8,}}"
    # With an area code in brackets, or before a slash.
    r"|(?<![\w./-])(?:\(0\d{2,5}\) ?|0[1-9]\d{1,4} ?/ ?(?!(?:19|20)\d\d\b)|\(\d{3}\) (?=\d{3}-))"
    r"\d(?:[ -]?\d){4,}"
)
_ROOTS = (
    "home|Users|Volumes|root|mnt|media|srv|var|tmp|opt|usr|etc|data|scratch|work|net|nfs|gpfs"
    "|lustre|storage|projects?"
)
_LOCAL_PATH = (
    r"""(?<![^\s"'(\[<=,;])"""
    # Windows allows spaces in the names of folders.
    rf"(?:(?:[a-z]:\\|\\\\(?=[\w.-]++\\))(?:[^\\\n]{{1,60}}\\)*+(?:{_REST})?"
    rf"|(?:[a-z]:/(?!/)|~/|(?-i:/(?:{_ROOTS})/)|/(?=(?:[\w.-]++/)+[\w-]++\.[a-z])){_REST})"
)
_PRIVATE = re.compile(
    rf"[(<\[]?(?:\b(?:mailto:|(?:tel|callto|sms):(?=\S)|file:/|(?:smb|ssh|nfs|afp)://){_REST}"
    rf"|\bgit@[\w.-]++:{_REST}|{_EMAIL}|{_TELEPHONE}|{_LOCAL_PATH})[)>\]]?",
    re.IGNORECASE,
)
# Each match of `_PRIVATE` has one of these in it. Few texts do, and they are much faster to find.
_HINT = re.compile(
    r"[@＠\\]|%40|[(\[{] ?[aäAÄ][tT]|\d(?:\W{0,3}\d){5}|/(?<![\w/]/)(?!/)|:(?<!http:)(?<!https:)\S"
)
_LINK = re.compile(rf"\bhttps?://{_REST}", re.IGNORECASE)
_CLOSING = {"(": ")", "<": ">", "[": "]"}
_SHORTEST_NUMBER = 6


class PublicDataset(Dataset, frozen=True):
    """It has no e-mail address, telephone number, local path, password or private repository."""


def for_the_public(dataset: Dataset, arc_id: str = "") -> PublicDataset:
    """The dataset without private data. In prose, `REMOVED` takes the place of a private part.

    A value that is private as a whole is left out.

    A link that contains `arc_id` is private too: it leads to the ARC's own repository.
    """
    known = {text for one in dataset.contacts for text in (one.email, one.telephone, one.fax)}
    ways_to_reach = sorted(
        (text for text in known if text and len(text) >= _SHORTEST_NUMBER), key=len, reverse=True
    )
    everything = msgspec.json.encode(bare := _without_private_fields(dataset)).decode()
    repeated = [text for text in ways_to_reach if text in everything]

    def cleaned(text: str, stand_in: str) -> str:
        result = _without_private_parts(text, stand_in) if _HINT.search(text) else text
        for way in repeated:
            result = result.replace(way, stand_in)
        if arc_id and arc_id in result:
            result = _LINK.sub(lambda link: stand_in if arc_id in link[0] else link[0], result)
        if result == text:
            return text
        is_broken_link = REMOVED in result and " " not in text
        return "" if is_broken_link or result == REMOVED else result.strip(" ,;:")

    return PublicDataset(*astuple(_mapped(bare, cleaned, REMOVED)))


def public_link(url: str | None) -> str | None:
    """The URL without any password, or None if it is private. For links outside a `Dataset`."""
    link = url and _without_private_parts(url, REMOVED)
    return link if link and is_url(link) and REMOVED not in link else None


def _without_private_fields(dataset: Dataset) -> Dataset:
    files = (
        one if is_url(one.content_url or "") else replace(one, content_url=None)
        for one in dataset.distribution
    )
    return replace(
        dataset,
        contacts=tuple(Contact(one.agent, one.parts) for one in public_contacts(dataset)),
        distribution=tuple(one for one in files if one != type(one)()),
        notes=(),
    )


def _without_private_parts(text: str, stand_in: str) -> str:
    def in_place_of(found: re.Match[str]) -> str:
        """Brackets go only where they enclose the private part and nothing else."""
        first, last = found[0][0], found[0][-1]
        if _CLOSING.get(first) == last:
            return stand_in
        is_left_open = first in _CLOSING and _CLOSING[first] not in found[0]
        return f"{first * is_left_open}{stand_in}{last * (last in _CLOSING.values())}"

    return _PRIVATE.sub(in_place_of, without_password(text))


def _mapped(value: Any, cleaned: Callable[[str, str], str], stand_in: str) -> Any:
    """The value with each text in it cleaned. A struct that loses a required field is left out."""
    if isinstance(value, str):
        return cleaned(value, stand_in) or None
    if isinstance(value, tuple):
        return tuple(filter(None, (_mapped(one, cleaned, stand_in) for one in value)))
    if not isinstance(value, Struct):
        return value
    if isinstance(value, GeoShape | GeoCoordinates) and box_of(value):
        return value  # Its numbers could pass for a telephone number.
    if isinstance(value, Person | Organization):
        if not any(map(str.isalpha, value.name)):
            return None
        stand_in = ""
    fields = {
        name: () if name == "details" else _mapped(held, cleaned, stand_in)
        for name in value.__struct_fields__
        if (held := getattr(value, name))
    }
    if isinstance(value, Dataset):
        return replace(value, **fields | {"identifier": fields.get("identifier") or REMOVED})
    required = value.__struct_fields__[: -len(value.__struct_defaults__) or None]
    if not any(fields.values()) or not all(fields.get(name) for name in required):
        return None
    return replace(value, **fields)
