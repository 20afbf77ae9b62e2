"""The checker's rules for promises 1, 4 and 5, on histories that break them."""

import pytest

from tests.faults.checker import miscounts, stale_reads, surplus_revisions
from tests.faults.history import ArcHistory, HarvestHistory, Read, Upload


def arc_with(*versions):
    """Uploads one after the other, at times 0, 2, 4; each is acknowledged a second later."""
    uploads = [Upload(v, None, 2 * n, 2 * n + 1, "changed") for n, v in enumerate(versions)]
    return ArcHistory("edal", "wheat", uploads=uploads)


def promises(faults):
    return [promise for promise, _ in faults]


@pytest.mark.parametrize(
    ("read", "broken"),
    [
        (Read(2, 4, 5), []),
        (Read(1, 2.5, 5), []),
        (Read(1, 4, 5), [1]),
        (Read(2, 1.2, 1.5), [1]),
        (Read(None, 4, 5), [1]),
    ],
)
def test_a_read_shows_the_newest_acknowledged_upload_or_one_under_way(read, broken):
    arc = arc_with(1, 2)
    arc.reads.append(read)
    assert promises(stale_reads(arc)) == broken


@pytest.mark.parametrize(("revision", "broken"), [(2, [4]), (3, []), (4, [4])])
def test_the_revision_counts_changes_and_not_repetitions(revision, broken):
    record = {"revision": revision, "events": []}
    assert promises(surplus_revisions(arc_with(1, 1, 2, 1), record)) == broken


@pytest.mark.parametrize(("counted", "broken"), [("ab", []), ("a", [5]), ("abb", [4])])
def test_a_harvest_counts_each_acknowledged_upload_once(counted, broken):
    harvest = HarvestHistory("edal", sent=set("abc"), acknowledged={"a": "new", "b": "new"})
    zeros = dict.fromkeys(("arcs_updated", "arcs_unchanged", "arcs_missing", "errors"), 0)
    statistics = {"arcs_submitted": len(counted), "arcs_new": len(counted), **zeros}
    rows = [{"identifier": identifier, "outcome": "new"} for identifier in counted]
    report = {"status": "COMPLETED", "statistics": statistics}
    assert promises(miscounts(harvest, report, rows)) == broken
