"""Takes values out of a crate for the ISA cells, and marks each one that it hands over."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from arcdock.convert.adjustments import Adjustments
from arcdock.convert.names import digest
from arcdock.crate.graph import Graph, canonical, id_of, is_local, literal, unwrapped
from arcdock.crate.payload import Node, RoCratePayload
from arcdock.crate.stamps import without_made_up_dates

_KNOWN_CONTEXT = re.compile(r"https?://w3id\.org/ro/crate/1\.[0-3](-DRAFT)?/context(\.jsonld)?/?")
_IRI = re.compile(r"(?:https?|ftps?|sftp|s3|urn|doi|hdl|ark|info|mailto):\S", re.IGNORECASE)


def label_of(entity: Node) -> str:
    """What a message calls an entity."""
    names = (name for name in unwrapped(entity.get("name")) if type(name) is str)
    return id_of(entity) or next(names, "an entity without an id")


def is_iri(id: str) -> bool:
    """Whether an id means something outside the crate."""
    return ":" in id and _IRI.match(id) is not None


def iri_of(entity: Node) -> str:
    return key if is_iri(key := id_of(entity)) else ""


def in_order(key: str, values: list[Any]) -> list[Any]:
    """A property's values. Those of hasPart are sorted: their order must not change the ARC."""
    if key != "hasPart":
        return values
    return sorted(
        values, key=lambda one: (type(one) is dict and id_of(one).encode()) or canonical(one)
    )


class Reader:
    """Reads a crate, and records which values were taken for a cell.

    The values not taken end up in a comment, or else are reported as adjustments.
    """

    def __init__(self, crate: RoCratePayload, adjustments: Adjustments) -> None:
        self.adjustments = adjustments
        self._check_context(crate.context)
        self._types: dict[Any, frozenset[str]] = {}
        self.graph = Graph(without_made_up_dates(crate), context=crate.context)
        for entity in self.graph.anonymous:
            if "additionalType" in entity and "dataset" in self.types(entity):
                entity["@id"] = "#dataset-" + digest(canonical(entity).decode(), 8)
                self.graph.by_id[entity["@id"]] = entity
        self.entities = dict(sorted(self.graph.by_id.items()))
        # By id() of an entity: the entities that were read through it, each with the linking key.
        self.followed: defaultdict[int, dict[int, tuple[str, Node]]] = defaultdict(dict)
        self.used_ids: set[str] = set()
        self.take = self.graph.mark_read

    def types(self, entity: Node, key: str = "@type") -> frozenset[str]:
        """The entity's types, in lower case because crates are not careful about case."""
        is_plain = type(declared := entity.get(key)) is str
        if not is_plain or (names := self._types.get(declared)) is None:
            names = frozenset([name.lower() for name in self.graph.types(entity, key)])
            if is_plain:
                self._types[declared] = names
        return names

    def take_types(self, entity: Node, *known: str) -> set[str]:
        """The entity's additional types. Those in `known` are marked as read."""
        kinds: set[str] = set()
        for value in unwrapped(entity["additionalType"]) if "additionalType" in entity else ():
            kinds |= (found := self.types({"@type": value}))
            if found.intersection(known):
                self.take(entity, "additionalType", value)
        return kinds

    def peek(self, entity: Node, *keys: str) -> str:
        """The first plain text that is not blank, without marking it as read."""
        for key in keys:
            for value in unwrapped(entity[key]) if key in entity else ():
                if type(value) is not dict and (text := literal(value).strip()):
                    return text
        return ""

    def text(self, entity: Node, *keys: str) -> str:
        """The first value that is not blank. An entity stands for its value, name or id."""
        for key in keys:
            if type(held := entity.get(key)) is str:
                if held.strip():
                    self.take(entity, key)
                    return held
            elif held is not None:
                for value in unwrapped(held):
                    if (text := self._as_text(entity, key, value)).strip():
                        self.take(entity, key, value)
                        return text
        return ""

    def parsed(self, entity: Node, key: str, parse: Callable[[str], str | None]) -> str:
        """The first text or link that parses. Other spellings of the same count as read too."""
        first = ""
        for value in unwrapped(entity[key]) if key in entity else ():
            found = parse(id_of(value) if type(value) is dict else literal(value).strip())
            if found and found == (first := first or found):
                self._follow(entity, key, value, self.target(value) if type(value) is dict else {})
                self.used_ids.add(id_of(value) if type(value) is dict else "")
        return first

    def take_id(self, entity: Node) -> str:
        self.used_ids.add(iri := iri_of(entity))
        return iri

    def target(self, reference: Node) -> Node:
        """The entity that a reference names, or the reference itself if the crate has none."""
        key = reference.get("@id")
        if type(key) is str and (known := self.entities.get(key)):
            return known
        found = self.graph.find(reference) or reference
        # Datasets with no id that are alike were given one id, and are one dataset.
        return self.entities.get(id_of(found), found)

    def linked(
        self,
        entity: Node,
        key: str,
        where: Callable[[Node], Any] | None = None,
        *,
        limit: int | None = None,
        keep_lost: bool = False,
    ) -> list[Node]:
        """The entities in a property. Plain text counts as an entity of that name."""
        found: list[Node] = []
        if key not in entity:
            return found
        values, taken = in_order(key, unwrapped(entity[key])), []
        for value in values:
            if type(value) is dict:
                target = self.target(value)
                if target is value and not keep_lost and self.is_lost(value):
                    continue
            elif (text := literal(value)).strip():
                target = {"name": text}
            else:
                continue
            if len(found) != limit and (where is None or where(target)):
                self.followed[id(entity)].setdefault(id(target), (key, target))
                found.append(target)
                taken.append(value)
        # None marks the whole property as read, which is cheaper than marking each value.
        for value in [None] if len(taken) == len(values) else taken:
            self.take(entity, key, value)
        return found

    def first_linked(
        self, entity: Node, key: str, where: Callable[[Node], Any] | None = None
    ) -> Node | None:
        return next(iter(self.linked(entity, key, where, limit=1)), None)

    def is_lost(self, reference: Node) -> bool:
        """Whether the reference is broken: its id is local to the crate, but no entity has it."""
        key = id_of(reference)
        return is_local(key) and key not in self.entities

    def report_lost(self, entity: Node, key: str, reference: Node) -> None:
        self.adjustments.add(
            "The {} of {} refers to {}, which is not in the crate.",
            key,
            label_of(entity),
            id_of(reference),
        )

    def _follow(self, entity: Node, key: str, value: Any, target: Node) -> None:
        self.take(entity, key, value)
        # This also keeps the target alive, so that no other object takes over its identity.
        self.followed[id(entity)].setdefault(id(target), (key, target))

    def _as_text(self, entity: Node, key: str, value: Any) -> str:
        if type(value) is not dict:
            return literal(value)
        target = self.target(value)
        for field in ("value", "name", "text"):
            for inner in unwrapped(target.get(field)):
                if type(inner) is not dict and literal(inner).strip():
                    self.take(target, field, inner)
                    self._follow(entity, key, value, target)
                    return literal(inner)
        if iri := self.take_id(target):
            self._follow(entity, key, value, target)
        return iri

    def _check_context(self, contexts: Any) -> None:
        for context in unwrapped(contexts):
            if type(context) not in (dict, str):
                raise ValueError(
                    f"Its @context holds {context}, which is neither a URL nor an object."
                )
            if type(context) is str and not _KNOWN_CONTEXT.fullmatch(context):
                self.adjustments.add(
                    "The context {} is unknown; terms were read as RO-Crate defines them.", context
                )
