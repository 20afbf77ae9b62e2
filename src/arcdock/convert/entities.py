"""A crate's entities by id, in one spelling, whatever the order and form they came in."""

import re
from collections import defaultdict
from typing import Any

import msgspec

from arcdock.convert.adjustments import Adjustments
from arcdock.convert.names import digest
from arcdock.crate.payload import Node, RoCratePayload
from arcdock.crate.stamps import without_made_up_dates

_KNOWN_CONTEXT = re.compile(r"https?://w3id\.org/ro/crate/1\.[0-3](-DRAFT)?/context(\.jsonld)?/?")
_VOCABULARY = re.compile(
    r"(?:https?://(?:schema\.org/|w3id\.org/ro/terms/arc#"
    r"|bioschemas\.org/(?:properties/|terms/|ComputationalWorkflow#)?)|schema:)(\w+)"
)
# The order in which arctrl writes the properties of people, organisations and addresses.
_KEY_ORDER = (
    *("@id", "@type", "additionalType", "givenName", "name", "affiliation", "email", "familyName"),
    *("identifier", "jobTitle", "additionalName", "address", "disambiguatingDescription"),
    *("faxNumber", "telephone", "addressCountry", "postalCode", "streetAddress"),
)
_KEY_RANK = {key: rank for rank, key in enumerate(_KEY_ORDER)}
_encode = msgspec.json.Encoder(decimal_format="number").encode


def term_of(iri: str) -> str:
    """RO-Crate's short name for a property or type."""
    found = _VOCABULARY.fullmatch(iri)
    term = found[1] if found else iri
    return "File" if term == "MediaObject" else term


def values_of(value: Any) -> list[Any]:
    """What a property holds, without nulls and without JSON-LD's wrappers."""
    if type(value) is str:
        return [value]
    if type(value) is list:
        return [single for item in value for single in values_of(item)]
    if type(value) is dict:
        for wrapper in ("@value", "@list", "@set"):
            if wrapper in value:
                return values_of(value[wrapper])
    return [] if value is None else [value]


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


def id_of(entity: Node) -> str:
    found = entity.get("@id")
    return found if type(found) is str else ""


class Entities:
    def __init__(self, crate: RoCratePayload, adjustments: Adjustments) -> None:
        self._adjustments = adjustments
        self._definitions: dict[str, str] = {}
        for context in values_of(crate.context):
            self._read_context(context)
        self._terms: dict[str, str] = {}
        self._plain_terms: set[str] = set()
        self._described: defaultdict[str, list[Node]] = defaultdict(list)
        for node in without_made_up_dates(crate):
            self._index(node)
        self._described.pop("", None)
        self.by_id = {key: self._merged(self._described[key]) for key in sorted(self._described)}

    def resolve(self, value: Node) -> Node | None:
        """The entity that a reference or an inline object stands for."""
        entity = self._respelled(value)
        return self.by_id.get(key) if (key := id_of(entity)) else entity

    def types_of(self, entity: Node, key: str = "@type") -> list[str]:
        declared = entity.get(key)
        if type(declared) is str:
            return [self._term(declared)]
        names = (id_of(item) if type(item) is dict else item for item in values_of(declared))
        return [self._term(name) for name in names if type(name) is str]

    def _read_context(self, context: Any) -> None:
        if type(context) is dict:
            for term, definition in context.items():
                iri = id_of(definition) if type(definition) is dict else definition
                if type(iri) is str:
                    self._definitions[term] = iri
        elif type(context) is not str:
            raise ValueError(f"Its @context holds {context}, which is neither a URL nor an object.")
        elif not _KNOWN_CONTEXT.fullmatch(context):
            self._adjustments.add(
                "The context {} is unknown; terms were read as RO-Crate defines them.", context
            )

    def _term(self, name: str) -> str:
        if (term := self._terms.get(name)) is None:
            iri = self._definitions.get(name, name)
            prefix, colon, rest = iri.partition(":")
            if colon and prefix in self._definitions and not rest.startswith("//"):
                iri = self._definitions[prefix] + rest
            known = iri in ("@id", "@type") or _VOCABULARY.fullmatch(iri)
            term = self._terms[name] = term_of(iri if known else name)
            if term == name:
                self._plain_terms.add(name)
        return term

    def _respelled(self, node: Node) -> Node:
        if self._plain_terms.issuperset(node):
            return node
        spelled: Node = {}
        for key in sorted(node):
            term = self._term(key)
            spelled[term] = [spelled[term], node[key]] if term in spelled else node[key]
        return spelled

    def _index(self, node: Node) -> None:
        entity = self._respelled(node)
        if not id_of(entity) and "Dataset" in self.types_of(entity):
            entity = entity | {"@id": "#dataset-" + digest(as_json(entity), 8)}
        self._described[id_of(entity)].append(entity)
        self._index_inline(entity.values())

    def _index_inline(self, values: Any) -> None:
        for value in values:
            if type(value) is list:
                self._index_inline(value)
            elif type(value) is dict and (len(value) > 1 or "@id" not in value):
                self._index(value)

    def _merged(self, descriptions: list[Node]) -> Node:
        """JSON-LD joins all that is said about one id. The fullest description comes first."""
        if len(descriptions) == 1:
            return descriptions[0]
        merged: defaultdict[str, list[Any]] = defaultdict(list)
        seen: defaultdict[str, set[str]] = defaultdict(set)
        for description in sorted(descriptions, key=lambda one: (-len(one), as_json(one))):
            for key, value in description.items():
                # Repeats within one list stay: they pair a process's inputs with its outputs.
                items = [(as_json(item), item) for item in values_of(value)]
                merged[key] += [item for text, item in items if text not in seen[key]]
                seen[key].update(text for text, _ in items)
        return {key: items[0] if len(items) == 1 else items for key, items in merged.items()}
