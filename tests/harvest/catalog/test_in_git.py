"""FAIRagro's form of the catalog: in a git repository, on the route and in the command."""

import json

import pytest
from pydantic import ValidationError

from arcdock.client.api import Client
from arcdock.git.local import LocalBranch
from arcdock.harvest.catalog.main import repository_of
from arcdock.harvest.settings import CatalogSettings, HarvestSettings
from arcdock.kernel.errors import UnavailableError
from arcdock.kernel.ids import arc_id_of
from arcdock.v1 import catalog_pb2, catalog_pb2_grpc
from tests.gitsync.clones import Clone, git
from tests.gitsync.conftest import BackendUnderTest
from tests.gitsync.gitlab_stand_in.server import running_gitlab
from tests.harvest.catalog.test_catalog_route import harvest
from tests.sources.shapes import LICENCE, arc
from tests.support.waiting import wait_until


def target(tmp_path, **fields):
    checked = CatalogSettings(**fields)
    return repository_of(HarvestSettings.model_construct(**dict(checked), work_dir=tmp_path))


async def put(repository, path, *pieces):
    async def each():
        for piece in pieces:
            yield piece

    await repository.put(path, "application/ld+json", each())


@pytest.fixture
def gitlab(tmp_path):
    """With one project, whose repository has an ARC's files."""
    with running_gitlab(tmp_path / "gitlab") as server:
        usual = {name.removeprefix("ARCDOCK_").lower(): v for name, v in server.settings.items()}
        backend = BackendUnderTest(tmp_path, **usual)
        backend.publish(1)
        server.bare = server.repository_of(backend.arc_id)
        server.catalog = {
            "catalog_git_url": backend.project.git_address,
            "catalog_git_token": server.token,
            "catalog_git_ca_file": server.ca_file,
        }
        yield server


@pytest.fixture(params=["file", "https"])
def repository(request, tmp_path):
    """A target, and its bare repository."""
    if request.param == "https":
        gitlab = request.getfixturevalue("gitlab")
        return target(tmp_path, **gitlab.catalog), gitlab.bare
    bare = tmp_path / "the catalogs.git"
    return target(tmp_path, catalog_git_url=bare.as_uri()), bare


async def test_a_file_is_committed_only_if_it_differs_and_other_files_stay(repository, tmp_path):
    repository, bare = repository
    assert await repository.stamp("edal.json") is None
    await put(repository, "edal.json", b"[", b"]")
    by_hand = Clone(bare, tmp_path).commit({"README.md": b"Ours", "old/deep/a.json": b"[]"})
    by_hand.push()
    git(bare, "gc", "--prune=now")

    await put(repository, "edal.json", b"[]")
    await put(repository, "edal.json", b"[1]")
    await put(repository, "other.json", b"[2]")

    clone = Clone(bare, tmp_path)
    assert clone.files == by_hand.files | {"edal.json": b"[1]", "other.json": b"[2]"}
    assert clone.subjects[:4] == [
        *("Update other.json", "Update edal.json"),
        *("By hand", "Update edal.json"),
    ]
    assert await repository.stamp("edal.json") == clone.git("rev-parse", "HEAD:edal.json")


async def test_a_commit_that_comes_in_between_is_kept(tmp_path, monkeypatch):
    repository = target(tmp_path, catalog_git_url=(bare := tmp_path / "c.git").as_uri())
    await put(repository, "edal.json", b"[]")
    rivals, push = [Clone(bare, tmp_path).commit({"README.md": b"Ours"})], LocalBranch.push

    def late_push(branch, commit):
        while rivals:
            rivals.pop().push()
        return push(branch, commit)

    monkeypatch.setattr(LocalBranch, "push", late_push)
    await put(repository, "edal.json", b"[1]")
    assert Clone(bare, tmp_path).files == {"README.md": b"Ours", "edal.json": b"[1]"}


