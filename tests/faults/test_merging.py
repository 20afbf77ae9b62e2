"""Merging whatever branches a cluster may grow from one ARC."""

from functools import cache, partial
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arcdock.contracts.syncs import SyncReport
from arcdock.ingest.arcs.model.confirming import confirm
from arcdock.ingest.arcs.model.merging import merge
from arcdock.ingest.arcs.model.revising import Content, is_shadowed, numbered
from arcdock.ingest.arcs.model.syncing import reported
from arcdock.ingest.arcs.model.uploading import HarvestContext, Upload
from arcdock.kernel.errors import DuplicateArcError, UnavailableError
from tests.faults.traffic import crate_of
from tests.support.fakes import FakeClock

SYNC = None


@cache
def content(version):
    return Content.of(crate_of("arc-0", version))


def grown(steps):
    """Each step uploads a version to a branch, or syncs it. Also gives what git may hold."""
    clock = FakeClock()
    branches = [Upload("edal", "arc-0", content(0), clock()).apply(None).document] * 3
    pushed = set()
    for number, (branch, version) in enumerate(steps):
        arc = branches[branch]
        if version is SYNC:
            report = SyncReport(arc.arc_id, arc.sync.ticket, arc.revision, arc.fingerprint.hash)
            branches[branch] = reported(arc, report, clock()) or arc
        else:
            upload = Upload(
                "edal", "arc-0", content(version), clock(), HarvestContext(f"h{number}")
            )
            branches[branch] = upload.apply(arc).document
        pushed.add((branches[branch].revision, branches[branch].fingerprint.hash))
    return branches, pushed


def sent(base, version, at, harvest_id=None, *, confirmed=False):
    """The ARC after an upload in a cluster, and the step that confirms that."""
    harvest = HarvestContext(harvest_id, retrying=True) if harvest_id else None
    edit = Upload("edal", "arc-0", content(version), at, harvest, tentative=True).apply(base)
    confirming = partial(confirm, edit.result, harvest_id)
    return confirming(edit.document).document if confirmed else edit.document, confirming


@pytest.mark.parametrize("won, lost", [(1, 2), (0, 2), (1, 0)])
@pytest.mark.parametrize("loser_began_first", [True, False])
def test_of_two_uploads_into_one_harvest_the_acknowledged_one_stays(won, lost, loser_began_first):
    clock = FakeClock()
    base, _ = sent(None, 0, clock(), confirmed=True)
    times = sorted([clock(), clock()], reverse=loser_began_first)
    winner, _ = sent(base, won, times[0], "h", confirmed=True)
    loser, confirm_loser = sent(base, lost, times[1], "h")
    _, merged = merge([loser, winner])
    assert [one.hash for one in merged.revisions] == [one.hash for one in winner.revisions]
    assert merged.events == winner.events
    with pytest.raises(UnavailableError):
        confirm_loser(merged)
    with pytest.raises(DuplicateArcError):
        sent(merged, lost, clock(), "h")


def test_of_two_unconfirmed_uploads_one_can_be_confirmed_and_a_late_rival_does_not_undo_that():
    clock = FakeClock()
    (first, confirm_first), (second, confirm_second) = (sent(None, n, clock(), "h") for n in (1, 2))
    _, merged = merge([second, first])
    with pytest.raises(UnavailableError):
        confirm_second(merged)
    acknowledged = confirm_first(merged)
    _, merged = merge([acknowledged.document, confirm_second(second).document])
    told = numbered(merged, 1)
    assert told.hash == merged.fingerprint.hash == content(1).fingerprint.hash


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(0, 2), min_size=1, max_size=7))
def test_each_acknowledged_revision_keeps_its_number_beside_branches_without_a_quorum(steps):
    clock, told = FakeClock(), {1: 0}
    branches = [sent(None, 0, clock(), confirmed=True)[0]] * 3
    for version, branch in enumerate(steps, 1):
        branches[branch], _ = sent(branches[branch], version, clock(), confirmed=branch == 0)
        if branch == 0:
            told[branches[0].revision] = version
    _, merged = merge(branches)
    for number, version in told.items():
        assert numbered(merged, number).hash == content(version).fingerprint.hash
    listed = [one.revision for one in merged.revisions if not is_shadowed(merged, one)]
    assert len(listed) == len(set(listed))
    if len(told) > 1:
        assert merged.fingerprint == content(told[max(told)]).fingerprint


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from([0, 1, 2, SYNC])), max_size=7))
def test_a_merger_keeps_the_latest_content_and_every_count_and_can_follow_any_push(steps):
    branches, pushed = grown(steps)
    keeper, merged = merge(branches)
    assert all(merge(order)[1] == merged for order in permutations(branches))
    latest = max(branches, key=lambda arc: arc.last_changed)
    assert merged.fingerprint == keeper.fingerprint == latest.fingerprint
    assert merged.marks.keys() == {id for arc in branches for id in arc.marks}
    own = (merged.revision, merged.fingerprint.hash)
    assert all(revision < merged.revision for revision, _ in pushed - {own})
    assert merged.sync.owed_since or merged.sync.revision == merged.revision
    # After a crash before the other leaves were deleted, it is merged with them again.
    again = merge([merged, *(arc for arc in branches if arc is not keeper)])[1]
    assert (again.revision, again.fingerprint) == (merged.revision, merged.fingerprint)
