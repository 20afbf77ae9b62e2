"""Sets arcdock's results beside the peer's and holds them to the targets."""

from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.results import LOAD_GENERATOR, Result
from benchmarks.scenarios import history
from benchmarks.scenarios.scale import COMPLETION, FIRST, LAST, READ
from benchmarks.scenarios.search import CATALOG
from benchmarks.scenarios.syncs import STOCK
from benchmarks.servers import PEER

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
_HARVEST = {
    "new": {"1.5 KB": 4, "9 KB": 5, "30 KB": 7, "480 KB": 15},
    "unchanged": {"1.5 KB": 5, "9 KB": 6, "30 KB": 8, "480 KB": 25},
    "changed": {"1.5 KB": 4, "9 KB": 5, "30 KB": 5, "480 KB": 15},
}
# For any size: one factor, or one for each outcome.
_HISTORY_BOUNDS = {history.SPACE: 3, history.REVERT: 2, history.FEED: 1.5}
_FACTORS = {"git": 10, "batch": 10, "grpc": 10, "single": 2, "gitlab": 10}
_BY_OUTCOME = {"push": {"new": 20, "unchanged": 100}, "night": {"new": 40, "unchanged": 60}}
_AGAINST_HARVEST = ("batch", "grpc", "push")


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
        return self.advantage >= self.factor if self.factor and self.advantage else None


def compare(results: list[Result]) -> list[Row]:
    measured = [result for result in results if result.seconds]
    others = {(r.scenario, r.case): r for r in measured if r.server in (PEER, STOCK)}
    ours = [result for result in measured if result.server not in (PEER, STOCK)]
    rows: list[Row] = []
    for result in ours:
        baseline = "harvest" if result.scenario in _AGAINST_HARVEST else result.scenario
        rows += _paired(result, others.get((baseline, result.case)))
    rows += _growth([result for result in ours if result.scenario == "huge"])
    rows += _scale({result.case: result for result in ours if result.scenario == "scale"})
    rows += _search([result for result in ours if result.scenario == "search"])
    return rows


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
        yield row(f"{title}: {ours.case}", unit, figure, factor=_factor(ours))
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
    elif ours.scenario == "records" and "ratio" in ours.figures:
        yield row(f"Records: {ours.case}", "ratio", "ratio", at_most=ours.figures["at_most"])
    elif ours.scenario == "huge" and theirs:
        yield row(f"Into git: {ours.case}, against {STOCK}", "s", "seconds", factor=10)


def _factor(result: Result) -> float | None:
    size, _, outcome = result.case.rpartition(", ")
    if result.scenario == "harvest":
        return _HARVEST[outcome].get(size)
    if result.scenario in _BY_OUTCOME:
        return _BY_OUTCOME[result.scenario][outcome]
    is_ours_alone = result.scenario == "gitlab" and outcome == "changed"
    return None if is_ours_alone else _FACTORS[result.scenario]


def _growth(sizes: list[Result]) -> Iterator[Row]:
    # Against the smallest crate, fixed costs would hide a growth that is faster than linear.
    if len(sizes) >= 3:
        quarter, _, whole = sizes[-3:]
        ratio = whole.figures["ms_per_node"] / quarter.figures["ms_per_node"]
        work = f"Time per node: {whole.case} against {quarter.case}"
        yield Row(work, "ratio", ratio, at_most=1.5, ours_wrong=any(r.faults for r in sizes))


def _scale(cases: dict[str, Result]) -> Iterator[Row]:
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


def _search(results: list[Result]) -> Iterator[Row]:
    if reads := [result for result in results if result.case.startswith(READ)]:
        slowest = max(reads, key=lambda result: result.p99_ms or 0)
        size, case = slowest.figures["rdi_size"], slowest.case.removeprefix(READ)
        work, wrong = f"{size:,.0f} ARCs: slowest search ({case})", any(r.faults for r in reads)
        yield Row(work, "ms", slowest.p99_ms or 0, at_most=100, ours_wrong=wrong)
    for result in results:
        if result.case == CATALOG:
            spent = sum(result.cpu_seconds.values()) - result.cpu_seconds[LOAD_GENERATOR]
            work = f"{result.count:,} ARCs: {CATALOG}"
            yield Row(work, "CPU-s", spent, at_most=0.5, ours_wrong=bool(result.faults))