async def test_a_refusal_names_its_cause_and_a_wrong_token_is_not_tried_again_soon(
    gitlab, tmp_path
):
    gitlab.decline = "Commits must be signed."
    with pytest.raises(UnavailableError, match="Commits must be signed"):
        await put(target(tmp_path, **gitlab.catalog), "edal.json", b"[]")

    wrong = target(tmp_path, **gitlab.catalog | {"catalog_git_token": "wrong"})
    for _ in range(3):
        with pytest.raises(UnavailableError, match="does not accept the token"):
            await wrong.stamp("edal.json")
    assert gitlab.failed_logins == 1


@pytest.mark.parametrize(
    ("url", "token", "said"),
    [
        ("http://git.example/c.git", "t", "use https://"),
        ("file://srv/c.git", None, "use https://"),
        ("https://git.example/c.git", None, "CATALOG_GIT_TOKEN"),
        ("https://user:t@git.example/c.git", "t", "not in the URL"),
        ("file://{folder}", None, "working tree"),
    ],
)
def test_a_repository_that_cannot_work_is_refused_at_the_start(tmp_path, url, token, said):
    (tmp_path / ".git").mkdir()
    with pytest.raises(ValidationError, match=said):
        CatalogSettings(catalog_git_url=url.format(folder=tmp_path), catalog_git_token=token)


def test_it_follows_harvests_the_rdis_file_and_erasures_beside_the_folder(make_stack, tmp_path):
    bare, folder, rdis = tmp_path / "in/c.git", tmp_path / "folder", tmp_path / "rdis.yaml"
    rdis.write_text("rdis: [{name: edal}]")
    bare.parent.write_text("A file is in the way of the repository's folder.")
    stack = make_stack(
        settings={
            "ARCDOCK_CATALOG_GIT_URL": bare.as_uri(),
            "ARCDOCK_CATALOG_DIR": str(folder),
            "ARCDOCK_CATALOG_SECONDS": "0.2",
            "ARCDOCK_RDIS_FILE": str(rdis),
        }
    )
    api, route = stack.client(), "/v3/catalogs/edal?profile=fairagro"
    assert api.get(route).json() == []
    assert api.get("/v3/catalogs/edal?profile=other").status_code == 422

    def stalled():
        items = api.get("/v3/status").json()["attention"]
        return [one["message"] for one in items if one["kind"] == "catalog_stalled"]

    def in_git():
        return git(bare, "show", "main:edal.json").encode() + b"\n" if bare.exists() else b""

    crates = [arc("b", name="Zebra finches"), arc("a", name="Böden", license=LICENCE)]
    harvest(api, "edal", crates)
    wait_until(lambda: stalled() and (folder / "edal.json").exists())
    assert "could not be written to git" in stalled()[0]
    assert str(tmp_path) not in stalled()[0]
    bare.parent.unlink()
    wait_until(lambda: in_git() and not stalled())

    first = api.get(route)
    assert first.content == in_git()
    assert [(one["name"], one.get("license")) for one in first.json()] == [
        ("Böden", LICENCE),
        ("Zebra finches", None),
    ]
    assert json.loads((folder / "edal.json").read_bytes())["@type"] == "DataCatalog"
    held = {"If-None-Match": first.headers["ETag"]}
    assert api.get(route, headers=held).status_code == 304
    assert api.get("/v3/catalogs/edal", headers=held).status_code == 200
    with Client(str(api.base_url)) as client, stack.channel("harvest") as channel:
        assert client.catalog("edal", profile="fairagro") == first.content
        request = catalog_pb2.GetCatalogRequest(rdi="edal", profile="fairagro")
        pieces = catalog_pb2_grpc.CatalogServiceStub(channel).GetCatalog(request)
        assert b"".join(piece.data for piece in pieces) == first.content

    harvest(api, "edal", crates)
    rdis.write_text("rdis: [{name: edal, title: e!DAL, defaults: {about: [{name: agronomy}]}}]")
    wait_until(lambda: b"agronomy" in in_git())
    assert api.get(route, headers=held).content == in_git()

    erased = f"/v3/arcs/{arc_id_of('b', 'edal')}"
    api.delete(erased, params={"reason": "Asked for"}).raise_for_status()
    wait_until(lambda: b"Zebra" not in in_git())
    assert git(bare, "log", "--format=%s").splitlines() == ["Update edal.json"] * 3
