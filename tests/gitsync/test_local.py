"""Local repositories after crashes, on a failing disk, and after git has worked on them."""

import errno
import fcntl
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arcdock.git.errors import OutageError, TransientError
from tests.gitsync.clones import git
from tests.gitsync.conftest import BackendUnderTest
from tests.gitsync.samples import WORKBOOK, content


def path_of(local):
    return local.settings.git_dir / f"{local.arc_id}.git"


def test_syncs_go_on_after_git_has_repacked(local):
    local.publish(1)
    local.publish(2)
    git(path_of(local), "gc", "--aggressive", "--prune=now")

    assert local.publish(1).git_revision == 2
    assert local.publish(3).commit == git(path_of(local), "rev-parse", "HEAD")
    assert git(path_of(local), "fsck", "--strict", "--full") == ""


def test_a_lock_is_respected_until_it_is_stale(local):
    local.publish(1)
    lock = path_of(local) / "refs/heads/main.lock"
    lock.touch()
    with pytest.raises(TransientError, match="locked"):
        local.publish(2)

    os.utime(lock, (0, 0))
    assert local.publish(2).commit == local.head().commit


def test_a_frozen_process_keeps_its_lock_however_old(local):
    local.publish(1)
    lock = path_of(local) / "refs/heads/main.lock"
    lock.touch()
    os.utime(lock, (0, 0))
    with (path_of(local) / "HEAD").open() as frozen:
        fcntl.flock(frozen, fcntl.LOCK_EX)
        with pytest.raises(TransientError, match="locked"):
            local.publish(2)
    assert lock.exists()


@pytest.mark.parametrize("left", [(), ("HEAD",), ("HEAD", "config", "refs/heads/main")])
def test_a_half_made_repository_is_completed(local, left):
    path_of(local).mkdir(parents=True)
    for name in left:
        (path_of(local) / name).parent.mkdir(parents=True, exist_ok=True)
        (path_of(local) / name).touch()

    local.publish(1)
    assert local.clone().files[WORKBOOK] == b"revision 1"


@pytest.mark.parametrize("earlier", [0, 1])
def test_a_disk_that_fills_at_any_write_loses_nothing(tmp_path, monkeypatch, earlier):
    fsync = os.fsync
    for room in range(10 if not earlier else 7):
        local = BackendUnderTest(tmp_path, git_dir=tmp_path / "git")
        before = local.publish(1).commit if earlier else None
        writes = iter(range(room))

        def flush_until_full(file, writes=writes):
            if next(writes, None) is None:
                raise OSError(errno.ENOSPC, "No space left on device", str(tmp_path))
            return fsync(file)

        with monkeypatch.context() as patch, pytest.raises(OutageError) as outage:
            patch.setattr(os, "fsync", flush_until_full)
            local.publish(2)
        assert str(outage.value) == "The repositories' disk fails: No space left on device."
        assert (local.project and local.head().commit) == before

        assert local.publish(2).commit == git(path_of(local), "rev-parse", "HEAD")
        git(path_of(local), "fsck", "--strict")
    assert not list((tmp_path / "git/.incoming").iterdir())


def test_all_that_a_commit_needs_is_flushed_before_it_is_reported(local, monkeypatch):
    flushed = set()
    monkeypatch.setattr(os, "fsync", lambda file: flushed.add(os.fstat(file).st_ino))

    def inodes(*paths):
        return {path.stat().st_ino for path in paths}

    local.publish(1)
    path = path_of(local)
    assert inodes(path.parent, path, *path.rglob("*")) <= flushed

    flushed.clear()
    commit = local.publish(2).commit
    new = [path / "refs/heads/main", *path.glob(f"objects/pack/*{commit}*")]
    assert inodes(*new, *(file.parent for file in new)) <= flushed


def test_lost_objects_fail_that_arc_without_naming_a_path(local):
    local.publish(1)
    shutil.rmtree(path_of(local) / "objects/pack")
    error = local.publish(2).error
    assert "damaged" in error
    assert "/" not in error


def test_the_probe_clears_abandoned_drafts_only(local):
    local.projects.probe()
    old, new = (local.settings.git_dir / ".incoming" / name for name in ("old", "new"))
    old.mkdir()
    new.mkdir()
    os.utime(old, (0, 0))
    local.projects.probe()
    assert (old.exists(), new.exists()) == (False, True)


_names = st.text("aB0_ -", min_size=1, max_size=3)
_files = st.dictionaries(
    st.builds(
        "studies/{}/{}".format, _names, st.sampled_from(["isa.study.xlsx", "isa.datamap.xlsx"])
    ),
    st.binary(max_size=2),
    max_size=6,
)


@settings(derandomize=True, max_examples=20, deadline=None, database=None)
@given(st.lists(_files, min_size=1, max_size=3))
def test_git_reads_back_any_series_of_files(tmp_path_factory, revisions):
    folder = Path(tmp_path_factory.mktemp("series"))
    local = BackendUnderTest(folder, git_dir=folder)
    for revision, files in enumerate(revisions, 1):
        local.publish(revision, last := content(more=files))

    listed = git(path_of(local), "ls-tree", "-r", "--format=%(objectname)%(path)", "main")
    assert {line[40:]: line[:40] for line in listed.splitlines()} == last.files
    assert git(path_of(local), "fsck", "--strict") == ""
