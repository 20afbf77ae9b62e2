"""Tells what a pull would do, and writes nothing."""

from collections.abc import Iterable
from contextlib import closing

import typer

from arcdock.cli.options import FOUND_FAULTS, Server
from arcdock.cli.render.output import json_text, progress, say
from arcdock.cli.sending.report import Report
from arcdock.client.api import Client
from arcdock.client.batches import Item
from arcdock.crate.fingerprint import fingerprint
from arcdock.crate.payload import read_crate
from arcdock.kernel.errors import ArcdockError, Problem
from arcdock.kernel.ids import arc_id_of
from arcdock.sources.pull.results import Found, Summary

_SHOWN = 10
_ERASED = "This dataset was erased. It is refused until an operator allows it again"


class Forecast:
    def __init__(self, client: Client, rdi: str, report: Report) -> None:
        self._client = client
        self._rdi = rdi
        self._report = report
        self._hashes: dict[str, str] = {}
        # The ARCs that would be missing if the pull ended now.
        self._unseen: set[str] = set()
        for arc in client.arcs(rdi=rdi):
            self._hashes[arc.identifier] = arc.metadata.arc_hash
            if arc.metadata.last_harvest_id and arc.metadata.status in ("ACTIVE", "MISSING"):
                self._unseen.add(arc.identifier)
        self.rows: list[dict[str, object]] = []

    def add(self, found: Found, item: Item) -> None:
        identifier = found.identifier or ""
        self._unseen.discard(identifier)
        if found.is_erased:
            self._report.fail(item, [Problem("erased", (), _ERASED)])
            self._row("rejected", found.identifier, found.url, error=_ERASED)
            return
        try:
            if item.failure is not None:
                raise ArcdockError(item.failure)
            content = _hash_of(item.crate) if item.crate else self._hashes[identifier]
        except ArcdockError as error:
            self._report.fail(item, [Problem("source_failed", (), str(error))])
            self._row("rejected", found.identifier, found.url, error=str(error))
            return
        if first := self._report.first(identifier):
            if faults := self._report.repeat(identifier, item, first[0], same=first[1] == content):
                self._report.fail(item, faults)
                self._row("rejected", identifier, found.url, error=faults[0].msg)
            return
        self._report.enter(identifier, item, content)
        self._row(self._outcome(identifier, content), identifier, found.url, found)

    def add_missing(self) -> None:
        for identifier in sorted(self._unseen):
            self._row("missing", identifier, None)

    def _outcome(self, identifier: str, content: str) -> str:
        if identifier not in self._hashes:
            return "new"
        if self._hashes[identifier] == content:
            return "unchanged"
        # An earlier release may have hashed the stored crate by another rule, so hash it again.
        stored = self._client.crate(arc_id_of(identifier, self._rdi))
        return "unchanged" if _hash_of(stored) == content else "changed"

    def _row(
        self,
        outcome: str,
        identifier: str | None,
        url: str | None,
        found: Found | None = None,
        error: str | None = None,
    ) -> None:
        row = {"identifier": identifier, "outcome": outcome, "url": url, "error": error}
        adopted, resembles = (found.is_adopted, found.resembles) if found else (False, ())
        self.rows.append({**row, "adopted": adopted, "resembles": resembles})


def _hash_of(crate: bytes) -> str:
    return fingerprint(read_crate(crate)).hash


def dry_run(
    server: Server,
    rdi: str,
    pulled: Iterable[tuple[Found, Item]],
    summary: Summary,
    *,
    verbose: bool,
    as_json: bool,
) -> None:
    """Prints what the pull would do. Exits with 1 if the real pull would."""
    with closing(Report(verbose=verbose)) as report, progress("Reading", None) as advance:
        forecast = Forecast(server.client, rdi, report)
        for done, (found, item) in enumerate(pulled, 1):
            forecast.add(found, item)
            advance(done)
        if summary.is_whole and summary.datasets:
            forecast.add_missing()
        report.show(aside=as_json)
    rows = forecast.rows
    groups = {
        outcome: [row for row in rows if row["outcome"] == outcome]
        for outcome in ("new", "changed", "unchanged", "missing", "rejected")
    } | {"adopted": [row for row in rows if row["adopted"]]}
    for name in ("adopted", "changed", "new", "missing"):
        _show(name, groups[name], None if verbose else _SHOWN, aside=as_json)
    counts = {name: len(group) for name, group in groups.items()}
    outcomes = ", ".join(f"{count:,} {name}" for name, count in counts.items())
    ending = summary.ending()
    notes = summary.remarks() if summary.datasets else [ending.message]
    say(f"Dry run, nothing written: {outcomes}", *notes, aside=as_json)
    if as_json:
        result = {"statistics": _statistics(counts), "adopted": counts["adopted"], "arcs": rows}
        print(json_text({"rdi": rdi, **ending._asdict(), **result}))
    if counts["rejected"] or not summary.datasets:
        raise typer.Exit(FOUND_FAULTS)


def _show(name: str, rows: list[dict[str, object]], limit: int | None, *, aside: bool) -> None:
    if rows:
        lines = [f"  {row['identifier']}  {row['url'] or ''}".rstrip() for row in rows[:limit]]
        if len(lines) < len(rows):
            lines.append(f"  and {len(rows) - len(lines):,} more; --verbose lists all")
        say(f"{name.capitalize()} ({len(rows):,})", *lines, "", aside=aside)


def _statistics(counts: dict[str, int]) -> dict[str, int | None]:
    return {
        "expected_datasets": None,
        "arcs_submitted": counts["new"] + counts["changed"] + counts["unchanged"],
        "arcs_new": counts["new"],
        "arcs_updated": counts["changed"],
        "arcs_unchanged": counts["unchanged"],
        "arcs_missing": counts["missing"],
        "errors": counts["rejected"],
    }
