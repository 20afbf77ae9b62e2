"""The time that a dataset's data is from: as text, with a start and an end, or in OWL Time."""

import re

from arcdock.dataset.dates import between, is_open, period
from arcdock.dataset.properties import Properties

# The names of properties, after any prefix or namespace.
_START = re.compile(r"(?:.*[:/#])?(?:start(?:Date|Time)?|hasBeginning)")
_END = re.compile(r"(?:.*[:/#])?(?:end(?:Date|Time)?|hasEnd)")
_INSTANT = re.compile(r"(?:.*[:/#])?(?:inXSD\w+|value)")


def periods_of(dataset: Properties) -> tuple[str, ...]:
    """The periods in ISO 8601. One that is given in words, such as "Holocene", stays as it is."""
    periods, given = set(), []
    for value in dataset.take("temporalCoverage", "temporal"):
        text, node = dataset.as_text(value), dataset.of(value)
        start, end = _take_end(node, _START), _take_end(node, _END)
        if span := between(start, end) or period(_take_instant(node)):
            given += [text] if node.rest() else []
        elif not all(map(is_open, text.split("/"))):
            span = period(text) or text
            given += [text] if span != text else []
        if span:
            periods.add(span)
            _check_order(dataset, span)
    dataset.keep("Temporal coverage, as given", *sorted(given))
    return tuple(sorted(periods))


def _take_end(node: Properties, name: re.Pattern[str]) -> str:
    for value in node.take(*filter(name.fullmatch, node.node)):
        if text := value if isinstance(value, str) else _take_instant(node.of(value)):
            return text
    return ""


def _take_instant(node: Properties) -> str:
    return node.take_text(*filter(_INSTANT.fullmatch, node.node)) or ""


def _check_order(dataset: Properties, span: str) -> None:
    start, _, end = (one.partition("T")[0] for one in span.partition("/"))
    if start[:4].isdecimal() and end[:4].isdecimal() and start[: len(end)] > end:
        dataset.reading.notes.add(f"The period {span} is kept, but it ends before it starts.")
