"""Results as text, JSON and Markdown."""

import json
import os
import platform
from dataclasses import asdict
from pathlib import Path

import psutil

from benchmarks.results import Result
from benchmarks.session import FEW
from benchmarks.targets import Row

_COLUMNS = "{:<12} {:<8} {:<27} {:>7} {:>6} {:>7} {:>7} {:>7} {:>6}  {}"
HEADING = _COLUMNS.format(
    "server", "scenario", "case", "count", "s", "per s", "p50 ms", "p99 ms", "MB", "CPU-ms each"
)


def number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 100 else f"{round(value, 3):.3g}"


def line(result: Result) -> str:
    figures = (result.seconds or None, result.rate, result.p50_ms, result.p99_ms, result.peak_mb)
    further = ", ".join(f"{name} {number(value)}" for name, value in result.figures.items())
    noise = f"NOISY: others used {result.foreign_cores:.1f} cores" if result.is_disturbed else ""
    notes = "; ".join(filter(None, (_cpu(result), further, noise)))
    where = (result.server, result.scenario, result.case)
    text = _COLUMNS.format(*where, result.count or "", *map(number, figures), notes)
    faults = (f"    WRONG: {fault}" for fault in result.faults)
    return "\n".join(filter(None, [text, *faults, result.table]))


def _cpu(result: Result) -> str:
    parts = sorted(result.cpu_ms_each.items(), key=lambda part: -part[1])
    shown = ", ".join(f"{name} {number(round(ms, 2))}" for name, ms in parts if ms >= 0.005)
    return f"{number(sum(ms for _, ms in parts))} ({shown})" if shown else ""


def hardware() -> str:
    models = [
        entry.partition(":")[2].strip()
        for entry in Path("/proc/cpuinfo").read_text().splitlines()
        if entry.startswith("model name")
    ]
    return (
        f"{len(os.sched_getaffinity(0))} cores ({models[0] if models else platform.machine()}), "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, Python {platform.python_version()}"
    )


def as_json(results: list[Result]) -> str:
    derived = ("rate", "cpu_ms_each", "peak_mb")
    rows = [asdict(r) | {name: getattr(r, name) for name in derived} for r in results]
    return json.dumps({"hardware": hardware(), "results": rows}, indent=2) + "\n"


def side_by_side(rows: list[Row]) -> str:
    """A column in which no row has anything is left out."""
    ours, against = ("arcdock", f"With {FEW} ARCs"), ("Peer", "Advantage", "Target", "Met")
    heading = ("Work", "Unit", *ours, *against, "CPU-ms each")
    columns = [
        column for column in zip(heading, *map(_cells, rows), strict=True) if any(column[1:])
    ]
    [kept, *lines] = list(zip(*columns, strict=True)) or [heading]
    return table(kept, lines)


def _cells(row: Row) -> tuple[str, ...]:
    targets = {"{:g}x": row.factor, "≤ {:g}": row.at_most, "≥ {:g}": row.at_least}
    return (
        row.work,
        row.unit,
        number(row.ours) + " (wrong results)" * row.ours_wrong,
        number(row.with_few),
        number(row.theirs) + " (wrong results)" * row.theirs_wrong,
        f"{row.advantage:.1f}x" if row.advantage else "",
        "".join(form.format(value) for form, value in targets.items() if value),
        {True: "yes", False: "**no**", None: ""}[row.met],
        number(row.cpu_ms or None),
    )


def as_markdown(results: list[Result], rows: list[Row]) -> str:
    heading = ("Server", "Work", "Count", "Per s", "p50 ms", "p99 ms", "Peak MB", "CPU-ms each")
    details = [
        (
            r.server,
            f"{r.scenario}: {r.case}",
            *map(number, (r.count or None, r.rate, r.p50_ms, r.p99_ms, r.peak_mb)),
            _cpu(r),
        )
        for r in results
    ]
    faults = [
        f"- {r.server}, {r.scenario}: {r.case}: `{' '.join(fault.replace('`', '').split())}`"
        for r in results
        for fault in r.faults
    ]
    sections = [f"Measured on {hardware()}.", side_by_side(rows), table(heading, details)]
    return "\n\n".join(sections + ["Wrong results:", "\n".join(faults)] * bool(faults)) + "\n"


def table(heading: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = [heading, ("---",) * len(heading), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', r'\|') for c in cells)} |" for cells in lines)
