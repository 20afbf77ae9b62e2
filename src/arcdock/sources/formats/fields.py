"""Turns a record's fields into schema.org without losing any.

Fields are nested dicts whose values are lists. A format takes out those that schema.org has a term
for, and what is left keeps its own name.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from arcdock.crate.graph import values_of
from arcdock.crate.nodes import Node
from arcdock.dataset.coordinates import coordinates_in, decimal_degrees
from arcdock.dataset.dates import period as period_in
from arcdock.dataset.identifiers import DOI_RESOLVER, doi_cited_in, doi_in
from arcdock.dataset.kinds import is_other_work
from arcdock.dataset.licences import grants_licence
from arcdock.dataset.own_doi import names_another_work
from arcdock.dataset.text import without_markup, words_of
from arcdock.sources.records import SourceError

SIDES = ("southBoundLatitude", "westBoundLongitude", "northBoundLatitude", "eastBoundLongitude")
_YEAR = re.compile(r"(?<![\d.])(?:1[5-9]|2[01])\d\d")
_ERA = re.compile(
    r"\b(?:centur(?:y|ies)|jahrhundert|BCE?|BP|[nv]\. ?Chr|(?:stone|bronze|iron|middle) ages?"
    r"|\w+(?:[oi]cene|ozän|lithi(?:c|[ck]um)|zoic))\b",
    re.IGNORECASE,
)
# A link whose name has no other words than these, or those of the title, is to the dataset itself.
_WORDS_OF_OWN_LINK = words_of(
    "doi digital object identifier persistent of for to this the dataset data set product resource"
    " series collection record landing page link access download citation https org"
    " des dieses zum datensatz datensatzes daten du de jeu données"
)


def take(fields: Node, path: str) -> list[Any]:
    """Removes and gives the values at a path such as "citation/title"."""
    key, _, rest = path.partition("/")
    if not rest:
        return list(fields.pop(key, ()))
    inner = (value for value in fields.get(key, ()) if isinstance(value, dict))
    return [found for value in inner for found in take(value, rest)]


def take_nodes(fields: Node, path: str, text_as: str = "value") -> list[Node]:
    """Like `take`, but a plain text becomes a node with the one field `text_as`."""
    return [
        value if isinstance(value, dict) and "@value" not in value else {text_as: [value]}
        for value in take(fields, path)
    ]


def take_text(fields: Node, path: str) -> str:
    return next(iter(texts(take(fields, path))), "")


def texts(values: Any) -> list[str]:
    """The texts among the values. A node gives its value, name, URL and id."""
    found = []
    for value in values_of(values):
        if isinstance(value, str):
            found.append(value)
        else:
            found += texts([value.get(key) for key in ("value", "name", "url", "@id")])
    return found


def thing(
    kind: str | None, fields: Node, terms: Mapping[str, str] | None = None, /, **values: Any
) -> Node:
    """Builds a node of type `kind` from `values`, then `terms`, then the rest of `fields`.

    `terms` maps paths in `fields` to the schema.org terms that they are renamed to.
    """
    renamed = [(term, take(fields, path)) for path, term in (terms or {}).items()]
    return joined([("@type", kind or []), *values.items(), *renamed, *fields.items()])


def joined(pairs: Iterable[tuple[str, Any]]) -> Node:
    node: Node = {}
    for key, value in pairs:
        node.setdefault(key, []).extend(value if isinstance(value, list) else [value])
    return node


def finished(dataset: Node) -> list[Node]:
    """The dataset as a format gives it: pruned, and in a list. An empty one is an error."""
    if not (node := pruned(dataset)):
        raise SourceError("Its metadata is empty")
    return [node | {"@type": "Dataset"}]


def pruned(value: Any) -> Any:
    """The value without empty parts and repeats, and with each list of one unwrapped."""
    if isinstance(value, dict):
        node = {key: kept for key, item in value.items() if (kept := pruned(item))}
        if isinstance(node.get("keywords"), str):  # Alone, it would be split at its commas.
            node["keywords"] = [node["keywords"]]
        return node if node.keys() - {"@type"} else None
    if isinstance(value, list):
        items = list({repr(kept): kept for item in value if (kept := pruned(item))}.values())
        return items[0] if len(items) == 1 else items
    return value


def period(start: str, end: str) -> str:
    """A period as "start/end". The ends stay as written, since `arcdock.dataset` parses them."""
    return f"{start or '..'}/{end or '..'}" if start != end else start


def box(fields: Node, sides: tuple[str, ...] = SIDES) -> Node:
    """Takes the fields for south, west, north and east, but only if all are there."""
    if not all(texts(fields.get(key)) for key in sides):
        return {}
    return thing("GeoShape", {}, box=" ".join(decimal_degrees(take_text(fields, k)) for k in sides))


def coverage(values: Any) -> Iterator[tuple[str, str]]:
    """Dublin Core has one field for places and periods. Gives each text with its property."""
    for text in texts(values):
        parts = [part.strip() for part in re.split("[,;]", text)]
        periods = dict.fromkeys([text] if _is_period(text) else filter(_is_period, parts))
        yield from (("temporalCoverage", one) for one in periods)
        if coordinates_in(text):
            yield "spatialCoverage", text
        elif not periods:
            yield "temporalCoverage" if _ERA.search(text) else "spatialCoverage", text
        elif text not in periods:
            yield "spatialCoverage", ", ".join(part for part in parts if part not in periods)


def _is_period(text: str) -> bool:
    return bool(_YEAR.search(text) and period_in(text))


def identifiers(values: list[Any], titles: list[str]) -> Iterator[tuple[str, Any]]:
    """Dublin Core's identifier may be a line of a bibliography. Gives each with its property."""
    for value in values:
        text = without_markup(next(iter(texts(value)), ""))
        if len(text.split()) < 5 or not _YEAR.search(text):
            yield "identifier", value
            continue
        yield "bibliographicCitation", value
        # The line may as well cite the paper that the data belong to.
        if any(words_of(title) <= words_of(text) for title in titles[:1]):
            yield "sameAs", [DOI_RESOLVER + doi] if (doi := doi_cited_in(text)) else []


def is_own_doi(address: str, link: Node, titles: list[str]) -> bool:
    """Whether a link with a name, description and protocol says that its DOI is the dataset's."""
    if not doi_in(address):
        return False
    title = words_of(" ".join(titles))
    name, description = (" ".join(texts(link.get(key))) for key in ("name", "description"))
    said = words_of(f"{name} {description}")
    if names_another_work(f"{name} {description}") and said - title:
        return False
    label = words_of(name or description)
    is_minted = "doi" in words_of(" ".join(texts(link.get("protocol"))))
    return bool(label or is_minted) and label <= _WORDS_OF_OWN_LINK | title | words_of(address)


def is_licence(value: Any) -> bool:
    """Whether a rights statement grants a licence. Most formats mix them with other conditions."""
    return grants_licence(texts(value))


def are_no_data(types: Any) -> bool:
    return is_other_work(texts(types))
