"""Projects on GitLab. Tests that take `gitlab` need the stand-in's switches."""

import random
from contextlib import ExitStack

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arcdock.git.errors import OutageError, TransientError, UnclearError
from arcdock.gitsync.sync.adapters.gitlab.naming import description_for, names_for, topics_for
from arcdock.gitsync.sync.model import Labels
from tests.gitsync.clones import git
from tests.gitsync.gitlab_stand_in import rest
from tests.gitsync.samples import WORKBOOK, content

each_way_to_leave = pytest.mark.parametrize(
    "lose",
    [
        rest.Rest.schedule_deletion,
        rest.Rest.delete,
        lambda api, project: api.move(project, namespace="elsewhere"),
        lambda api, project: api.move(project, namespace=rest.OUT_OF_REACH),
    ],
    ids=["scheduled", "deleted", "moved away", "out of reach"],
)


def endings(gitlab):
    return [request.rpartition("/")[2] for request in gitlab.requests]


def test_name_description_and_topic_are_kept_current(any_gitlab):
    any_gitlab.publish(1)
    project = any_gitlab.project
    assert project.name == f"{any_gitlab.identifier} - edal"
    assert (project.description, project.topics) == ("Wheat\nYields", ("e!DAL",))
    assert project.url.endswith(f"/{any_gitlab.arc_id}")

    any_gitlab.publish(2, content(title="Barley", description="x" * 3000))
    assert any_gitlab.project.description == "Barley\n" + "x" * 1993


def test_two_arcs_with_one_name_both_get_a_project(any_gitlab):
    first, second = (f"10.1{mark}{any_gitlab.identifier}" for mark in "/-")
    reports = [any_gitlab.publish(n, identifier=i) for n in (1, 2) for i in (first, second)]

    assert all(report.commit for report in reports)
    assert [any_gitlab.projects.find(report.arc_id).name for report in reports[:2]] == [
        f"{second} - edal",
        f"{second} - edal - {reports[1].arc_id[:12]}",
    ]


def test_archiving_is_work_of_its_own(any_gitlab):
    commit = any_gitlab.publish(1).commit
    for archived in (True, True, False):
        assert any_gitlab.publish(1, archived=archived).commit == commit
        assert any_gitlab.project.archived is archived


def test_an_archived_project_is_opened_for_a_push(any_gitlab):
    any_gitlab.publish(1, archived=True)
    report = any_gitlab.publish(2, content("two", title="New"), archived=True)

    assert any_gitlab.head().commit == report.commit
    assert any_gitlab.project.archived
    assert any_gitlab.project.description.startswith("New")


def test_archiving_needs_no_conversion(any_gitlab):
    any_gitlab.publish(1)
    report = any_gitlab.publisher.give_up(any_gitlab.job(2, archived=True), "No ARC.")
    assert (report.error, any_gitlab.project.archived) == ("No ARC.", True)


def test_a_stalled_worker_changes_no_label(any_gitlab):
    any_gitlab.publish(2)
    any_gitlab.publish(1, content(title="Old"), archived=True)
    assert (any_gitlab.project.description, any_gitlab.project.archived) == ("Wheat\nYields", False)


def test_a_project_is_private_and_a_sync_takes_few_requests(connect, gitlab):
    backend = connect()
    backend.projects.probe()
    gitlab.requests.clear()
    first = backend.publish(1, content(more={"LICENSE": b"terms"}), is_new=True)
    assert gitlab.project_of(backend.arc_id).visibility == "private"
    assert endings(gitlab) == ["graphql", "projects", "git-receive-pack"]

    gitlab.requests.clear()
    backend.publish(2, content("two"), after=first)
    assert endings(gitlab) == ["graphql", "git-receive-pack"]
    clone = backend.clone()
    assert clone.files == {WORKBOOK: b"two", "studies/.gitkeep": b""}
    assert f"Remove LICENSE\nChange {WORKBOOK}\n" in clone.git("log", "-1", "--format=%b")


def test_a_project_has_the_visibility_of_its_rdi(connect, gitlab, tmp_path):
    def publish(revision, visibility):
        file = tmp_path / "rdis.yaml"
        file.write_text(f"rdis: [{{name: edal, visibility: {visibility}}}]")
        report = connect(rdis_file=file).publish(revision, identifier="wheat")
        return report.error, gitlab.project_of(report.arc_id).visibility

    error, visibility = publish(1, "public")
    assert ("not allowed in a private group" in error, visibility) == (True, "private")
    gitlab.rest.group_visibility = "public"
    assert publish(1, "public") == (None, "public")
    assert publish(2, "null") == (None, "public")
    assert publish(2, "internal") == (None, "internal")
    gitlab.rest.role = rest.MAINTAINER
    error, visibility = publish(3, "private")
    assert ("set the visibility" in error, visibility) == (True, "internal")


