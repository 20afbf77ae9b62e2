"""Sets arcdock's results beside the peer's and holds them to the targets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from benchmarks.fidelity.judge import WHOLE
from benchmarks.fidelity.labels import FIELDS
from benchmarks.results import Result
from benchmarks.scenarios import growth, history
from benchmarks.scenarios.fidelity import LEAST_WHOLE
from benchmarks.scenarios.scale import COMPLETION, FIRST, LAST, READ
from benchmarks.scenarios.search import CATALOG, ERASURE
from benchmarks.scenarios.syncs import STOCK
from benchmarks.servers import BASELINE, PEER
from benchmarks.session import FEW

_TITLES = {
    "git": "Into git",
    "harvest": "Harvest",
    "batch": "Batch route",
    "grpc": "gRPC stream",
    "push": "`arcdock push`",
    "single": "One upload",
    "gitlab": "Into the GitLab stand-in",
    "night": "Pull into git, against the harvester",
}
# How many times as fast as the peer a scenario must be: in each of its cases, or case by case.
_FACTORS = {"git": 10, "batch": 10, "grpc": 10}
_FACTORS_BY_OUTCOME = {"night": {"new": 40, "unchanged": 60}, "gitlab": {"new": 20}}
# CouchDB's write of each document bounds these, so their target is to keep what has been reached.
_FLOORS = {
    "harvest": {
        "new": {"1.5 KB": 3.6, "9 KB": 4.6, "30 KB": 5.6, "480 KB": 9.3},
        "unchanged": {"1.5 KB": 4.1, "9 KB": 4.8, "30 KB": 6.5, "480 KB": 20.2},
        "changed": {"1.5 KB": 4.1, "9 KB": 5.4, "30 KB": 5.0, "480 KB": 9.9},
    },
    "push": {"new": {"9 KB": 9.2, "30 KB": 8.5}, "unchanged": {"9 KB": 12.7, "30 KB": 15.5}},
    "single": {"": {"1.5 KB": 1.7, "9 KB": 1.9, "30 KB": 2.3, "480 KB": 4.0}},
}
_HISTORY_BOUNDS = {history.SPACE: 3, history.REVERT: 2, history.FEED: 1.5}
_AGAINST_HARVEST = ("batch", "grpc", "push")
# Only some of these scenarios' results become rows.
_SUMMARISED = ("history", "records", "huge", "scale", "search", "public", "features")
# A million ARCs in four minutes.
_INDEXED_A_SECOND = 4167


@dataclass(frozen=True)
class Row:
    work: str
    unit: str
    ours: float
    theirs: float | None = None
    # The target: so many times better than the other, or a bound on our own figure.
    factor: float | None = None
    at_most: float | None = None
    at_least: float | None = None
    ours_wrong: bool = False
    theirs_wrong: bool = False
    # For each ARC, by all of arcdock's processes together.
    cpu_ms: float | None = None
    # Our figure for the same job in a store of few ARCs.
    with_few: float | None = None

    @property
    def advantage(self) -> float | None:
        if not self.theirs or not self.ours:
            return None
        return self.ours / self.theirs if self.unit == "ARCs/s" else self.theirs / self.ours

    @property
    def met(self) -> bool | None:
        """None where there is no target, or nothing to compare with."""
        if self.ours_wrong:
            return False
        if self.at_most is not None:
            return self.ours <= self.at_most
        if self.at_least is not None:
            return self.ours >= self.at_least
        if not (self.factor and self.advantage):
            return None
        return round(self.advantage, 1) >= self.factor  # As the tables show it.


def compare(results: list[Result]) -> list[Row]:
    return [row for rows in by_scenario(results).values() for row in rows]


def by_scenario(results: list[Result]) -> dict[str, list[Row]]:
    measured = [result for result in results if result.seconds]
    others = {(r.scenario, r.case): r for r in measured if r.server in (PEER, STOCK)}
    earlier = {(r.scenario, r.case): r for r in measured if r.server == BASELINE}
    ours = [result for result in measured if result.server not in (PEER, STOCK, BASELINE)]
    rows: dict[str, list[Row]] = {}
    for result in ours:
        rival = "harvest" if result.scenario in _AGAINST_HARVEST else result.scenario
        own = rows.setdefault(result.scenario, [])
        own += _paired(result, others.get((rival, result.case)))
        if result.case == "9 KB, changed" and (old := earlier.get((result.scenario, result.case))):
            own.append(_against_baseline(result, old))
    summaries = {"huge": _per_node, "scale": _scale, "search": _search, "features": _features}
    for scenario, summary in summaries.items():
        if scenario in rows:
            rows[scenario] += summary([result for result in ours if result.scenario == scenario])
    return rows


def _against_baseline(ours: Result, old: Result) -> Row:
    work = f"{_TITLES[ours.scenario]}: {ours.case}, time against release {BASELINE}"
    ratio = (old.rate or 0) / (ours.rate or 1)
    return Row(work, "ratio", ratio, at_most=1.15, ours_wrong=bool(ours.faults + old.faults))


def _paired(ours: Result, theirs: Result | None) -> Iterator[Row]:
    def row(work: str, unit: str, figure: str, **target: float | None) -> Row:
        def of(result: Result) -> float:
            return result.figures[figure] if figure in result.figures else getattr(result, figure)

        return Row(
            work,
            unit,
            of(ours),
            of(theirs) if theirs else None,
            ours_wrong=bool(ours.faults),
            theirs_wrong=bool(theirs and theirs.faults),
            **target,
        )

    if title := _TITLES.get(ours.scenario):
        unit, figure = ("ms, p50", "p50_ms") if ours.scenario == "single" else ("ARCs/s", "rate")
        cpu_ms = 1000 * ours.spent_seconds / ours.count
        yield row(f"{title}: {ours.case}", unit, figure, factor=_factor(ours), cpu_ms=cpu_ms)
    if ours.scenario == "push" and ours.case.endswith("unchanged"):
        sent = ours.figures["percent_sent"]
        work = f"Bytes that `arcdock push` sends: {ours.case}"
        yield Row(work, "% of the files", sent, at_most=5, ours_wrong=bool(ours.faults))
    elif ours.scenario == "idle":
        yield row("Idle: memory", "MB", "peak_mb", at_most=600)
        yield row("Idle: CPU", "% of a core", "percent_of_core", at_most=2)
    elif ours.scenario == "backlog":
        yield row("Uploads during a sync backlog", "ms, p99", "p99_ms", at_most=250)
    elif ours.scenario == "gitlab":
        most = 3 if ours.case.endswith("new") else 2
        yield row(f"Requests to GitLab: {ours.case}", "for each ARC", "requests_each", at_most=most)
        work = f"Reads of single projects: {ours.case}"
        yield row(work, "for each ARC", "single_reads_each", at_most=0.1)
    elif ours.scenario == "memory":
        yield row(f"Memory: {ours.case} into git", "MB", "peak_mb", at_most=1000)
    elif ours.scenario == "fairness":
        yield row(f"One upload into git, {ours.case} of another RDI", "s", "seconds", at_most=3)
    elif ours.scenario == "history" and (bound := _HISTORY_BOUNDS.get(ours.case)):
        yield row(f"History: {ours.case}", "ratio", "ratio", at_most=bound)
    elif ours.scenario in ("records", "public") and "ratio" in ours.figures:
        work = f"{ours.scenario.capitalize()}: {ours.case}"
        yield row(work, "ratio", "ratio", at_most=ours.figures["at_most"])
    elif ours.scenario == "huge" and theirs:
        yield row(f"Into git: {ours.case}, against {STOCK}", "s", "seconds", factor=10)
    elif ours.scenario == "convert":
        limit = 30 if ours.case == "480 KB" else None
        yield row(f"Converting {ours.case}", "CPU-ms", "cpu_ms", at_most=limit)
    elif ours.scenario == "zip":
        work = f"Memory to check {ours.case}, beyond that for its one crate"
        yield row(work, "MB", "more_mb", at_most=50)
    elif ours.scenario == "growth":
        yield from _growth(ours)
    elif ours.scenario == "fidelity":
        yield from _fidelity(ours)
    elif not title and ours.scenario not in _SUMMARISED:
        yield _plain(ours, f"`{ours.scenario}`: {ours.case}")


def _factor(result: Result) -> float | None:
    size, _, outcome = result.case.partition(", ")
    if result.scenario in _FLOORS:
        return _FLOORS[result.scenario].get(outcome, {}).get(size)
    if result.scenario in _FACTORS_BY_OUTCOME:
        return _FACTORS_BY_OUTCOME[result.scenario].get(result.case.rpartition(", ")[2])
    return _FACTORS[result.scenario]


def _plain(
    result: Result, work: str, at_most: float | None = None, at_least: float | None = None
) -> Row:
    """The median time of a read, the rate of work on ARCs, or else the whole time."""
    if result.p50_ms and (READ in result.case or "page" in result.case):
        row = Row(work, "ms, p50", result.p50_ms)
    elif result.rate:
        row = Row(work, "ARCs/s", result.rate, cpu_ms=1000 * result.spent_seconds / result.count)
    else:
        row = Row(work, "s", result.seconds)
    return replace(row, at_most=at_most, at_least=at_least, ours_wrong=bool(result.faults))


def _growth(result: Result) -> Iterator[Row]:
    if result.case.endswith(growth.AT_REST):
        yield Row(f"{result.case}, memory", "MB", result.peak_mb or 0)
        for name, size in result.figures.items():
            yield Row(f"{result.case}, disk of {name.removesuffix('_disk_mb')}", "MB", size)
    elif result.case.endswith(growth.NO_INDEX):
        # No CPU time: the meter would also count all that the killed process had ever used.
        yield replace(_plain(result, result.case, at_least=_INDEXED_A_SECOND), cpu_ms=None)
    elif result.case.endswith(growth.COMMON_WORD):
        yield _plain(result, result.case, at_most=60)
    else:
        yield _plain(result, result.case)


def _fidelity(result: Result) -> Iterator[Row]:
    figures, wrong = result.figures, bool(result.faults)
    work = f"{result.case}, {result.count:,} records"
    if "fields" in figures:
        share = 100 * figures[WHOLE] / figures["fields"]
        shares = {f"{figures['fields']:,.0f} fields": ("% whole", share)}
    else:
        shares = {name: ("% right", figures[name]) for name in FIELDS if name in figures}
    for name, (unit, share) in shares.items():
        yield Row(f"{work}: {name}", unit, share, at_least=LEAST_WHOLE, ours_wrong=wrong)


def _per_node(sizes: list[Result]) -> Iterator[Row]:
    # Against the smallest crate, fixed costs would hide a growth that is faster than linear.
    if len(sizes) >= 3:
        quarter, _, whole = sizes[-3:]
        ratio = whole.figures["ms_per_node"] / quarter.figures["ms_per_node"]
        work = f"Time per node: {whole.case} against {quarter.case}"
        yield Row(work, "ratio", ratio, at_most=1.5, ours_wrong=any(r.faults for r in sizes))


def _scale(results: list[Result]) -> Iterator[Row]:
    cases = {result.case: result for result in results}
    reads = [result for case, result in cases.items() if case.startswith(READ)]
    if COMPLETION not in cases:
        return
    first, last, completion = cases[FIRST], cases[LAST], cases[COMPLETION]
    title = f"{last.figures['rdi_size']:,.0f} ARCs"
    wrong = any(result.faults for case, result in cases.items() if not case.startswith(READ))
    kept = first.seconds / last.seconds
    yield Row(f"{title}: last upload rate to first", "ratio", kept, at_least=0.75, ours_wrong=wrong)
    yield Row(f"{title}: completion", "s", completion.seconds, at_most=15, ours_wrong=wrong)
    slowest = max(reads, key=lambda result: result.p99_ms or 0)
    work = f"{title}: slowest read ({slowest.case.removeprefix(READ)})"
    yield Row(work, "ms", slowest.p99_ms or 0, at_most=100, ours_wrong=any(r.faults for r in reads))
    # The start includes one long run of batches, so that working memory is not taken for growth.
    peaks = [result.peak_mb or 0 for result in cases.values()]
    if early := max(peaks[:3]):
        early_count = sum(result.count for result in list(cases.values())[:3])
        work = f"{title}: peak memory to that for the first {early_count:,}"
        yield Row(work, "ratio", max(peaks) / early, at_most=1.25)


def _features(results: list[Result]) -> Iterator[Row]:
    few = {result.case: result for result in results if result.figures["rdi_size"] == FEW}
    for result in results:
        if (small := few.get(result.case)) and small is not result:
            wrong, ms = bool(result.faults + small.faults), 1000 * result.seconds
            yield Row(result.case, "ms", ms, with_few=1000 * small.seconds, ours_wrong=wrong)


def _search(results: list[Result]) -> Iterator[Row]:
    if reads := [result for result in results if result.case.startswith(READ)]:
        slowest = max(reads, key=lambda result: result.p99_ms or 0)
        size, case = slowest.figures["rdi_size"], slowest.case.removeprefix(READ)
        work, wrong = f"{size:,.0f} ARCs: slowest search ({case})", any(r.faults for r in reads)
        yield Row(work, "ms", slowest.p99_ms or 0, at_most=100, ours_wrong=wrong)
    for result in results:
        work, wrong = f"{result.count:,} ARCs: {result.case}", bool(result.faults)
        if result.case == CATALOG:
            yield Row(work, "CPU-s", result.spent_seconds, at_most=0.5, ours_wrong=wrong)
        elif result.case == ERASURE:
            yield Row(work, "MB", result.figures["written_mb"], at_most=100, ours_wrong=wrong)
