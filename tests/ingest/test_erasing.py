"""When an erasure is complete, and what the ledger makes of a store from any earlier time."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arcdock.contracts.syncs import SyncReport
from arcdock.ingest.arcs.model.arc import ArcStatus, Wait
from arcdock.ingest.arcs.model.erasing import (
    erased,
    progressed,
    unblocked,
    waits_for,
    without_project,
)
from arcdock.ingest.arcs.model.reverting import allowed
from arcdock.ingest.arcs.model.revising import Content
from arcdock.ingest.arcs.model.syncing import is_due, reported
from arcdock.ingest.arcs.model.uploading import Upload
from arcdock.ingest.restores.model import entry_of, honoured
from arcdock.kernel import clock
from arcdock.kernel.errors import ArcdockError
from tests.crate.samples import crate_bytes

NOW = datetime(2030, 1, 1, tzinfo=UTC)
YEAR = timedelta(days=365)


def uploaded(arc, name, at=NOW):
    return Upload("edal", "a", Content.of(crate_bytes("a", name=name)), at).apply(arc).document


def synced(arc, at=NOW, **fields):
    report = SyncReport(arc.arc_id, arc.sync.ticket, arc.revision, arc.fingerprint.hash, **fields)
    return reported(arc, report, at) or arc


def told(arc, part, cause="", at=NOW):
    return progressed(arc, arc.erasure.began, part, Wait(cause, at))


def test_an_erasure_waits_for_each_replica_that_still_speaks():
    arc = synced(synced(erased(uploaded(None, "Erika"), None, "Why", NOW)))
    for part in ("ingest 1", "harvest 1"):
        arc = told(arc, part)
    assert ["ledger" in cause for cause in waits_for(arc)] == [True]
    arc = told(told(arc, "ingest 2", "Its index."), "ledger")
    assert waits_for(arc) == ["Its index."]
    assert unblocked(arc, NOW + timedelta(minutes=1)) is None
    assert waits_for(unblocked(arc, NOW + timedelta(minutes=3))) == []
    assert waits_for(told(arc, "ingest 2")) == []


def test_a_clock_that_jumped_ahead_and_back_holds_up_no_removal():
    arc = synced(erased(uploaded(None, "Erika"), None, "Why", NOW + YEAR), NOW + YEAR)
    assert not is_due(arc, NOW)
    assert is_due(unblocked(arc, NOW), NOW)
    assert erased(allowed(arc), None, "Again", NOW).erasure.at > arc.erasure.at


@pytest.mark.parametrize("step", [YEAR, timedelta(seconds=1)])
def test_the_clock_follows_only_a_large_step_back(monkeypatch, step):
    times = iter([NOW, NOW + step, NOW])
    monkeypatch.setattr(clock, "datetime", type("Time", (), {"now": lambda _: next(times)}))
    now = clock.SystemClock()
    assert (now() < now()) == (step != YEAR)


def test_an_operator_vouches_for_a_project_that_gitlab_does_not_show():
    arc = erased(synced(uploaded(None, "Erika"), project_id="7"), None, "Why", NOW)
    arc = synced(arc, error="GitLab shows no project 7")
    assert erased(arc, None, "Again", NOW).sync.project_id == "7"
    assert erased(without_project(arc), None, "Again", NOW).sync.project_id == ""


@given(st.lists(st.sampled_from(["upload", "erase", "allow", "sync"]), max_size=14))
def test_no_backup_brings_back_what_was_erased_or_removes_a_later_repository(steps):
    arc = synced(uploaded(None, "0"), project_id="0")
    backups, erased_at, has_returned, is_allowed = [None, arc], 0, False, True
    for number, step in enumerate(steps, 1):
        at = NOW + timedelta(minutes=number)
        if step == "erase":
            arc, erased_at = erased(arc, None, "Why", at, "key", ("sign",)), number
            has_returned = is_allowed = False
        elif step == "allow":
            arc, is_allowed = allowed(arc), True
        elif step == "sync":
            arc = synced(arc, at)
        else:
            try:
                arc, has_returned = uploaded(arc, str(number), at), True
            except ArcdockError:
                continue
        backups.append(arc)
    for backup in backups if erased_at else ():
        entry = entry_of(arc, arc.erasure)
        restored = honoured(entry, NOW + YEAR, backup).document or backup
        assert restored.name is None or int(restored.name) > erased_at
        assert (restored.erasure.key, restored.erasure.signs) == ("key", ("sign",))
        assert is_allowed or not restored.erasure.allowed
        if has_returned and restored.status is ArcStatus.ERASED:
            assert (restored.erasure.allowed, restored.sync.owed_since) == (True, None)
        assert honoured(entry, NOW + YEAR, restored).document is None
