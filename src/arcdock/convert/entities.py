"""A crate's entities by id, and the JSON in which arctrl shows one."""

import re
from typing import Any

import msgspec

from arcdock.convert.adjustments import Adjustments
from arcdock.convert.names import digest
from arcdock.crate.graph import Graph, unwrapped
from arcdock.crate.payload import RoCratePayload
from arcdock.crate.stamps import without_made_up_dates

_KNOWN_CONTEXT = re.compile(r"https?://w3id\.org/ro/crate/1\.[0-3](-DRAFT)?/context(\.jsonld)?/?")
# The order in which arctrl writes the properties of people, organisations and addresses.
_KEY_ORDER = (
    *("@id", "@type", "additionalType", "givenName", "name", "affiliation", "email", "familyName"),
    *("identifier", "jobTitle", "additionalName", "address", "disambiguatingDescription"),
    *("faxNumber", "telephone", "addressCountry", "postalCode", "streetAddress"),
)
_KEY_RANK = {key: rank for rank, key in enumerate(_KEY_ORDER)}
_encode = msgspec.json.Encoder(decimal_format="number").encode


def graph_of(crate: RoCratePayload, adjustments: Adjustments) -> Graph:
    for context in unwrapped(crate.context):
        if type(context) not in (dict, str):
            raise ValueError(f"Its @context holds {context}, which is neither a URL nor an object.")
        if type(context) is str and not _KNOWN_CONTEXT.fullmatch(context):
            adjustments.add(
                "The context {} is unknown; terms were read as RO-Crate defines them.", context
            )
    graph = Graph(without_made_up_dates(crate), context=crate.context)
    for entity in graph.anonymous:
        if "Dataset" in graph.types(entity):
            key = "#dataset-" + digest(as_json(entity), 8)
            graph.by_id[key] = entity | {"@id": key}
    graph.by_id = dict(sorted(graph.by_id.items()))
    return graph


def as_json(value: Any) -> str:
    """One text for all values with the same content."""
    return _encode(_ordered(value)).decode()


def _ordered(value: Any) -> Any:
    if type(value) is list:
        return [_ordered(item) for item in value]
    if type(value) is not dict:
        return value
    keys = sorted(value, key=lambda key: (_KEY_RANK.get(key, len(_KEY_RANK)), key))
    copy = {key: _ordered(value[key]) for key in keys}
    if type(copy.get("hasPart")) is list:
        copy["hasPart"].sort(key=_encode)
    return copy
