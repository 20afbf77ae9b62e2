"""The checker's rules for reads, revisions and counts, on histories that break them."""

import pytest

from tests.faults.checker import (
    is_left_behind,
    miscounts,
    second_uploads,
    surplus_revisions,
    wrong_order,
    wrong_reads,
)
from tests.faults.history import ABSENT, ArcHistory, HarvestHistory, History, Read, Upload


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


def restored(*later):
    """Versions 1 and 2 are in the backup, and 3 is lost. The `later` ones follow the restore."""
    arc = arc_with(1, 2, 3)
    History(arcs={arc.arc_id: arc}).roll_back(backed_up=3.5, restored=5.5)
    arc.uploads += arc_with(1, 2, 3, *later).uploads[3:]
    return arc


@pytest.mark.parametrize(
    ("read", "broken"),
    [
        (Read(2, 5.6, 6), []),
        (Read(3, 5.6, 6), [1]),
        (Read(1, 5.6, 6), [1]),
        (Read(ABSENT, 5.6, 6), [1]),
        (Read(3, 5.1, 5.2), []),
        (Read(2, 5.1, 5.2), [1]),
    ],
)
def test_a_restore_loses_what_came_after_the_backup_and_no_more(read, broken):
    arc = restored()
    arc.reads.append(read)
    assert promises(wrong_reads(arc)) == broken


@pytest.mark.parametrize(
    ("later", "revision", "broken"), [([], 2, []), ([], 3, [4]), ([4], 4, []), ([4], 5, [4])]
)
def test_only_a_change_after_a_restore_skips_the_lost_revisions(later, revision, broken):
    record = {"revision": revision, "events": []}
    assert promises(surplus_revisions(restored(*later), record)) == broken


@pytest.mark.parametrize(
    ("later", "revisions", "broken"),
    [([3], [2, 3, 3], []), ([3], [3, 3, 3], [4]), ([4], [2, 3, 3], [4]), ([3], [3, 2], [3])],
)
def test_git_repeats_a_revision_only_for_lost_content_that_is_sent_again(later, revisions, broken):
    assert promises(wrong_order(restored(*later), revisions)) == broken


def test_a_failed_sync_is_excused_only_while_git_has_what_a_restore_took():
    record = {"revision": 2, "sync": {"state": "FAILED", "error": "The store was restored."}}
    assert is_left_behind(restored(), record, {"commit": 3})
    assert not is_left_behind(restored(), record, {"commit": 1})
    assert not is_left_behind(restored(4), record, {"commit": 3})
    assert not is_left_behind(arc_with(1, 2), record, {"commit": 3})


def test_revisions_that_one_restore_had_skipped_stay_skipped_after_another():
    arc = restored(4, 4)
    History(arcs={arc.arc_id: arc}).roll_back(backed_up=7.5, restored=9.5)
    assert promises(surplus_revisions(arc, {"revision": 4, "events": []})) == []
    assert promises(surplus_revisions(arc, {"revision": 5, "events": []})) == [4]