@pytest.mark.parametrize("archived", [False, True])
@pytest.mark.parametrize("converts", [True, False])
def test_any_project_is_closed_with_its_rdi(connect, gitlab, tmp_path, archived, converts):
    (file := tmp_path / "rdis.yaml").write_text("rdis: [{name: edal, visibility: private}]")
    backend = connect(rdis_file=file)
    backend.publish(1, archived=archived)
    (project := gitlab.project_of(backend.arc_id)).visibility = "public"
    if converts:
        backend.publish(1, archived=archived)
    else:
        backend.publisher.give_up(backend.job(2, archived=archived), "No ARC.")
    assert (project.visibility, project.archived) == ("private", archived)


def test_a_project_that_the_push_itself_made_is_remembered_and_labelled(connect, gitlab):
    backend = connect()
    first = backend.publish(1)
    with backend.projects.expecting(backend.arc_id):
        backend.projects.find("0" * 64)  # Its lookup serves the sync below too.
        gitlab.rest.delete(gitlab.project_of(backend.arc_id))
        report = backend.publish(2, after=first)
    project = gitlab.project_of(backend.arc_id)
    assert (report.project_id, project.topics) == (str(project.id), ["e!DAL"])
    assert git(gitlab.rest.repository(project), "rev-list", "main") == report.commit


@pytest.mark.parametrize("group", ["private", "public"])
def test_a_token_that_lost_its_role_waits_and_makes_no_second_project(connect, gitlab, group):
    backend, gitlab.rest.group_visibility = connect(), group
    first = backend.publish(1)
    gitlab.rest.role = rest.NO_ROLE
    with pytest.raises(TransientError):
        backend.publish(2, after=first)
    gitlab.rest.role = rest.OWNER
    assert backend.publish(2, after=first).project_id == first.project_id


def test_a_new_description_takes_the_place_of_the_lookup(connect, gitlab):
    backend = connect()
    first = backend.publish(1)
    gitlab.requests.clear()
    report = backend.publish(2, content(title="Barley"), after=first, changes="name")
    assert [request.split()[0] for request in gitlab.requests] == ["PUT", "POST"]
    assert backend.project.description == "Barley\nYields"
    assert backend.head().commit == report.commit


@each_way_to_leave
def test_a_project_that_has_left_gets_no_description(connect, gitlab, lose):
    backend = connect()
    first = backend.publish(1)
    lose(gitlab.rest, lost := gitlab.project_of(backend.arc_id))
    report = backend.publish(2, content(title="Barley"), after=first, changes="name")
    assert (lost.description, backend.project.description) == ("Wheat\nYields", "Barley\nYields")
    assert git(gitlab.repository_of(backend.arc_id), "rev-list", "main") == report.commit


@pytest.mark.parametrize("knows_query", [True, False])
def test_waiting_arcs_share_a_lookup_where_gitlab_can(connect, gitlab, knows_query):
    backend = connect()
    ids = [f"{number:064}" for number in range(60)]
    made = [backend.projects.create(Labels(id, "edal", id, "T", "D")).id for id in ids[::20]]
    gitlab.rest.knows_query = knows_query
    gitlab.requests.clear()

    with ExitStack() as waiting:
        for id in ids:
            waiting.enter_context(backend.projects.expecting(id))
        found = [backend.projects.find(id, is_new=True) for id in ids]
    assert [project.id for project in found if project] == made
    assert len(gitlab.requests) == (2 if knows_query else 62)


def test_a_lookup_serves_no_work_that_began_after_it(connect, gitlab):
    backend = connect()
    first = backend.publish(1)
    with backend.projects.expecting(backend.arc_id):
        backend.projects.find("0" * 64)
    gitlab.rest.move(moved := gitlab.project_of(backend.arc_id), namespace="elsewhere")

    with backend.projects.expecting(backend.arc_id):
        assert backend.publish(2, after=first).commit
    assert git(gitlab.rest.repository(moved), "rev-list", "main") == first.commit


