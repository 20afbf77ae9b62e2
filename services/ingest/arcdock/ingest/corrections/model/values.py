"""Checks a correction's value, and compares it with what a source says.

Each value is read as a source's would be, so one that passes is sure to show.
"""

import hashlib
import re
from collections.abc import Callable, Mapping

from arcdock.contracts.corrections import Field
from arcdock.crate.graph import Graph
from arcdock.dataset.coordinates import spelled
from arcdock.dataset.corrections import property_of
from arcdock.dataset.dates import period
from arcdock.dataset.description import describe
from arcdock.dataset.keywords import split_at_semicolons, split_keywords
from arcdock.dataset.licences import grants_licence
from arcdock.dataset.model import CreativeWork, Dataset
from arcdock.dataset.summary import Summary, summary_of
from arcdock.kernel.errors import InvalidError, Problem
from arcdock.outputs.privacy import public_link
from arcdock.outputs.values import as_uri, licence_url

_LONGEST, _LONGEST_DESCRIPTION = 2000, 10_000
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")
# What differs between the addresses of one licence.
_OF_ONE_LICENCE = re.compile(r"\Ahttps?://(?:www\.)?|/(?:(?:legalcode|deed)[\w.-]*)?\Z")
_EXPECTED = {
    Field.TITLE: "Give a title as plain text",
    Field.DESCRIPTION: "Give a description as plain text",
    Field.LICENSE: "Give a licence's address, such as "
    "https://creativecommons.org/licenses/by/4.0/, or its name, such as CC BY 4.0",
    Field.KEYWORDS: "Give keywords, with semicolons between them",
    Field.DOI: "Give one DOI, such as 10.5447/ipk/2024/1",
    Field.URL: "Give a web address that starts with https:// or http://, and has no password",
    Field.PLACE: "Give a place's name, or a box in degrees as west,south,east,north, such as "
    "14.1,52.4,14.2,52.6",
    Field.PERIOD: "Give a date, or a start and a later end, such as 2019-05-01 or 2019/2021",
}


def checked(given: Mapping[str, object]) -> tuple[dict[Field, str], list[Problem]]:
    """The values as they are stored, and each fault. None becomes "", which ends a correction."""
    values, problems = {}, list[Problem]()
    for key, value in sorted(given.items()):
        try:
            if key not in Field:
                raise InvalidError.at(type="field_unknown", msg=f"Use one of: {', '.join(Field)}")
            values[Field(key)] = _checked(Field(key), value)
        except InvalidError as error:
            problems += error.within("values", key[:_LONGEST]).problems
    return values, problems


def _checked(field: Field, value: object) -> str:
    if value is None or value == "":
        return ""
    if field is Field.KEYWORDS and isinstance(value, list) and set(map(type, value)) == {str}:
        value = f"{'; '.join(value)};"  # With a semicolon, no keyword is split at its commas.
    if not isinstance(value, str):
        raise InvalidError.at(type="string_type", msg=_EXPECTED[field])
    if len(value) > (most := _LONGEST_DESCRIPTION if field is Field.DESCRIPTION else _LONGEST):
        raise InvalidError.at(type="too_long", msg=f"Use at most {most} characters")
    text = value.strip() if field is Field.DESCRIPTION else " ".join(value.split())
    if field is Field.KEYWORDS:
        text = "; ".join(split_keywords(text))
    if _CONTROL.search(text) or not (stored := _STORED[field](text, _read(field, text))):
        raise InvalidError.at(type=f"{field}_invalid", msg=_EXPECTED[field])
    return stored


def _read(field: Field, value: str) -> Dataset:
    node = property_of(field, value)
    return describe(Graph([node]), node, "")


def _web_address(text: str) -> str | None:
    is_web = text.lower().startswith(("http://", "https://")) and " " not in text
    return text if is_web and as_uri(text) and public_link(text) == text else None


def _licence(text: str, read: Dataset) -> str | None:
    is_named = _web_address(text) if as_uri(text) else grants_licence([text])
    return text if is_named and read.license else None


def _places(text: str, read: Dataset) -> str | None:
    """Checks places. The dataset reader alone would take "1,2,3" or "east=5" for a name."""
    places = read.spatial_coverage
    are_places = all(one.geo or _is_name(one.name or "") for one in places)
    is_sound = places and are_places and not read.notes
    return "; ".join(filter(None, split_at_semicolons(text))) if is_sound else None


def _is_name(text: str) -> bool:
    return any(map(str.isalpha, text)) and "=" not in text


def _periods(_: str, read: Dataset) -> str | None:
    """Accepts only dates. The dataset reader would keep words too, which no search finds."""
    are_dates = all(map(period, read.temporal_coverage))
    return "; ".join(read.temporal_coverage) if are_dates and not read.notes else None


# For each field: the value to store, given the text and how it is read. None or "" if invalid.
_STORED: dict[Field, Callable[[str, Dataset], str | None]] = {
    Field.TITLE: lambda text, read: read.name and text,
    Field.DESCRIPTION: lambda text, read: read.description and text,
    Field.LICENSE: _licence,
    Field.KEYWORDS: lambda _, read: "; ".join(read.keywords),
    Field.DOI: lambda _, read: read.doi,
    Field.URL: lambda text, _: _web_address(text),
    Field.PLACE: _places,
    Field.PERIOD: _periods,
}


def said_by(summary: Summary, field: Field) -> list[str]:
    """What a dataset says for the field, in the form that a correction takes."""
    boxes = (box for place in summary.places for box in place.boxes)
    said: dict[Field, list[str | None]] = {
        Field.TITLE: [summary.title],
        Field.DESCRIPTION: [summary.description],
        Field.LICENSE: [
            licence_url(CreativeWork(one.name, url=one.url)) or one.name for one in summary.licenses
        ],
        Field.KEYWORDS: [*summary.keywords],
        Field.DOI: [summary.doi],
        Field.URL: [summary.url],
        Field.PLACE: [
            *(place.name for place in summary.places),
            *(spelled(b.west, b.south, b.east, b.north).replace(" ", ",") for b in boxes),
        ],
        Field.PERIOD: [*summary.periods],
    }
    return list(filter(None, said[field]))


def meaning_in(summary: Summary, field: Field) -> str:
    """A digest that all spellings of the dataset's value share. Empty if it has none."""
    texts = {" ".join(text.split()) for text in said_by(summary, field)}
    if field in (Field.DOI, Field.LICENSE):
        texts = {_OF_ONE_LICENCE.sub("", text.lower()) for text in texts}
    return hashlib.sha256("\n".join(sorted(texts)).encode()).hexdigest()[:16] if texts else ""


def meaning_of(field: Field, value: str) -> str:
    """The digest of a correction's value, to compare with that of `meaning_in`."""
    return meaning_in(summary_of(_read(field, value)), field)
