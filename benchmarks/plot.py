"""The side-by-side comparison as a bar chart."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.report import number
from benchmarks.targets import Row


def plot(rows: list[Row], path: Path) -> None:
    """One bar for each row that has a figure from both sides, with its target marked."""
    rows = [row for row in rows if row.advantage and row.factor]
    if not rows:
        path.unlink(missing_ok=True)
        return
    figure = Figure(figsize=(10, 1.2 + 0.26 * len(rows)), layout="constrained")
    axes = figure.subplots()
    places = range(len(rows))
    colours = ["#2a7ab0" if row.met else "#d98a2b" for row in rows]
    axes.barh(places, [row.advantage or 0 for row in rows], color=colours)
    axes.scatter([row.factor or 0 for row in rows], places, marker="|", s=170, color="black")
    for place, row in enumerate(rows):
        text = f"  {row.advantage:.1f}x ({number(row.ours)} to {number(row.theirs)} {row.unit})"
        axes.text(max(row.advantage or 0, row.factor or 0), place, text, va="center", size=8)
    axes.set_yticks(places, [row.work for row in rows], size=9)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.set_xlim(0, 1.35 * axes.get_xlim()[1])
    axes.set_xlabel("Times as fast as the peer. The mark is the target; orange misses it.")
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "arcdock"}):
        figure.savefig(path, metadata={"Date": None})
