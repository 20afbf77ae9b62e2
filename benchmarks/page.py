"""Writes docs/performance.md from the text in method.md and the figures in figures.json.

A run with --page replaces the figures of its own scenarios. The others keep theirs, with the
commit that they were measured on. Run this module to write the page after a change to the text.
"""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import msgspec

from benchmarks import report
from benchmarks.plot import plot
from benchmarks.results import Result
from benchmarks.servers import PEER
from benchmarks.session import Plan
from benchmarks.targets import Row, by_scenario

_HERE = Path(__file__).parent
PAGE = _HERE.parent / "docs/performance.md"
METHOD = _HERE / "method.md"
_FIGURES = _HERE / "figures.json"
_PLOT = _HERE.parent / "docs/images/performance.svg"
_PRODUCT = ("src", "services", "gateway", "requirements.lock")
_NOTICE = "<!-- Written by benchmarks/page.py. To change the text, edit benchmarks/method.md. -->"
# A line of method.md that stands for the table of these scenarios.
_TABLE = re.compile(r"^\{figures: (.*)\}$", re.M)


@dataclass(frozen=True)
class Run:
    commit: str
    hardware: str
    conditions: str


@dataclass(frozen=True)
class Measured:
    run: Run
    rows: list[Row]


type Figures = dict[str, Measured]


def current_commit() -> str:
    def git(*words: str) -> str:
        return subprocess.check_output(["git", *words], cwd=_HERE.parent, text=True).strip()

    is_changed = bool(git("status", "--porcelain", "--", *_PRODUCT))
    return git("rev-parse", "--short", "HEAD") + " with uncommitted changes" * is_changed


def load() -> Figures:
    return msgspec.json.decode(_FIGURES.read_bytes(), type=dict[str, Measured])


def updated(figures: Figures, results: list[Result], commit: str, plan: Plan) -> Figures:
    """A scenario that broke off keeps its earlier figures, since its rows would be incomplete."""
    broken = {r.scenario for r in results if not r.seconds and r.faults and r.server != PEER}
    new = {
        scenario: Measured(
            Run(commit, report.hardware(), _conditions(scenario, results, plan)), rows
        )
        for scenario, rows in by_scenario(results).items()
        if rows and scenario not in broken
    }
    return figures | new


def _conditions(scenario: str, results: list[Result], plan: Plan) -> str:
    conditions = [f"`--seconds {plan.seconds:g} --rdi-size {plan.rdi_size}`"]
    if plan.sample and scenario in ("night", "fidelity"):
        conditions.append(f"a sample of {plan.sample} records")
    if any(result.is_disturbed for result in results if result.scenario == scenario):
        conditions.append("other programs used the cores meanwhile")
    return "; ".join(conditions)


def text_of(figures: Figures) -> str:
    """`{figures: *}` stands for every scenario that no other table names."""
    method = METHOD.read_text()
    named = {scenario for names in _TABLE.findall(method) for scenario in names.split()}

    def table(line: re.Match[str]) -> str:
        scenarios = [name for name in line[1].split() if name != "*"]
        if "*" in line[1]:
            scenarios += [name for name in figures if name not in named]
        return _section(figures, scenarios)

    return f"{_NOTICE}\n{_TABLE.sub(table, method)}"


def _section(figures: Figures, scenarios: list[str]) -> str:
    rows: list[Row] = []
    runs: dict[Run | None, list[str]] = {}
    for scenario in scenarios:
        measured = figures.get(scenario)
        rows += measured.rows if measured else []
        runs.setdefault(measured.run if measured else None, []).append(f"`{scenario}`")
    origins = [
        f"- {', '.join(names)}: "
        + (f"commit {run.commit}, on {run.hardware}; {run.conditions}." if run else "not measured.")
        for run, names in runs.items()
    ]
    return "\n".join([report.side_by_side(rows), "", *origins] if rows else origins)


def write(figures: Figures) -> None:
    # One line for each row, so that a diff shows which figures have moved.
    lines = re.sub(rb'(\{"work"|"\w+":\{"run")', rb"\n\1", msgspec.json.encode(figures))
    _FIGURES.write_bytes(lines + b"\n")
    PAGE.write_text(text_of(figures))
    plot([row for measured in figures.values() for row in measured.rows], _PLOT)


if __name__ == "__main__":
    write(load())