def test_a_remembered_head_that_is_stale_costs_nothing_but_requests(connect, gitlab):
    backend = connect()
    first = backend.publish(1)
    backend.clone().commit({"data.csv": b"1"}).push()
    later = backend.publish(3, after=first)
    assert backend.publish(2, after=first).git_revision == 3
    backend.publish(4, after=later)
    assert backend.clone().files["data.csv"] == b"1"

    git(gitlab.repository_of(backend.arc_id), "update-ref", "-d", "refs/heads/main")
    git(gitlab.repository_of(backend.arc_id), "gc", "--prune=now")
    backend.publish(5, after=first)
    assert backend.clone().subjects == [f"Add {backend.identifier} from edal"]


def test_long_replies_and_large_files_pass_in_pieces(connect, monkeypatch):
    monkeypatch.setattr("arcdock.git.https._IN_MEMORY_BYTES", 100)
    backend, licence = connect(), random.Random(1).randbytes(5000)
    backend.publish(1)
    backend.publish(2, content(more={"LICENSE": licence}))
    assert backend.clone().files["LICENSE"] == licence


@pytest.mark.parametrize(
    "fault",
    [
        (409, "409 Conflict: Resource lock"),
        (400, {"base": ["The project is still being deleted."], "limit_reached": []}),
        (400, {"base": ["There is already a repository with that name on disk"]}),
    ],
)
def test_a_creation_that_fails_for_a_time_is_tried_again(connect, gitlab, fault):
    gitlab.rest.creation_faults = [fault]
    backend = connect()
    with pytest.raises(TransientError, match="refuses to create"):
        backend.publish(1)
    assert backend.publish(1).commit


def test_labels_that_gitlab_refuses_fail_for_good(connect, gitlab):
    gitlab.rest.creation_faults = [(400, {"name": ["is reserved"], "limit_reached": []})]
    assert "is reserved" in connect().publish(1).error


def test_an_archived_group_fails_nothing_for_good_and_is_named(connect, gitlab):
    backend = connect()
    backend.publish(1)
    gitlab.rest.group_archived = True
    for identifier in (backend.identifier, "new"):
        with pytest.raises(UnclearError):
            backend.publish(2, identifier=identifier)
    with pytest.raises(OutageError, match="group 'research/arcs' is archived"):
        backend.projects.probe()

    gitlab.rest.group_archived = False
    assert backend.publish(2).commit


def test_no_file_of_a_user_is_fetched(connect, gitlab):
    backend = connect()
    backend.publish(1)
    backend.clone().commit({"data.bin": random.Random(1).randbytes(300_000)}).push()

    gitlab.git_bytes_sent = 0
    assert backend.publish(2).commit
    assert gitlab.git_bytes_sent < 3000


def test_a_renamed_project_is_followed(connect, gitlab):
    backend = connect()
    first = backend.publish(1)
    gitlab.rest.move(gitlab.project_of(backend.arc_id), path="wheat")

    for revision, remembered in ((2, first), (3, None)):
        report = backend.publish(revision, after=remembered)
        assert report.url == f"{gitlab.url}/{rest.GROUP}/wheat"
        assert backend.head().commit == report.commit


@each_way_to_leave
def test_a_project_that_has_left_is_made_anew(connect, gitlab, lose):
    backend = connect()
    first = backend.publish(1)
    lose(gitlab.rest, lost := gitlab.project_of(backend.arc_id))
    assert backend.project is None

    report = backend.publish(2, after=first)
    assert gitlab.project_of(backend.arc_id) is not lost
    assert git(gitlab.repository_of(backend.arc_id), "rev-list", "main") == report.commit


def test_a_doomed_project_that_holds_the_path_gets_no_push(connect, gitlab):
    backend = connect()
    first = backend.publish(1)
    gitlab.rest.schedule_deletion(gitlab.project_of(backend.arc_id), rename=False)

    assert backend.publish(2).error.count("scheduled for deletion") == 1
    assert git(gitlab.repository_of(backend.arc_id), "rev-list", "main") == first.commit


def test_a_declined_push_fails_with_the_reason(connect, gitlab):
    gitlab.decline = f"Rule 7 in /var/opt/gitlab/hooks/check forbids it for {gitlab.token}"
    report = connect().publish(1)
    assert report.commit is None
    assert report.error == (
        "The push was declined: GitLab: Rule 7 in … forbids it for … (pre-receive hook declined)"
    )


def test_a_hook_that_cannot_reach_gitlab_is_a_transient_fault(connect, gitlab):
    gitlab.decline = "Internal API unreachable"
    with pytest.raises(TransientError):
        connect().publish(1)


