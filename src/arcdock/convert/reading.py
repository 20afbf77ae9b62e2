"""Reads properties in any form that JSON-LD allows, and reports what does not fit."""

from typing import Any

from arcdock.convert.adjustments import Adjustments
from arcdock.convert.entities import as_json
from arcdock.crate.graph import Graph, id_of, unwrapped
from arcdock.crate.payload import Node

_LINKS = frozenset({"propertyID", "sameAs", "termCode", "unitCode", "url", "valueReference"})


def label_of(entity: Node) -> str:
    """What a message calls an entity."""
    return id_of(entity) or as_json(entity)


class Reader:
    def __init__(self, graph: Graph, adjustments: Adjustments) -> None:
        self.graph = graph
        self.adjustments = adjustments

    def text(self, entity: Node, key: str) -> str | None:
        value = entity.get(key)
        if value is None or type(value) is str:
            return value
        texts = self.texts(entity, key)
        if len(texts) > 1:
            self.adjustments.add(
                "The {} of {} has several values; the workbooks hold the first.",
                key,
                label_of(entity),
            )
        return texts[0] if texts else None

    def texts(self, entity: Node, key: str) -> list[str]:
        held = entity.get(key)
        values = unwrapped(held)
        if values and type(held) is not str and values != held:
            self._note_text_form(entity, key)
        return [v if type(v) is str else self._as_text(entity, key, v) for v in values]

    def fields(self, entity: Node, *keys: str) -> dict[str, Any]:
        return {key: self.text(entity, key) for key in keys if key in entity}

    def name(self, entity: Node, key: str = "name", *fallbacks: str) -> str:
        """A text that arctrl cannot do without."""
        if (name := self.text(entity, key)) is not None:
            return name
        name = next(filter(None, (self.text(entity, other) for other in fallbacks)), id_of(entity))
        self.adjustments.add("{} has no {}; {} stands in for it.", label_of(entity), key, name)
        return name

    def linked(self, entity: Node, key: str, *, keep_lost: bool = False) -> list[Node]:
        """The entities in a property. Plain text counts as an entity of that name."""
        found = []
        for value in unwrapped(entity.get(key)):
            if type(value) is not dict:
                self.adjustments.add(
                    "The {} of {} is text, not an entity; it was taken as a name.",
                    key,
                    label_of(entity),
                )
                found.append({"name": value if type(value) is str else as_json(value)})
            elif (target := self.graph.find(value)) is not None:
                found.append(target)
            else:
                self.adjustments.add(
                    "The {} of {} refers to {}, which is not in the crate"
                    + ("; its id stands in for it." if keep_lost else "; it was left out."),
                    key,
                    label_of(entity),
                    id_of(value),
                )
                if keep_lost:
                    found.append({"@id": id_of(value), "name": id_of(value)})
        return found

    def first_linked(self, entity: Node, key: str) -> Node | None:
        if key not in entity:
            return None
        found = self.linked(entity, key)
        for other in found[1:]:
            self.leave_out(entity, key, other)
        return found[0] if found else None

    def leave_out(self, entity: Node, key: str, target: Node) -> None:
        self.adjustments.add(
            "The workbooks have no place for {} in the {} of {}.",
            label_of(target),
            key,
            label_of(entity),
        )

    def expect_type(self, entity: Node, expected: str) -> None:
        if "@type" in entity and expected not in self.graph.types(entity):
            self.adjustments.add("{} was read as a {}.", label_of(entity), expected)

    def _as_text(self, entity: Node, key: str, value: Any) -> str:
        self._note_text_form(entity, key)
        if type(value) is not dict:
            return as_json(value)
        if key in _LINKS and id_of(value):
            return id_of(value)
        target = self.graph.find(value) or value
        for field in ("value", "name", "text", "@id"):
            for candidate in unwrapped(target.get(field))[:1]:
                if type(candidate) is not dict:
                    return str(candidate)
        return as_json(target)

    def _note_text_form(self, entity: Node, key: str) -> None:
        self.adjustments.add("The {} of {} was turned into plain text.", key, label_of(entity))
