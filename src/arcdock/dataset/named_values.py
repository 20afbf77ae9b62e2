"""Reads schema.org's PropertyValue: a name with a value or a range, and a unit or a term."""

from collections.abc import Iterable

from msgspec.structs import replace

from arcdock.dataset.keywords import term_in
from arcdock.dataset.model import DefinedTerm, PropertyValue
from arcdock.dataset.properties import Properties

_AMOUNT = ("value", "minValue", "maxValue")


def by_name[T](things: Iterable[T]) -> tuple[T, ...]:
    """Sorts structs by their fields, ignoring case. The name is the first field."""
    return tuple(sorted(things, key=lambda one: ((text := repr(one)).casefold(), text)))


def named_values(owner: Properties, key: str) -> tuple[PropertyValue, ...]:
    return by_name(owner.take_each(key, lambda value: _named_value(owner.of(value))))


def _named_value(node: Properties) -> list[PropertyValue]:
    code = node.take_text("propertyID")
    if not (name := node.take_text("name") or code):
        return []
    terms = node.take_described("valueReference", term_in, most=1)
    amount, inner = node, node.peek("value")
    if len(inner) == 1 and isinstance(inner[0], dict):
        if not inner[0].keys().isdisjoint(_AMOUNT):  # A QuantitativeValue.
            amount = node.of(node.take("value")[0])
        elif not terms:
            terms = node.take_described("value", term_in)
    texts = amount.take_texts("value") or [one.name for one in terms if one.name != one.url]
    low, high, unit, unit_code = (
        amount.take_text(key) or node.take_text(key)
        for key in ("minValue", "maxValue", "unitText", "unitCode")
    )
    return [
        PropertyValue(
            name,
            property_id=code,
            description=node.take_text("description"),
            value=tuple(texts) if len(texts) > 1 else next(iter(texts), None),
            min_value=low,
            max_value=high,
            unit_text=unit,
            unit_code=unit_code,
            value_reference=next((_as_value(term, texts) for term in terms), None),
            details=node.rest() + (amount.rest() if amount is not node else ()),
        )
    ]


def _as_value(term: DefinedTerm, texts: list[str]) -> DefinedTerm:
    """A term that has only an IRI or a code is named by the value that refers to it."""
    is_nameless = len(texts) == 1 and term.name in (term.url, term.term_code)
    return replace(term, name=texts[0]) if is_nameless else term
