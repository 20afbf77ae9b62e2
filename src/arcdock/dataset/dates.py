"""Dates and periods in ISO 8601, no more precise than they were given."""

import re
from datetime import datetime
from functools import cache

from dateutil import parser

_ISO = re.compile(
    r"\d{4}(?:-(?:0[1-9]|1[0-2])(?:-\d\d(?:T\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?)?)?)?"
)
# What databases write for "no date".
_NO_DATE = ("0000", "0001-01-01", "9999")
# As XML Schema allows.
_ZONED_DAY = re.compile(r"^(\d{4}-\d\d-\d\d)(?:Z|[+-]\d\d:\d\d)$")
_YEAR = re.compile(r"(?<![\d:+])([12]\d{3})(?:\d{4})?(?![\d:])")
_YEAR_FIRST = re.compile(r"\d{4}")
_DOTTED = re.compile(r"\d\d?\. ?\d\d?\. ?\d{4}")
_RANGE = re.compile(
    r"\s+(?:[-–/]|to|bis|until)\s+|–|--|(?<=^\d{4})-(?=\d{4}$|$)|(?<=[./]\d{4})-(?=\d\d?[./])"
)
_OPEN_ENDS = ("", "..", "now", "present", "ongoing")
_LONGEST = 80
# What differs between readings with these as the default was not in the text.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
_GERMAN_MONTHS = (
    *("Januar", "Februar", "März", "April", "Mai", "Juni"),
    *("Juli", "August", "September", "Oktober", "November", "Dezember"),
)


def iso_date(text: str) -> str | None:
    """None for what is no date, or could be either of two, as 03/04/2020 could."""
    if text.startswith(_NO_DATE):
        return None
    text = _ZONED_DAY.sub(r"\1", text)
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
    if len(text) > 2 * _LONGEST:
        return None
    ends = text.split("/") if text.count("/") == 1 else _RANGE.split(text)
    if len(ends) == 2:
        dates = [".." if end.strip() in _OPEN_ENDS else iso_date(end.strip()) for end in ends]
        if dates[0] and dates[1] and dates != ["..", ".."]:
            return f"{dates[0]}/{dates[1]}"
    return iso_date(text)


def _exists(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return True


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