def test_a_role_too_low_for_the_protected_branch_waits(connect, gitlab):
    backend, gitlab.rest.role = connect(), rest.DEVELOPER
    for _ in ("as it makes the project", "as it finds the project"):
        with pytest.raises(TransientError, match="role may be too low"):
            backend.publish(1, is_new=True)
    gitlab.rest.role = rest.MAINTAINER
    assert backend.publish(1).commit


def test_a_role_too_low_to_archive_fails_that_arc_alone(connect, gitlab):
    gitlab.rest.role = rest.MAINTAINER
    assert connect().publish(1, archived=True).error.count("Owner") == 1


@pytest.mark.parametrize(
    "where", ["/groups", "graphql", "POST /api/v4/projects", "upload-pack", "receive"]
)
def test_a_rate_limit_says_how_long_to_wait(connect, gitlab, where):
    gitlab.limit_rate(where, retry_after=17)
    backend = connect()
    with pytest.raises(OutageError) as outage:
        backend.publish(1)
        backend.publish(1)
    assert outage.value.retry_after == 17
    assert backend.publish(1).commit


def test_the_daily_limit_on_new_projects_stops_nothing_else(connect, gitlab):
    backend = connect()
    backend.publish(1)
    gitlab.limit_rate("POST /api/v4/projects$", times=9, retry_after=80_000)
    gitlab.requests.clear()

    for identifier in ("new", "newer"):
        with pytest.raises(TransientError) as wait:
            backend.publish(1, identifier=identifier)
        assert not isinstance(wait.value, OutageError)
        assert wait.value.retry_after > 79_000
    assert gitlab.requests.count("POST /api/v4/projects") == 1
    assert backend.publish(2).commit


@pytest.mark.parametrize("where", ["POST /api/v4/projects", "upload-pack", "receive-pack"])
def test_a_lost_reply_adds_no_project_or_commit(connect, gitlab, where):
    gitlab.lose_replies(where)
    backend = connect()
    with pytest.raises(OutageError):
        backend.publish(1)
        backend.publish(1)

    commit = backend.publish(1).commit
    assert len(gitlab.rest.projects) == 1
    assert git(gitlab.repository_of(backend.arc_id), "rev-list", "main") == commit


@pytest.mark.parametrize("outage", [500, 502, 200, "silence"])
def test_an_outage_fails_nothing_for_good_and_shows_no_token(connect, gitlab, outage):
    working = connect()
    working.publish(1)
    project = working.project
    backend = connect(gitlab_timeout_seconds=0.2 if outage == "silence" else 60)
    gitlab.outage = outage

    for work in (backend.publish, backend.open(project).head):
        with pytest.raises(OutageError) as raised:
            work()
        assert gitlab.token not in f"{raised.value} {raised.value.__cause__!r}"


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"gitlab_token": "wrong"}, "does not accept the token"),
        ({"gitlab_group": "other"}, "no group 'other'"),
        ({"gitlab_ca_file": None}, "certificate is not trusted"),
    ],
)
def test_a_wrong_setting_pauses_and_names_itself(connect, wrong, cause):
    backend = connect(**wrong)
    for work in (backend.projects.probe, backend.publish):
        with pytest.raises(OutageError, match=cause):
            work()


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"gitlab_url": "http://gitlab.example.org"}, "use https"),
        ({"gitlab_url": "https://oauth2:secret@gitlab.example.org"}, "not in the address"),
        ({"gitlab_token": "two\nlines"}, "one line"),
        ({"gitlab_group": None, "git_dir": "git"}, "Set all of"),
    ],
)
def test_unsafe_or_incomplete_settings_are_refused(connect, wrong, cause):
    with pytest.raises(ValueError, match=cause):
        connect(**wrong)


@pytest.mark.parametrize(
    ("identifier", "name"),
    [
        ("https://doi.org/10.5447/ipk", "https --doi.org-10.5447-ipk - edal"),
        ("Größe  (2020)", "Größe 2020 - edal"),
        ("-1", "_-1 - edal"),
        ("???", "_ - edal"),
    ],
)
def test_names(identifier, name):
    assert names_for(Labels("0" * 64, "edal", identifier, "", ""))[0] == name


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(min_size=1), st.integers(1, 600), st.from_regex(r"[\w.-]{1,200}", fullmatch=True))
def test_gitlab_takes_the_labels_of_any_arc(text, times, rdi):
    listing = Labels("0" * 64, rdi.encode("ascii", "ignore").decode() or "r", *[text * times] * 3)
    labels = {"description": description_for(listing), "topics": topics_for(listing, {})}
    for name in names_for(listing):
        assert rest.Rest(None).faults({"name": name, **labels}, None) == {}
