"""Judges whether each labelled value is in its own field, right, and found by search.

It uses none of arcdock's code.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from benchmarks.fidelity.cells import Cell, words_in
from benchmarks.fidelity.labels import FIELDS, NONE, UNCLEAR, Label

RIGHT, WRONG, FALSE = "right", "wrong", "false"
# Whether a record became an ARC just if it is a dataset.
KIND = "is a dataset"

# In degrees.
_TOLERANCE = 0.011
_BOX = re.compile(r"(?:-?[\d.]+,){3}-?[\d.]+")
_ROW = "{:<14} {:>8} {:>6} {:>7} {:>6}"


@dataclass(frozen=True)
class Outcome:
    """What became of a record."""

    cells: list[Cell]
    # As GET /v3/arcs/{arc_id} gives it.
    dataset: dict[str, Any]
    # The fields whose search gave the ARC.
    found_by: set[str] = field(default_factory=set)

    def row(self, label: str) -> str:
        return "; ".join(cell.text for cell in self.cells if cell.label == label)


@dataclass(frozen=True)
class Finding:
    record: str
    field: str
    verdict: str
    detail: str = ""


def searches(label: Label) -> dict[str, dict[str, str]]:
    """By field, the query that must give the record's ARC. No search asks for a date."""
    given = {key: value for key, value in label.values.items() if value not in (NONE, UNCLEAR)}
    queries: dict[str, dict[str, str]] = {
        key: {"q": " ".join(re.findall(r"[^\W_]+", given[key].split(";")[0]))}
        for key in ("title", "creators", "place")
        if key in given
    }
    if "doi" in given:
        queries["doi"] = {"q": given["doi"]}
    if _BOX.fullmatch(given.get("place", "")):
        west, south, east, north = map(float, given["place"].split(","))
        around = (west - _TOLERANCE, south - _TOLERANCE, east + _TOLERANCE, north + _TOLERANCE)
        sides = (
            max(-most, min(most, one)) for one, most in zip(around, (180, 90) * 2, strict=True)
        )
        queries["place"] = {"bbox": ",".join(map(str, sides))}
    if "period" in given:
        queries["period"] = {"period": next(e for e in given["period"].split("/") if e != "..")}
    return queries


def judge_meaning(label: Label, arc: Outcome | None) -> Iterator[Finding]:
    is_right = bool(label.values) == (arc is not None)
    yield Finding(label.record, KIND, RIGHT if is_right else WRONG, "an ARC" if arc else "no ARC")
    searched = searches(label)
    for name, expected in label.values.items():
        if expected == UNCLEAR:
            continue
        if arc is None:
            yield from [Finding(label.record, name, WRONG, "no ARC")] * (expected != NONE)
            continue
        has, is_right = _JUDGES[name](expected, arc)
        if name in ("doi", "licence") and has and (expected == NONE or not is_right):
            yield Finding(label.record, name, FALSE, f"{has} for {expected}")
        if expected == NONE:
            continue
        if not is_right:
            yield Finding(label.record, name, WRONG, f"{has or 'nothing'} for {expected}")
        elif name in searched and name not in arc.found_by:
            yield Finding(label.record, name, WRONG, f"not found by {searched[name]}")
        else:
            yield Finding(label.record, name, RIGHT)


def share_right(findings: Iterable[Finding], name: str) -> float:
    verdicts = [one.verdict for one in findings if one.field == name and one.verdict != FALSE]
    return 100 * verdicts.count(RIGHT) / len(verdicts) if verdicts else math.nan


def meaning_table(findings: list[Finding]) -> str:
    lines = [_ROW.format("field", "labelled", RIGHT, "share", FALSE)]
    for name in (*FIELDS, KIND):
        own = [one for one in findings if one.field == name]
        right, false = (sum(one.verdict == verdict for one in own) for verdict in (RIGHT, FALSE))
        share = f"{share_right(own, name):.1f}%"
        lines.append(_ROW.format(name, len(own) - false, right, share, false or ""))
        lines += [
            f"    {one.verdict}: {one.record}: {' '.join(one.detail.split())[:200]}"
            for one in own
            if one.verdict != RIGHT
        ]
    return "\n".join(lines)


