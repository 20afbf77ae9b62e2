"""Dates and periods in ISO 8601, no more precise than they were given."""

import re
from datetime import datetime
from functools import cache, lru_cache

from dateutil import parser

from arcdock.dataset.text import says_unknown

_ISO = re.compile(
    r"\d{4}(?:-(?:0[1-9]|1[0-2])(?:-\d\d(?:T\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?)?)?)?"
)
# What databases write for "no date".
_NO_DATE = ("0000", "0001-01-01", "9999")
# XML Schema lets a day have a time zone.
_ZONED_DAY = re.compile(r"^(\d{4}-\d\d-\d\d)(?:Z|[+-]\d\d:\d\d)$")
_YEAR = re.compile(r"(?<![\d:+])([12]\d{3})(?:\d{4})?(?![\d:])")
_YEAR_FIRST = re.compile(r"\d{4}")
_MONTH_AND_YEAR = re.compile(r"^(0[1-9]|1[0-2])\.(\d{4})$")
_DOTTED = re.compile(r"\d\d?\. ?\d\d?\. ?\d{4}")
# Some write 00 for a month or a day that they do not know.
_ZEROS = re.compile(r"^(\d{4}(?:-\d\d)??)(?:-00){1,2}$")
_RANGE = re.compile(
    r"\s+(?:[-–—/]|to|bis|until|through|and|und)\s+|[–—]|--|(?<=^\d{4})-(?=\d{4}$|[^\W\d]+$|$)"
    r"|(?<=[./]\d{4})-(?=\d\d?[./])|(?<=^\d{4}-\d\d-\d\d)[-_](?=\d{4}-\d\d)"
    r"|(?<=^\d{4}-\d\d)[-_](?=\d{4}-\d\d$)|(?<=^\d{8})[-_](?=\d{8}$)",
    re.IGNORECASE,
)
_OPEN_END = re.compile(
    r"now|present|today|date|on-?going|current|open|continuing|heute|laufend|aktuell|offen"
    r"|0000.*|0001-01-01.*|[29]999.*"
    # A template that was filled with no year, as in "None-12-31".
    r"|(?:none|null|nan|yyyy)?-\d\d-\d\d(?:T.*)?",
    re.IGNORECASE,
)
# As in DCMI's "start=2001; end=2005", or "DATE/TIME START: 2001 * DATE/TIME END: 2005".
_LABELLED_END = re.compile(
    r"\b(start|begin|end)(?:[ _]?date)?\s*[=:]\s*(\d[\dTZ:.+-]*\d)", re.IGNORECASE
)
_LABEL = re.compile(r"(?:(?:time|temporal|date) ?)?(?:period|coverage|range|zeitraum)s?: ?", re.I)
_FROM = re.compile(r"(?:(since|seit|from|ab|von|between|zwischen)|(until|bis|before|up to)) ", re.I)
_ONWARDS = re.compile(r" (?:onwards?|ff\.?)$", re.IGNORECASE)
_DECADE = re.compile(r"([12]\d\d)0(?:'?s|er)")
_LONGEST = 80
# dateutil fills in what a text lacks from a default. Two readings with different defaults show
# which parts the text really has.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
_GERMAN_MONTHS = (
    *("Januar", "Februar", "März", "April", "Mai", "Juni"),
    *("Juli", "August", "September", "Oktober", "November", "Dezember"),
)


def iso_date(text: str) -> str | None:
    """The date in ISO 8601. None if the text is not a date, or is ambiguous, like 03/04/2020."""
    if text.startswith(_NO_DATE):
        return None
    text = _ZEROS.sub(r"\1", _ZONED_DAY.sub(r"\1", text))
    text = _MONTH_AND_YEAR.sub(r"\2-\1", text)
    if _ISO.fullmatch(text):
        return text if len(text) < len("2000-01-01") or _exists(text) else None
    if len(text) > _LONGEST or not (years := _YEAR.findall(text)) or _RANGE.search(text):
        return None
    if _DOTTED.match(text):
        orders = [True]
    else:
        orders = [False] if _YEAR_FIRST.match(text) else [False, True]
    try:
        readings = {_read(text, day_first) for day_first in orders}
    except (ValueError, OverflowError, ArithmeticError):
        return None
    date = readings.pop()
    return date if not readings and set(years) == {date[:4]} else None


def period(text: str) -> str | None:
    """A date, or two with a slash between them. An open end is written as two dots."""
    if labelled := {side.lower(): date for side, date in _LABELLED_END.findall(text)}:
        return between(labelled.get("start") or labelled.get("begin", ""), labelled.get("end", ""))
    if len(text) > 2 * _LONGEST:
        return None
    text = text[label.end() :] if (label := _LABEL.match(text)) else text
    if decade := _DECADE.fullmatch(text):
        return f"{decade[1]}0/{decade[1]}9"
    lead = _FROM.match(text)
    text, is_onwards = _ONWARDS.subn("", text[lead.end() if lead else 0 :])
    for ends in (text.split("/"), _RANGE.split(text), text.split("/", 1)):
        if len(ends) == 2 and (span := between(*ends)):
            return span
    if lead or is_onwards:
        return between("", text) if lead and lead[2] else between(text, "")
    return iso_date(text)


def between(start: str, end: str) -> str | None:
    """The period with these ends. One of them may be empty or a placeholder, and is then open."""
    first, last = (".." if is_open(one) else iso_date(one.strip()) for one in (start, end))
    return f"{first}/{last}" if first and last and (first, last) != ("..", "..") else None


def is_open(end: str) -> bool:
    return says_unknown(end.strip()) or _OPEN_END.fullmatch(end.strip()) is not None


def _exists(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return True


@lru_cache(256)  # dateutil is slow, and a record often gives one date several times.
def _read(text: str, day_first: bool) -> str:
    one, other = (
        _parser().parse(text, default, ignoretz=True, dayfirst=day_first) for default in _DEFAULTS
    )
    if one.year != other.year or (one.month != other.month and one.day == other.day):
        raise ValueError("no year, or a day without a month")
    if one.month != other.month:
        return f"{one:%Y}"
    return f"{one:%Y-%m-%d}" if one.day == other.day else f"{one:%Y-%m}"


@cache
def _parser() -> parser.parser:
    both = zip(parser.parserinfo.MONTHS, _GERMAN_MONTHS, strict=True)
    months = [(*english, german, german[:3]) for english, german in both]
    return parser.parser(type("WithGerman", (parser.parserinfo,), {"MONTHS": months})())
