"""The daily comparison of the store with the list of repositories, on the real stack."""

import shutil

import pytest

from arcdock.v1 import gitsync_pb2, gitsync_pb2_grpc
from tests.gitsync.clones import git
from tests.gitsync.gitlab_stand_in import rest
from tests.gitsync.gitlab_stand_in.server import running_gitlab
from tests.gitsync.samples import crate
from tests.gitsync.test_end_to_end import Site
from tests.support.stacks import running
from tests.support.waiting import wait_until

LIST = f"GET /api/v4/groups/{rest.GROUP_ID}/projects"
RDIS = """rdis:
  - {name: closed, visibility: private}
  - {name: old, visibility: private, retired: true}
  - {name: open}
  - {name: moved}
  - {name: short}
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("comparison")
    (rdis := folder / "rdis.yaml").write_text(RDIS.replace("retired: true", "retired: false"))
    with running_gitlab(folder / "gitlab") as gitlab:
        settings = gitlab.settings | {
            "ARCDOCK_RDIS_FILE": str(rdis),
            "ARCDOCK_UPGRADES_PER_MINUTE": "60000",
        }
        with running(folder / "stack", settings=settings) as stack:
            site = Site(stack, gitlab)
            with site.client:
                site.retired = synced(site, "old", "ab")
                rdis.write_text(RDIS)
                yield site


def synced(site, rdi, names):
    ids = [site.upload(rdi, crate(name)) for name in names]
    assert {site.settled(arc_id)["state"] for arc_id in ids} == {"SYNCED"}
    return ids


def compare(site):
    with site.stack.channel("ingest") as channel:
        stub = gitsync_pb2_grpc.ComparisonInternalServiceStub(channel)
        done = stub.CompareRepositories(gitsync_pb2.CompareRepositoriesRequest())
    return {field.name: count for field, count in done.ListFields()}


def attention(site, rdi):
    return [
        item for item in site.client.get("/v3/status").json()["attention"] if item["rdi"] == rdi
    ]


def test_only_what_has_vanished_or_has_the_wrong_visibility_is_synced_again(site):
    gitlab, api = site.gitlab, site.gitlab.rest
    deleted, replaced, renamed, widened, erased = synced(site, "open", "abcde")
    [exposed] = synced(site, "closed", "a")
    site.client.delete(f"/v3/arcs/{erased}?reason=Withdrawn").raise_for_status()
    wait_until(lambda: gitlab.project_of(erased) is None)
    upload = {"rdi": "old", "arc": crate("a")}
    wait_until(lambda: site.client.post("/v3/arcs", json=upload).status_code == 400)
    for arc_id in (deleted, replaced, site.retired[0]):
        api.delete(gitlab.project_of(arc_id))
    api.pushed_to(f"{rest.GROUP}/{replaced}")
    api.move(gitlab.project_of(renamed), path="wheat")
    for arc_id in (widened, exposed, site.retired[1]):
        gitlab.project_of(arc_id).visibility = "public"

    assert compare(site) == {"vanished": 2, "mended": 1}
    for arc_id in (deleted, replaced, exposed):
        assert site.settled(arc_id)["commit"] == git(site.repository(arc_id), "rev-parse", "main")
    events = site.client.get(f"/v3/arcs/{deleted}").json()["events"]
    assert "did not find the repository" in events[-2]["message"]
    levels = [gitlab.project_of(one).visibility for one in (widened, exposed, site.retired[1])]
    assert levels == ["public", "private", "public"]
    assert gitlab.project_of(erased) is gitlab.project_of(site.retired[0]) is None

    gitlab.requests.clear()
    assert compare(site) == {}
    assert gitlab.requests.count(LIST) == 1
    # The ledger is read on a schedule of its own.
    assert not [one for one in gitlab.requests if ".git/" in one and "arcdock-ledger" not in one]


def test_many_projects_out_of_sight_are_held_until_they_return_or_an_operator_acts(site):
    api, ids = site.gitlab.rest, synced(site, "moved", "abcde")
    projects, count = list(map(site.gitlab.project_of, ids)), len(api.projects)
    for project in projects[:4]:
        api.move(project, namespace=rest.OUT_OF_REACH)

    assert compare(site) == {"held": 4}
    [item] = attention(site, "moved")
    assert (item["kind"], "has vanished" in item["message"]) == ("sync_failed", True)
    api.move(projects[4], namespace=rest.OUT_OF_REACH)
    assert compare(site) == {"held": 1}
    assert ({site.sync_of(id)["state"] for id in ids}, len(api.projects)) == ({"FAILED"}, count)

    for project in projects[1:]:
        api.move(project, namespace=rest.GROUP)
    assert compare(site) == {"mended": 4}
    assert [site.settled(id)["state"] for id in ids] == ["FAILED", *["SYNCED"] * 4]
    site.client.post("/v3/syncs", json={"rdi": "moved", "sync": "FAILED"}).raise_for_status()
    assert (site.settled(ids[0])["state"], len(api.projects)) == ("SYNCED", count + 1)
    assert attention(site, "moved") == []


def test_a_listing_that_is_once_short_or_refused_changes_nothing(site, monkeypatch):
    synced(site, "short", "abcd")
    api, replies = site.gitlab.rest, [[]]
    whole = api._listed
    monkeypatch.setattr(api, "_listed", lambda query: replies.pop() if replies else whole(query))
    site.gitlab.limit_rate(LIST, retry_after=0)
    assert (compare(site), replies) == ({}, [])


def test_it_runs_unasked_and_on_bare_repositories(make_stack):
    site = Site(make_stack(settings={"ARCDOCK_COMPARISON_HOURS": str(0.5 / 3600)}))
    with site.client:
        [arc_id] = synced(site, "edal", "a")
        shutil.rmtree(site.repository(arc_id))
        wait_until(site.repository(arc_id).exists)
        assert site.settled(arc_id)["commit"] == git(site.repository(arc_id), "rev-parse", "main")
