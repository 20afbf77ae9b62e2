"""What every back end must do, judged by the real git."""

import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from arcdock.gitsync.faults import PassingError, RacedError
from arcdock.gitsync.model import Commit, Listing, Stamp, digest_of
from tests.gitsync.clones import git
from tests.gitsync.samples import START, WORKBOOK, content

STUDY = {"studies/a/isa.study.xlsx": b"study", "studies/a/README.md": b""}


def test_first_sync_makes_a_repository_that_clones(back_end):
    assert back_end.project is None
    report = back_end.publish(1, content(more=STUDY))

    clone = back_end.clone()
    assert clone.files == {WORKBOOK: b"one", "studies/.gitkeep": b"", **STUDY}
    assert clone.git("rev-parse", "main") == report.commit
    assert clone.subjects == [f"Add {back_end.identifier} from edal"]
    assert clone.git("log", "--format=%(trailers:key=Arcdock-Revision,valueonly)") == "1"
    assert (report.url, report.adjustments) == (back_end.project.url, ("A name was cut.",))


def test_a_revision_commits_once_and_says_what_changed(back_end):
    back_end.publish(1, content(more=STUDY))
    second = back_end.publish(2, content("two"), changes="name")
    assert back_end.publish(2, content("two"), changes="name") == second

    clone = back_end.clone()
    assert len(clone.subjects) == 2
    assert clone.files == {WORKBOOK: b"two", "studies/.gitkeep": b""}
    assert clone.git("log", "-1", "--format=%B").startswith(
        f"Update name\n\nChange {WORKBOOK}\nRemove studies/a/README.md\n"
    )


def test_a_newer_revision_commits_even_on_the_same_files(back_end):
    back_end.publish(1, content("A"))
    back_end.publish(3, content("A"))
    stalled = back_end.publish(2, content("B"))

    assert (stalled.commit, stalled.git_revision) == (None, 3)
    assert stalled.git_changed_at == back_end.job(3).changed_at
    assert back_end.clone().files[WORKBOOK] == b"A"


def test_the_same_revision_with_other_content_is_refused(back_end):
    first = back_end.publish(1)
    assert back_end.publish(1, content("other"), arc_hash="other").git_revision == 1
    assert back_end.head().commit == first.commit


def test_a_newer_converter_commits_the_same_revision_again(back_end):
    back_end.publish(1)
    back_end.publish(1, content("better"))
    assert back_end.clone().subjects[0] == "Convert revision 1 anew"


@pytest.mark.parametrize("earlier", [0, 1])
def test_a_worker_that_stalls_after_reading_cannot_push(back_end, earlier):
    if earlier:
        back_end.publish(1)
    listing = Listing(back_end.arc_id, "edal", back_end.identifier, "", "")
    stalled = back_end.repositories.open(back_end.project or back_end.projects.create(listing))
    head = stalled.head()
    newest = back_end.publish(3)

    old = Commit(head and head.commit, content().blobs, "Old", Stamp(2, "h", START, 1, "d"))
    with pytest.raises(RacedError):
        stalled.push(old)
    assert back_end.head().commit == newest.commit


def test_racing_workers_never_go_backwards(back_end):
    def publish(revision):
        for _ in range(200):
            try:
                return back_end.publish(revision)
            except PassingError:
                continue
        raise AssertionError("The sync never ended.")

    with ThreadPoolExecutor(4) as threads:
        reports = list(threads.map(publish, random.Random(1).sample(range(1, 9), 8)))

    clone = back_end.clone()
    trailers = clone.git("log", "--format=%(trailers:key=Arcdock-Revision,valueonly)").split()
    assert trailers[0] == "8"
    assert trailers == sorted(set(trailers), reverse=True)
    assert {r.commit for r in reports if r.commit} == set(clone.git("rev-list", "main").split())


def test_what_users_add_is_kept(back_end):
    back_end.publish(1, content(more=STUDY))
    theirs = {
        ".arc/validation_packages.yml": b"packages",
        ".gitlab-ci.yml": b"jobs",
        "studies/a/README.md": b"Their words",
        "studies/a/resources/deep/er/data.csv": b"1,2",
        "studies/a.b": b"sorts between a/ and a",
        "Größe.txt": b"umlaut",
    }
    clone = back_end.clone().commit(theirs)
    clone.push()
    clone.commit({"result": b"ok"}).push("cqc")

    head = back_end.head()
    assert digest_of(head.files) == head.stamp.files_digest
    back_end.publish(2, content("two", more=STUDY))
    assert back_end.clone().files == {WORKBOOK: b"two", "studies/.gitkeep": b""} | STUDY | theirs
    back_end.publish(3, content("three"))
    after = back_end.clone()
    assert after.files == {WORKBOOK: b"three", "studies/.gitkeep": b"", **theirs}
    assert after.git("show", "origin/cqc:result") == "ok"


def test_a_hand_edit_is_undone_by_the_next_sync(back_end):
    back_end.publish(1, content("one"))
    back_end.clone().commit({WORKBOOK: b"edited", "studies/x/isa.study.xlsx": b"x"}).push()
    back_end.publish(1, content("one"))

    clone = back_end.clone()
    assert clone.files == {WORKBOOK: b"one", "studies/.gitkeep": b""}
    assert clone.subjects[:2] == ["Restore the files of revision 1", "By hand"]


def test_the_guard_sees_through_merges_and_cherry_picks(back_end):
    first = back_end.publish(1)
    clone = back_end.clone().commit({"notes.txt": b"mine"})
    back_end.publish(3)
    clone.git("pull", "--no-rebase", "--no-edit")
    clone.git("commit", "--allow-empty", "--reuse-message", first.commit)
    clone.push()

    assert back_end.publish(2).git_revision == 3


def test_the_peers_history_is_continued(back_end):
    listing = Listing(back_end.arc_id, "edal", back_end.identifier, "Old", "")
    address = back_end.projects.create(listing).git_address
    if not back_end.settings.gitlab_url:
        os.makedirs(address)  # noqa: PTH103
        git(address, "init", "--bare", "--initial-branch=master")
    peer = back_end.clone().commit({WORKBOOK: b"0"}, "Update ARC")
    peer.commit({WORKBOOK: b"one", "assays/old/isa.assay.xlsx": b"x"}, "Update ARC").push()

    back_end.publish(1, content("one"))
    clone = back_end.clone()
    assert clone.subjects == [f"Continue {back_end.identifier} from edal", *["Update ARC"] * 2]
    assert clone.files == {WORKBOOK: b"one", "studies/.gitkeep": b""}


@pytest.mark.parametrize("obstacle", ["studies/a", "LICENSE/terms.txt"])
def test_a_users_file_in_the_way_fails_the_sync_and_stays(back_end, obstacle):
    back_end.publish(1)
    back_end.clone().commit({obstacle: b"mine"}).push()

    report = back_end.publish(2, content(more=STUDY | {"LICENSE": b"terms"}))
    assert "in the way" in report.error
    assert back_end.clone().files[obstacle] == b"mine"


def test_an_identifier_cannot_forge_a_trailer_or_skip_the_pipeline(back_end):
    back_end.identifier += "\n\nArcdock-Revision: 99\n[skip ci]\x1b[2J\0" + "x" * 300
    back_end.arc_id = back_end.job().arc_id
    back_end.publish(1)

    message = back_end.clone().git("log", "--format=%B")
    assert back_end.head().stamp.revision == 1
    assert not {"[", "\x1b"} & set(message)
    assert len(message.splitlines()[0]) == 72
