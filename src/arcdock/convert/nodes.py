"""The linked nodes that arctrl's mapping reads.

They answer the calls of its `LDNode`, but terms and references are resolved beforehand, so that a
look-up is one dictionary access.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from arcdock.crate.terms import term_of

type Filter = Callable[[Any, Any], bool] | None

# Asked only for the IRIs in arctrl's source, so the cache is bounded.
_term = cache(term_of)


class LinkedNode:
    __slots__ = ("AdditionalType", "Id", "SchemaType", "mapped", "properties")

    def __init__(
        self,
        types: list[str],
        properties: dict[str, Any],
        additional_types: list[str] | None = None,
        id: str = "",
    ) -> None:
        self.Id = id
        self.SchemaType = types
        self.AdditionalType = additional_types or []
        # By term: a value, a list of values, or None.
        self.properties = properties
        # What arctrl has made of this node, by the function that made it.
        self.mapped: dict[object, Any] = {}

    def HasType(self, iri: str, context: None = None) -> bool:
        return _term(iri) in self.SchemaType

    def HasProperty(self, iri: str, context: None = None) -> bool:
        return self.TryGetPropertyAsSingleton(iri) is not None

    def GetPropertyNames(self, context: None = None) -> list[str]:
        return ["http://schema.org/" + term for term in self.properties]

    def TryGetPropertyAsSingleton(self, iri: str, context: None = None) -> Any:
        value = self.properties.get(_term(iri))
        if type(value) is list:
            return value[0] if value else None
        return value

    def TryGetPropertyAsSingleNode(self, iri: str, graph: Any = None, context: None = None) -> Any:
        value = self.TryGetPropertyAsSingleton(iri)
        return value if type(value) is LinkedNode else None

    def GetPropertyValues(self, iri: str, filter: Filter = None, context: None = None) -> list[Any]:
        values = self.properties.get(_term(iri))
        if not values:
            return []
        return [value for value in values if filter is None or filter(value, None)]

    def GetPropertyNodes(
        self, iri: str, filter: Filter = None, graph: Any = None, context: None = None
    ) -> list[Any]:
        return self.GetPropertyValues(iri, filter)