def _has_words(text: str, expected: str) -> bool:
    return f" {' '.join(words_in(expected))} " in f" {' '.join(words_in(text))} "


def _title(expected: str, arc: Outcome) -> tuple[str, bool]:
    title, words = arc.row("Investigation Title"), words_in(expected)
    return title, words_in(title)[: len(words)] == words


def _creators(expected: str, arc: Outcome) -> tuple[str, bool]:
    """The authors among the contacts, in order. An organisation has no first name."""
    columns: defaultdict[int, dict[str, str]] = defaultdict(dict)
    for cell in arc.cells:
        if cell.contact is not None:
            columns[cell.contact][cell.label.removeprefix("Investigation Person ")] = cell.text
    authors = [
        one for _, one in sorted(columns.items()) if "author" in words_in(one.get("Roles", ""))
    ]
    names = [(one.get("First Name", ""), one.get("Last Name", "")) for one in authors]
    wanted = [name.strip() for name in expected.split(";")]
    is_right = len(names) == len(wanted) and all(map(_is_named, names, wanted))
    return "; ".join(f"{last}, {first}" for first, last in names), is_right


def _is_named(name: tuple[str, str], expected: str) -> bool:
    first, last = name
    if not expected.startswith("@"):
        return bool(first) and words_in(last) == words_in(expected)
    # ISA's export needs a first name, so an organisation's whole name may stand in either cell.
    parts = {first, last} - {""}
    return len(parts) == 1 and _has_words(parts.pop(), expected)


def _date(expected: str, arc: Outcome) -> tuple[str, bool]:
    is_creation = expected.startswith("created ")
    date = arc.row(f"Investigation {'Submission' if is_creation else 'Public Release'} Date")
    return date, date.startswith(expected.removeprefix("created "))


def _doi(expected: str, arc: Outcome) -> tuple[str, bool]:
    dois = {(one or "").lower() for one in (arc.dataset["doi"], arc.row("Comment[DOI]"))}
    return " ".join(sorted(dois)).strip(), dois == {expected.lower()}


def _licence(expected: str, arc: Outcome) -> tuple[str, bool]:
    text = arc.row("LICENSE")
    shown = " ".join(f"{one['name']} {one['url'] or ''}" for one in arc.dataset["licenses"])
    is_counted = "license" not in arc.dataset["lacks"]
    return text or shown, is_counted and all(_has_words(one, expected) for one in (text, shown))


def _place(expected: str, arc: Outcome) -> tuple[str, bool]:
    """A box must be the one around all of the ARC's boxes."""
    places, cell = arc.dataset["places"], arc.row("Comment[Spatial coverage]")
    if not _BOX.fullmatch(expected):
        names = "; ".join(place["name"] or "" for place in places)
        return names, all(_has_words(text, expected) for text in (names, cell))
    boxes = [box for place in places for box in place["boxes"]]
    if not boxes:
        return "", False
    ends = (("west", min), ("south", min), ("east", max), ("north", max))
    around = [end(box[side] for box in boxes) for side, end in ends]
    pairs = zip(around, map(float, expected.split(",")), strict=True)
    return str(around), bool(cell) and all(abs(a - b) <= _TOLERANCE for a, b in pairs)


def _period(expected: str, arc: Outcome) -> tuple[str, bool]:
    cell = arc.row("Comment[Temporal coverage]")
    days = (re.sub("T[^/]*", "", period) for period in arc.dataset["periods"] if period in cell)
    ends = [(*one.split("/"),) * (2 - one.count("/")) for one in days]
    return cell, (*expected.split("/"),) * (2 - expected.count("/")) in ends


# Each gives what the ARC has in that field, and whether that is what the label says.
_JUDGES: dict[str, Callable[[str, Outcome], tuple[str, bool]]] = dict(
    zip(FIELDS, (_title, _creators, _date, _doi, _licence, _place, _period), strict=True)
)
