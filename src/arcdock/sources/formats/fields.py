"""Turns a record's fields into schema.org without losing any.

Fields are nested dicts whose values are lists. A format takes out those that schema.org has a term
for, and what is left keeps its own name.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from arcdock.crate.graph import values_of
from arcdock.crate.nodes import Node
from arcdock.sources.records import SourceError

_LICENCE = re.compile(
    r"licen[cstz]|lizenz|creative ?commons|\bCC[ -]?(BY|0|zero)\b|opendatacommons|\bodbl\b"
    r"|public ?domain|\bdl-de\b|opensource\.org|(?-i:\b(?:MIT|[AL]?GPL|BSD)\b)",
    re.IGNORECASE,
)
_SIDES = ("southBoundLatitude", "westBoundLongitude", "northBoundLatitude", "eastBoundLongitude")
# As DataCite, DRIVER, DINI and CSW spell them, less case, punctuation and any prefix.
_NOT_DATA = re.compile(
    r"service|application|featurecatalog(ue)?|(journal)?article|journal|book(chapter|part)?"
    r"|conference(object|paper|proceeding)|dissertation|(bachelor|master|doctoral)?thesis"
    r"|preprint|workingpaper|(peer)?review"
)


def take(fields: Node, path: str) -> list[Any]:
    """Removes and gives the values at a path such as "citation/title"."""
    key, _, rest = path.partition("/")
    if not rest:
        return list(fields.pop(key, ()))
    inner = (value for value in fields.get(key, ()) if isinstance(value, dict))
    return [found for value in inner for found in take(value, rest)]


def take_nodes(fields: Node, path: str, text_as: str = "value") -> list[Node]:
    """A text counts as a node with that one field."""
    return [
        value if isinstance(value, dict) and "@value" not in value else {text_as: [value]}
        for value in take(fields, path)
    ]


def take_text(fields: Node, path: str) -> str:
    return next(iter(texts(take(fields, path))), "")


def texts(values: Any) -> list[str]:
    """A node stands for its value, its name and its address."""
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
    """Holds `values`, each path in `terms` under its term, and then the rest of `fields`."""
    renamed = [(term, take(fields, path)) for path, term in (terms or {}).items()]
    return joined([("@type", kind or []), *values.items(), *renamed, *fields.items()])


def joined(pairs: Iterable[tuple[str, Any]]) -> Node:
    node: Node = {}
    for key, value in pairs:
        node.setdefault(key, []).extend(value if isinstance(value, list) else [value])
    return node


def finished(dataset: Node) -> list[Node]:
    """What a format gives for a dataset."""
    if not (node := pruned(dataset)):
        raise SourceError("Its metadata is empty")
    return [node | {"@type": "Dataset"}]


def pruned(value: Any) -> Any:
    """As JSON-LD is written: nothing empty, no repeats, and no list of one."""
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
    return f"{start or '..'}/{end or '..'}" if start != end else start


def box(fields: Node, sides: tuple[str, ...] = _SIDES) -> Node:
    """Takes the fields for south, west, north and east, but only if all are there."""
    if not all(texts(fields.get(key)) for key in sides):
        return {}
    return thing("GeoShape", {}, box=" ".join(take_text(fields, k) for k in sides))


def is_licence(value: Any) -> bool:
    """Most formats have one field for licences and for all other conditions."""
    return any(map(_LICENCE.search, texts(value)))


def are_no_data(types: Iterable[str]) -> bool:
    """Whether a record says that it is a service or a publication, and never that it is data."""
    names = [re.sub(r".*[/:#]|[\W_]", "", name.lower()) for name in types]
    return any(map(_NOT_DATA.fullmatch, names)) and not any("data" in name for name in names)
