"""An ARC's dataset, as `arcs show` prints it."""

import textwrap
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from arcdock.cli.render.output import when
from arcdock.kernel.words import shortened

if TYPE_CHECKING:
    from arcdock.v1.arc_pb2 import Arc
    from arcdock.v1.dataset_pb2 import Credit, Place

_WIDTH = 84
_PARTS = {"creator": "Creators", "contributor": "Contributors", "maintainer": "Contacts"}


def dataset_fields(arc: "Arc") -> Iterator[tuple[str, str]]:
    dataset = arc.dataset
    if dataset.error or not arc.HasField("dataset"):
        if arc.metadata.status != "ERASED":
            yield "Dataset", dataset.error or "Its crate is still being read."
        return
    yield from _lines("Description", _wrapped(dataset.description))
    for part, label in _PARTS.items():
        people = (one for one in dataset.people if (one.parts or ["contributor"])[0] == part)
        yield from _lines(label, map(_person, people))
    yield from _lines("Subjects", dataset.subjects)
    yield from _lines("Keywords", _wrapped("; ".join(dataset.keywords)))
    yield from _lines("Licence", (_with(one.name, one.url) for one in dataset.licenses))
    yield from _lines("Place", (line for place in dataset.places for line in _place(place)))
    yield from _lines("Period", dataset.periods)
    yield "Published", ", ".join(filter(None, (dataset.date_published, *dataset.publishers)))
    yield "DOI", dataset.doi
    yield "Landing page", dataset.url
    yield from _lines("Catalog", dataset.catalogs)
    same = [_with(one.identifier, one.rdi) for one in arc.same_as]
    if not arc.HasField("same_as_count"):
        same.append("Not known until the index has caught up.")
    elif arc.same_as_count > len(same):
        same.append(f"and {arc.same_as_count - len(same):,} more")
    yield from _lines("Same DOI", same)
    yield "Lacks", ", ".join(dataset.lacks)
    yield from _lines("Corrected", correction_lines(arc))


def correction_lines(arc: "Arc") -> Iterator[str]:
    for one in arc.corrections:
        by = f" by {one.client_id}" if one.client_id else ""
        yield f"{one.field}: {shortened(one.value, _WIDTH)}"
        yield f"  {when(one.timestamp)}{by}: {one.reason}"
        if one.overtaken:
            yield f"  The source has said something new since: {one.source_says}"


def _lines(label: str, lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    return (("" if number else label, line) for number, line in enumerate(lines))


def _wrapped(text: str) -> Iterator[str]:
    for paragraph in text.splitlines():
        yield from textwrap.wrap(paragraph, _WIDTH, break_long_words=False, break_on_hyphens=False)


def _with(text: str, aside: str) -> str:
    return f"{text} ({aside})" if aside and aside != text else text


def _person(person: "Credit") -> str:
    return _with(person.name, "; ".join(filter(None, (*person.affiliations, person.url))))


def _place(place: "Place") -> Iterator[str]:
    if place.name or not place.boxes:
        yield place.name or "Coordinates that are not degrees"
    for box in place.boxes:
        yield f"west {box.west}, south {box.south}, east {box.east}, north {box.north}"
