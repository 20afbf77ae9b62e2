"""The manual's figures say which commit and which run they come from."""

from benchmarks import page
from benchmarks.results import Result
from benchmarks.session import Plan
from benchmarks.targets import compare

PLAN = Plan([], seconds=3, idle_seconds=0, rdi_size=1000, huge_share=1)


def harvest(server, count, **fields):
    return Result(server, "harvest", "9 KB, new", count=count, seconds=1, **fields)


def test_the_page_is_current():
    assert page.PAGE.read_text() == page.text_of(page.load()), "Run: python -m benchmarks.page"


def test_a_run_replaces_only_its_own_scenarios():
    growth = Result("arcdock", "growth", "10 ARCs: batches", count=77, seconds=1)
    first = page.updated({}, [harvest("arcdock", 111), growth], "aaaaaaa", PLAN)
    results = [harvest("arcdock", 555, foreign_cores=1), harvest("peer", 100)]

    text = page.text_of(page.updated(first, results, "bbbbbbb", PLAN))

    lines = {line.partition(":")[0]: line for line in text.splitlines()}
    assert "| 555 | 100 | 5.5x | 4.6x | yes |" in lines["| Harvest"]
    assert "| 111 |" not in text
    assert "| 77 |" in lines["| 10 ARCs"]
    assert "bbbbbbb" in lines["- `harvest`"]
    assert "other programs" in lines["- `harvest`"]
    assert "aaaaaaa" in lines["- `growth`"]
    assert lines["- `fidelity`"].endswith("not measured.")


def test_a_scenario_that_broke_off_keeps_its_figures():
    first = page.updated({}, [harvest("arcdock", 111)], "aaaaaaa", PLAN)
    broken = Result("arcdock", "harvest", "not measured", faults=["no reply"])
    assert page.updated(first, [harvest("arcdock", 555), broken], "bbbbbbb", PLAN) == first


def test_a_scenario_that_the_text_does_not_name_is_shown_too():
    figures = page.updated({}, [Result("arcdock", "other", "all", 30, 2)], "aaaaaaa", PLAN)
    assert "| `other`: all | ARCs/s | 15 |" in page.text_of(figures)


def test_a_changed_batch_is_held_to_the_baseline():
    ours, old = (
        Result(server, "batch", "9 KB, changed", count=count, seconds=1)
        for server, count in (("arcdock", 500), ("0.1.0", 600))
    )
    _, row = compare([ours, old])
    assert (row.ours, row.met) == (1.2, False)
