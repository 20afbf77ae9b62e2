"""A fast stand-in for arctrl's `LDNode`, the JSON-LD node from which it makes CWL.

Terms and references are resolved beforehand, so that a look-up is one dictionary access.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from arcdock.crate.terms import term_of

type Filter = Callable[[Any, Any], bool] | None

# Asked only for the IRIs in arctrl's source, so the cache is bounded.
_term = cache(term_of)


class LinkedNode:
    __slots__ = ("AdditionalType", "Id", "SchemaType", "properties")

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

    def HasType(self, iri: str, context: None = None) -> bool:
        return _term(iri) in self.SchemaType

    def HasProperty(self, iri: str, context: None = None) -> bool:
        return self.TryGetPropertyAsSingleton(iri) is not None

    def TryGetPropertyAsSingleton(self, iri: str, context: None = None) -> Any:
        value = self.properties.get(_term(iri))
        if type(value) is list:
            return value[0] if value else None
        return value

    def GetPropertyValues(self, iri: str, filter: Filter = None, context: None = None) -> list[Any]:
        values = self.properties.get(_term(iri))
        if not values:
            return []
        return [value for value in values if filter is None or filter(value, None)]

    def GetPropertyNodes(
        self, iri: str, filter: Filter = None, graph: Any = None, context: None = None
    ) -> list[Any]:
        return self.GetPropertyValues(iri, filter)
