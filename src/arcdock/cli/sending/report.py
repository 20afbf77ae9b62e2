"""What became of each input. It is kept on disk, so memory stays flat at any number."""

import os
import sqlite3
from collections.abc import Iterable, Iterator

from arcdock.cli.render.output import say
from arcdock.client.batches import Item
from arcdock.contracts.causes import Cause, explained
from arcdock.inputs.remarks import Remarks
from arcdock.kernel.errors import Problem
from arcdock.kernel.words import counted
from arcdock.v1 import arc_pb2

_FAILURES_SHOWN = 20
_NOTES_SHOWN = 5


type AnyProblem = Problem | arc_pb2.Problem


class Report(Remarks):
    def __init__(self, *, verbose: bool) -> None:
        self.failed = 0
        self._verbose = verbose
        # SQLite takes an empty name for a temporary file. Paths are stored as bytes, because they
        # need not be valid Unicode.
        self._db = sqlite3.connect("")
        self._db.executescript(
            """
            CREATE TABLE arcs (identifier TEXT PRIMARY KEY, origin, part, line, hash) WITHOUT ROWID;
            CREATE TABLE remarks (heading, remedy, place, text);
            CREATE TABLE again (origin UNIQUE);"""
        )

    def close(self) -> None:
        self._db.close()

    def enter(self, identifier: str, item: Item, content_hash: str = "") -> None:
        row = (identifier, os.fsencode(item.origin), item.part, item.line, content_hash)
        self._db.execute("INSERT OR IGNORE INTO arcs VALUES (?, ?, ?, ?, ?)", row)

    def first(self, identifier: str) -> tuple[Item, str] | None:
        query = "SELECT origin, part, line, hash FROM arcs WHERE identifier = ?"
        if not (row := self._db.execute(query, (identifier,)).fetchone()):
            return None
        return Item(origin=os.fsdecode(row[0]), part=row[1], line=row[2]), row[3]

    def repeat(self, identifier: str, item: Item, first: Item, *, same: bool) -> list[Problem]:
        if not same:
            self._retry(first)
        return super().repeat(identifier, item, first, same=same)

    def fail(self, item: Item, problems: Iterable[AnyProblem]) -> None:
        self.failed += 1
        self._retry(item)
        found: dict[Cause, list[str]] = {}
        for problem in problems:
            place = "".join(f"[{s}]" if s.isdigit() else f".{s}" for s in problem.loc).lstrip(".")
            text = f"{place}: {problem.msg}" if place else item.located(problem.msg)
            cause, text = explained(problem.type, text)
            found.setdefault(cause, []).append(text)
        for (heading, remedy), texts in found.items():
            self.note(heading, item, "; ".join(texts), remedy)

    def note(self, heading: str, item: Item, text: str, remedy: str | None = None) -> None:
        row = (heading, remedy, os.fsencode(item.place), os.fsencode(text))
        self._db.execute("INSERT INTO remarks VALUES (?, ?, ?, ?)", row)

    def origins_to_retry(self) -> Iterator[str]:
        rows = self._db.execute("SELECT origin FROM again ORDER BY origin")
        return (os.fsdecode(origin) for (origin,) in rows)

    def show(self, *, aside: bool) -> None:
        """Prints the notes, and then the failures by cause, the most frequent last."""
        groups = self._db.execute(
            "SELECT heading, remedy, count(*) FROM remarks GROUP BY 1, 2"
            " ORDER BY remedy IS NOT NULL, 3, min(rowid)"
        )
        for heading, remedy, count in groups.fetchall():
            say(f"{heading} ({count:,})", aside=aside)
            # Each failure needs mending, so each gets a line. Equal notes share one.
            query = (
                "SELECT place, text, count(*), min(rowid) FROM remarks"
                " WHERE heading = ? AND remedy IS ?"
                f" GROUP BY {'rowid' if self._verbose or remedy is not None else 'text'}"
                " ORDER BY 3 DESC, 4 LIMIT ?"
            )
            limit = -1 if self._verbose else _NOTES_SHOWN if remedy is None else _FAILURES_SHOWN
            for place, text, alike, _ in self._db.execute(query, (heading, remedy, limit)):
                others = f" and {counted(alike - 1, 'other')}" if alike > 1 else ""
                say(f"  {os.fsdecode(place)}{others}: {os.fsdecode(text)}", aside=aside)
                count -= alike
            if count:
                say(f"  and {count:,} more; --verbose lists all", aside=aside)
            say(*([f"  Remedy: {remedy}"] if remedy else []), "", aside=aside)

    def _retry(self, item: Item) -> None:
        self._db.execute("INSERT OR IGNORE INTO again VALUES (?)", (os.fsencode(item.origin),))
