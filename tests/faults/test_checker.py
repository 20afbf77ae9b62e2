"""The checker's rules for reads, revisions and counts, on histories that break them."""

import pytest

from tests.faults.checker import miscounts, second_uploads, surplus_revisions, wrong_reads
from tests.faults.history import ABSENT, ArcHistory, HarvestHistory, Read, Upload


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
        (Read(ABSENT, 0.5, 5), []),
        (Read(ABSENT, 1.5, 5), [1]),
    ],
)
def test_a_read_shows_the_newest_acknowledged_upload_or_one_under_way(read, broken):
    arc = arc_with(1, 2)
    arc.reads.append(read)
    assert promises(wrong_reads(arc)) == broken


@pytest.mark.parametrize(
    ("fate", "broken"),
    [({}, []), ({"given_up": 0.5}, []), ({"given_up": -1}, [8]), ({"refused": True}, [9])],
)
def test_an_unacknowledged_upload_may_show_unless_it_was_refused_or_given_up_first(fate, broken):
    arc = arc_with(1)
    arc.uploads.append(Upload(7, None, began=-2, **fate))
    arc.reads.append(Read(7, 4, 5))
    assert promises(wrong_reads(arc)) == broken


@pytest.mark.parametrize(("taken", "broken"), [([], []), ([2], []), ([1], [7]), ([1, 2], [7])])
def test_of_two_uploads_into_one_harvest_one_is_taken_and_stays(taken, broken):
    arc = arc_with(*taken)
    arc.sent_twice, arc.reads = True, [Read(2, 9, 10)]
    assert promises(second_uploads(arc)) == broken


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
