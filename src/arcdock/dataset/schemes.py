"""A dataset's identifiers, each with the scheme that says what kind it is."""

import re
from typing import NamedTuple

from arcdock.dataset.identifiers import doi_in, is_url
from arcdock.dataset.model import Dataset
from arcdock.dataset.properties import Properties

DOI, URL = "DOI", "URL"

# A scheme is a URL or at most three words, so that a citation with a colon has none.
_WITH_SCHEME = re.compile(r"(\S+|[\w-]+(?: [\w-]+){1,2}): (\S.*)", re.DOTALL)


class Identifier(NamedTuple):
    value: str
    # `DOI`, `URL`, or what the source gave as the `propertyID`. None if nothing tells.
    scheme: str | None


def identifiers_of(dataset: Dataset) -> list[Identifier]:
    """The dataset's distinct identifiers: the DOI, the ARC's own identifier, then the others."""
    texts = filter(None, (dataset.doi, dataset.identifier, *dataset.other_identifiers))
    found: dict[str, Identifier] = {}
    for one in map(identifier_in, texts):
        key = one.value.lower() if one.scheme == DOI else one.value
        if key not in found or found[key].scheme is None:
            found[key] = one
    return list(found.values())


def identifier_in(text: str) -> Identifier:
    found = _WITH_SCHEME.fullmatch(text)
    scheme, value = found.groups() if found else (None, text)
    if doi := doi_in(value):
        return Identifier(doi, DOI)
    return Identifier(value, scheme or (URL if is_url(value) else None))


def further_identifiers(dataset: Properties, *keys: str) -> list[str]:
    """Takes the remaining identifiers, as "scheme: value" where a PropertyValue has a scheme."""
    return dataset.take_described("identifier", with_scheme) + dataset.take_texts(*keys)


def take_one_identifier(node: Properties) -> str | None:
    typed = node.take_described("identifier", with_scheme, most=1)
    return typed[0] if typed else node.take_text("identifier")


def with_scheme(node: Properties) -> str | None:
    if not (value := node.take_text("value")):
        return None
    scheme = node.take_text("propertyID", "name")
    return f"{scheme}: {value}" if scheme else value
