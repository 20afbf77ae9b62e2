"""Merging whatever branches a cluster may grow from one ARC."""

from datetime import timedelta
from functools import cache
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arcdock.ingest.model.merging import merge
from arcdock.ingest.model.revising import Content, numbered
from arcdock.ingest.model.syncing import reported
from arcdock.ingest.model.uploading import HarvestContext, Upload
from arcdock.kernel.errors import DuplicateArcError, UnavailableError
from arcdock.kernel.syncs import SyncReport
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


@pytest.mark.parametrize("first_version", [0, 1])
def test_of_two_uploads_into_one_harvest_the_first_stays_and_neither_is_acknowledged_anew(
    first_version,
):
    clock = FakeClock()
    base = Upload("edal", "arc-0", content(0), clock()).apply(None).document
    first, second = (
        Upload("edal", "arc-0", content(version), clock(), HarvestContext("h"))
        for version in (first_version, 2)
    )
    _, merged = merge([upload.apply(base).document for upload in (second, first)])
    assert merged.fingerprint == content(first_version).fingerprint
    with pytest.raises(UnavailableError):
        first.apply(merged)
    with pytest.raises(DuplicateArcError):
        second.apply(merged)


def test_a_number_that_two_branches_gave_reads_the_upload_that_was_not_made_again():
    # Branch 1 has the quorum for 3 and 4. Branch 0 loses, and its uploads are made again.
    branches, _ = grown([(0, 1), (0, 2), (1, 3), (1, 4), (0, 5)])
    arc = merge(branches)[1]
    for version in (1, 2):
        at = arc.last_changed + timedelta(seconds=1)
        arc = Upload("edal", "arc-0", content(version), at).apply(arc).document
    assert [numbered(arc, number).hash for number in (2, 3)] == [
        content(version).fingerprint.hash for version in (3, 4)
    ]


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
