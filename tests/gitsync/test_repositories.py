"""What every backend must do, judged by the real git."""

import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from arcdock.git.errors import BranchMovedError, TransientError
from arcdock.gitsync.sync.model import Commit, Labels, Trailers
from tests.gitsync.clones import git
from tests.gitsync.samples import START, WORKBOOK, content

STUDY = {"studies/a/isa.study.xlsx": b"study", "studies/a/README.md": b""}
CURATED = {
    "LICENSE": b"Their terms",
    "workflows/mine/workflow.cwl": b"cwlVersion: v1.2",
    "studies/theirs/isa.study.xlsx": b"Their study",
    "studies/theirs/resources/.gitkeep": b"",
}


def test_first_sync_makes_a_repository_that_clones(backend):
    assert backend.project is None
    report = backend.publish(1, content(more=STUDY))

    clone = backend.clone()
    assert clone.files == {WORKBOOK: b"one", "studies/.gitkeep": b"", **STUDY}
    assert clone.git("rev-parse", "main") == report.commit
    assert clone.subjects == [f"Add {backend.identifier} from edal"]
    assert clone.git("log", "--format=%(trailers:key=Arcdock-Revision,valueonly)") == "1"
    assert (report.url, report.adjustments) == (backend.project.url, ("A name was cut.",))


def test_a_revision_commits_once_and_says_what_changed(backend):
    backend.publish(1, content(more=STUDY))
    second = backend.publish(2, content("two"), changes="name")
    assert backend.publish(2, content("two"), changes="name") == second

    clone = backend.clone()
    assert len(clone.subjects) == 2
    assert clone.files == {WORKBOOK: b"two", "studies/.gitkeep": b""}
    assert clone.git("log", "-1", "--format=%B").startswith(
        f"Update name\n\nChange {WORKBOOK}\nRemove studies/a/README.md\n"
    )


def test_a_newer_revision_commits_even_on_the_same_files(backend):
    backend.publish(1, content("A"))
    backend.publish(3, content("A"))
    stalled = backend.publish(2, content("B"))

    assert (stalled.commit, stalled.git_revision) == (None, 3)
    assert stalled.git_changed_at == backend.job(3).changed_at
    assert backend.clone().files[WORKBOOK] == b"A"


def test_the_same_revision_with_other_content_is_refused(backend):
    first = backend.publish(1)
    assert backend.publish(1, content("other"), arc_hash="other").git_revision == 1
    assert backend.head().commit == first.commit


def test_a_newer_converter_commits_the_same_revision_again(backend):
    backend.publish(1)
    backend.publish(1, content("better"))
    assert backend.clone().subjects[0] == "Convert revision 1 anew"


@pytest.mark.parametrize("earlier", [0, 1])
def test_a_worker_that_stalls_after_reading_cannot_push(backend, earlier):
    if earlier:
        backend.publish(1)
    labels = Labels(backend.arc_id, "edal", backend.identifier, "", "")
    stalled = backend.open(backend.project or backend.projects.create(labels))
    head = stalled.head()
    newest = backend.publish(3)

    old = Commit(head and head.commit, content().blobs, "Old", Trailers(2, "h", START, 1, "d"))
    with pytest.raises(BranchMovedError):
        stalled.push(old)
    assert backend.head().commit == newest.commit


def test_racing_workers_never_go_backwards(backend):
    def publish(revision):
        for _ in range(200):
            try:
                return backend.publish(revision)
            except TransientError:
                continue
        raise AssertionError("The sync never ended.")

    with ThreadPoolExecutor(4) as threads:
        reports = list(threads.map(publish, random.Random(1).sample(range(1, 9), 8)))

    clone = backend.clone()
    trailers = clone.git("log", "--format=%(trailers:key=Arcdock-Revision,valueonly)").split()
    assert trailers[0] == "8"
    assert trailers == sorted(set(trailers), reverse=True)
    assert {r.commit for r in reports if r.commit} == set(clone.git("rev-list", "main").split())


def test_what_users_add_is_kept(backend):
    backend.publish(1, content(more=STUDY))
    theirs = {
        ".arc/validation_packages.yml": b"packages",
        ".gitlab-ci.yml": b"jobs",
        "studies/a/README.md": b"Their words",
        "studies/a/resources/deep/er/data.csv": b"1,2",
        "studies/a.b": b"sorts between a/ and a",
        "Größe.txt": b"umlaut",
    }
    clone = backend.clone().commit(theirs)
    clone.push()
    clone.commit({"result": b"ok"}).push("cqc")

    assert not backend.head().edited
    backend.publish(2, content("two", more=STUDY))
    assert backend.clone().files == {WORKBOOK: b"two", "studies/.gitkeep": b""} | STUDY | theirs
    backend.publish(3, content("three"))
    after = backend.clone()
    assert after.files == {WORKBOOK: b"three", "studies/.gitkeep": b"", **theirs}
    assert after.git("show", "origin/cqc:result") == "ok"


def test_a_hand_edit_of_a_workbook_is_undone_by_the_next_sync(backend):
    backend.publish(1, content("one", more=STUDY))
    backend.clone().commit({WORKBOOK: b"edited", "studies/a/isa.study.xlsx": None}).push()
    backend.publish(1, content("one", more=STUDY))

    clone = backend.clone()
    assert clone.files == {WORKBOOK: b"one", "studies/.gitkeep": b"", **STUDY}
    assert clone.subjects[:2] == ["Restore the files of revision 1", "By hand"]


