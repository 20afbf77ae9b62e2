"""Finds an entity's ORCID iD, DOI or PubMed id, wherever the crate has put it."""

import re
from collections.abc import Callable, Iterator

from arcdock.convert.reading import Reader
from arcdock.crate.graph import id_of, literal, unwrapped
from arcdock.crate.payload import Node

type Parse = Callable[[str], str | None]

_PUBMED = re.compile("pubmed|pmid|OBI[_:]0001617", re.IGNORECASE)
_LIKE_ORCID = re.compile(r"isni", re.IGNORECASE)
# What a PropertyValue may say of its kind that the ISA cell's own name says too.
_KIND = re.compile(
    rf".*(?:doi|orcid|OBI[_:]0002110|{_PUBMED.pattern})[\w ./]{{0,8}}", re.IGNORECASE
)
_MAX_KIND = 100


def take_identifier(reader: Reader, entity: Node, parse: Parse, *more_keys: str) -> str:
    """The first that parses. Each place that gives the same one counts as read."""
    first = ""
    for owner, key, value, text in _candidates(reader, entity, more_keys):
        found = parse(text) or ""
        if found and found.casefold() == (first := first or found).casefold():
            if key == "@id":
                reader.take_id(owner)
            else:
                reader.take(owner, key, value)
            if owner is not entity:
                _take_wrapper(reader, entity, owner)
    return first


def _candidates(
    reader: Reader, entity: Node, more_keys: tuple[str, ...]
) -> Iterator[tuple[Node, str, object, str]]:
    for key in ("identifier", "@id", "sameAs", "url", *more_keys):
        for value in unwrapped(entity.get(key)):
            if type(value) is not dict:
                yield entity, key, value, literal(value).strip()
            elif len(target := reader.target(value)) == 1:
                yield entity, key, value, id_of(target)
            elif key == "identifier":
                kind = reader.peek(target, "name") + str(target.get("propertyID"))
                for field in ("value", "url", "@id"):
                    for inner in unwrapped(target.get(field)):
                        text = id_of(inner) if type(inner) is dict else literal(inner).strip()
                        if _LIKE_ORCID.search(kind) and "orcid" not in text:
                            continue
                        is_pubmed = text.isdigit() and _PUBMED.search(kind)
                        yield target, field, inner, f"PMID:{text}" if is_pubmed else text


def _take_wrapper(reader: Reader, entity: Node, wrapper: Node) -> None:
    reader.linked(entity, "identifier", lambda one: one is wrapper)
    for key in ("name", "propertyID"):
        reader.parsed(wrapper, key, _as_kind)


def _as_kind(text: str) -> str | None:
    return text if len(text) < _MAX_KIND and _KIND.fullmatch(text) else None