def test_a_curators_files_stay_though_arcdock_writes_their_kinds(backend):
    backend.publish(1, content(more=STUDY))
    backend.clone().commit(CURATED).push()
    assert not backend.head().edited
    backend.publish(1, content(more=STUDY))
    backend.publish(2, content("2"))
    report = backend.publish(3, content("3"))

    clone = backend.clone()
    assert clone.files == {WORKBOOK: b"3", "studies/.gitkeep": b"", **CURATED}
    assert (len(clone.subjects), report.adjustments) == (4, ("A name was cut.",))


def test_a_file_that_the_first_converter_never_wrote_is_a_curators(backend, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("arcdock.gitsync.sync.use_cases.publish.CONVERTER_VERSION", 1)
        backend.publish(1, content(more=STUDY | (theirs := {"runs/a/run.yml": b"inputs"})))
    backend.publish(2, content())
    assert backend.clone().files == {WORKBOOK: b"one", "studies/.gitkeep": b"", **theirs}


def test_a_readme_follows_the_crate_until_a_curator_edits_it(backend):
    backend.publish(1, content(more={"README.md": b"One"}))
    backend.publish(2, content(more={"README.md": b"Two"}))
    assert backend.clone().files["README.md"] == b"Two"
    backend.clone().commit({"README.md": b"Their words"}).push()
    backend.publish(3, content(more={"README.md": b"Three"}))
    assert backend.clone().files["README.md"] == b"Their words"


def test_a_readme_from_before_arcdock_wrote_any_is_a_curators(backend, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("arcdock.gitsync.sync.use_cases.publish.CONVERTER_VERSION", 2)
        backend.publish(1, content(more=STUDY | {"README.md": b"Their words"}))
    backend.publish(2, content(more={"README.md": b"Ours"}))
    theirs = {"README.md": b"Their words"}
    assert backend.clone().files == {WORKBOOK: b"one", "studies/.gitkeep": b"", **theirs}


def test_a_licence_that_a_curator_rewrote_is_kept_and_reported_until_removed(backend):
    backend.publish(1, content(more={"LICENSE": b"CC0"}))
    backend.clone().commit({"LICENSE": b"The full text"}).push()
    for revision in (1, 2, 3):
        report = backend.publish(revision, content(more={"LICENSE": b"CC0"}))
        assert report.adjustments[0].startswith("'LICENSE' was added or changed by hand")
    assert backend.clone().files["LICENSE"] == b"The full text"

    backend.clone().commit({"LICENSE": None}).push()
    backend.publish(3, content(more={"LICENSE": b"CC0"}))
    assert backend.clone().files["LICENSE"] == b"CC0"


def test_a_study_that_a_curator_edited_outlives_the_crates(backend):
    backend.publish(1, content(more=STUDY))
    backend.clone().commit(edited := {"studies/a/isa.study.xlsx": b"edited"}).push()
    for revision in (2, 3):
        backend.publish(revision, content())
    assert backend.clone().files == {WORKBOOK: b"one", "studies/.gitkeep": b"", **edited}


def test_commits_go_by_the_configured_name_and_know_those_of_another(connect):
    before, after = connect(), connect(commit_name="Data Hub", commit_email="hub@example.org")
    before.publish(2, content(more=STUDY))
    assert after.publish(1, identifier=before.identifier).git_revision == 2
    after.publish(3, identifier=before.identifier)

    clone = before.clone()
    assert set(clone.files) == {WORKBOOK, "studies/.gitkeep"}
    assert clone.git("log", "-1", "--format=%an %ae %ce") == "Data Hub" + " hub@example.org" * 2


def test_the_guard_sees_through_merges_and_cherry_picks(backend):
    first = backend.publish(1)
    clone = backend.clone().commit({"notes.txt": b"mine"})
    backend.publish(3)
    clone.git("pull", "--no-rebase", "--no-edit")
    clone.git("commit", "--allow-empty", "--reuse-message", first.commit)
    clone.push()

    assert backend.publish(2).git_revision == 3


def test_the_peers_history_is_continued(backend):
    labels = Labels(backend.arc_id, "edal", backend.identifier, "Old", "")
    address = backend.projects.create(labels).git_address
    if not backend.settings.gitlab_url:
        os.makedirs(address)  # noqa: PTH103
        git(address, "init", "--bare", "--initial-branch=master")
    message = f"Update ARC {backend.arc_id}"
    peer = backend.clone().commit({WORKBOOK: b"0"}, message)
    peer.commit({WORKBOOK: b"one", "assays/old/isa.assay.xlsx": b"x"}, message)
    peer.commit(CURATED, "Update ARC").push()

    backend.publish(1, content("one"))
    clone = backend.clone()
    assert clone.subjects[:3] == [f"Continue {backend.identifier} from edal", "Update ARC", message]
    assert clone.files == {WORKBOOK: b"one", "studies/.gitkeep": b"", **CURATED}


@pytest.mark.parametrize("obstacle", ["studies/a", "LICENSE/terms.txt"])
def test_a_users_file_in_the_way_fails_the_sync_and_stays(backend, obstacle):
    backend.publish(1)
    backend.clone().commit({obstacle: b"mine"}).push()

    report = backend.publish(2, content(more=STUDY | {"LICENSE": b"terms"}))
    assert "in the way" in report.error
    assert backend.clone().files[obstacle] == b"mine"


def test_an_identifier_cannot_forge_a_trailer_or_skip_the_pipeline(backend):
    backend.identifier += "\n\nArcdock-Revision: 99\n[skip ci]\x1b[2J\0" + "x" * 300
    backend.arc_id = backend.job().arc_id
    backend.publish(1)

    message = backend.clone().git("log", "--format=%B")
    assert backend.head().trailers.revision == 1
    assert not {"[", "\x1b"} & set(message)
    assert len(message.splitlines()[0]) == 72
