"""Scheduled pulls and publishing, with two replicas, certificates and a real S3 server."""

import json
import subprocess
import sys
import threading
from datetime import UTC, datetime
from pathlib import Path

import pytest

from arcdock.harvest.pull.adapters.cron import Cron
from arcdock.harvest.pull.main import Sources
from arcdock.harvest.settings import HarvestSettings
from arcdock.kernel.rdis import KnownRdis
from tests.sources.shapes import Repository, html, simple
from tests.support.processes import arcdock, environment
from tests.support.waiting import wait_until


def test_sources_are_pulled_once_a_turn_and_published_despite_crashes(
    make_stack, s3, website, other_website, rdi
):
    site, released = Repository(website, 6), threading.Event()
    other_website.pages["/slow"] = lambda _: html(simple("slow")) * released.wait(120)
    other_website.list("/slow")
    with_login = other_website.sitemap.replace("://", "://user:secret@")
    sources = [
        {"rdi": rdi, "sitemap": website.sitemap, "schedule": "0 0 29 2 *", "rate": 1000},
        {"rdi": rdi, "sitemap": with_login, "schedule": "0 1 29 2 *", "rate": 1000},
    ]
    settings = {"ARCDOCK_SOURCES": json.dumps(sources), "ARCDOCK_CATALOG_SECONDS": "0.2"}
    stack = make_stack(
        tls=True,
        replicas=2,
        restart=False,
        only=["couchdb", "nats", "ingest", "harvest", "gateway"],
        settings=settings | s3.settings(rdi),
    )
    api = stack.client(stack.certificate("portal", rdi))

    def listed(path):
        reply = api.get(path)
        return reply.json() if reply.status_code == 200 else []

    def harvests():
        return listed("/v3/harvests")

    def published():
        return json.loads(s3.read(rdi, f"{rdi}.json") or "{}").get("dataset", [])

    wait_until(lambda: other_website.statuses("/slow"))
    assert [source["running"] for source in listed("/v3/sources")["sources"]] == [True, True]
    for replica in stack.replicas("harvest"):
        replica.kill()
    released.set()
    end_leases(stack)
    for part in stack.replicas("harvest"):
        part.start(wait=False)

    wait_until(lambda: [one["status"] for one in harvests()] == ["COMPLETED", "FAILED"])
    completed, interrupted = harvests()
    assert (completed["statistics"]["arcs_submitted"], completed["errors"]) == (7, [])
    assert "interrupted" in interrupted["message"]
    assert len(website.statuses("/sitemap.xml")) == 2

    # No sync has run yet. The links follow without another harvest.
    wait_until(lambda: len(published()) == 7)
    assert [one.get("archivedAt") for one in published()] == [None] * 7
    stack["gitsync"].start(wait=False)
    wait_until(lambda: all("archivedAt" in one for one in published()))
    assert {one["identifier"] for one in published()} == {*site.identifiers.values(), "slow"}
    assert s3.read(rdi, f"{rdi}.json") == api.get(f"/v3/catalogs/{rdi}").content

    reply = api.get("/v3/sources")
    first, second = reply.json()["sources"]
    assert (first["schedule"], second["sitemap"]) == ("0 0 29 2 *", other_website.sitemap)
    assert first["next_turn"] == second["next_turn"]
    assert first["next_turn"].endswith("-02-29T00:00:00Z")
    assert first["last_turn"] and not first["running"]
    assert len(harvests()) == 2
    logs = "".join(part.log.read_text() for part in stack.replicas("harvest"))
    assert "secret" not in reply.text + logs

    # An operator's turn is taken at once, on any replica, although the schedule is paused.
    operator = stack.certificate("operator", "*")
    server = ["--url", stack.url, "--cert", operator.certificate, "--key", operator.key]
    server += ["--cacert", stack.tls_dir / "ca.crt"]

    def sources_command(*words):
        done = arcdock("sources", *words, *map(str, server), "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    assert [(one["paused"], one["next_turn"]) for one in sources_command("pause")] == [
        (True, None)
    ] * 2
    site.put(0, "Edited")
    counts = sources_command("run", rdi, "--wait")["statistics"]
    assert (counts["arcs_updated"], counts["arcs_unchanged"]) == (1, 6)
    assert all(one["paused"] for one in listed("/v3/sources")["sources"])
    assert sources_command("resume", rdi)[0]["next_turn"] == first["next_turn"]
    assert stack.client(operator).post("/v3/sources/another/run").status_code == 404

    with stack.client(stack.certificate("steward", rdi)) as steward:
        assert steward.post(f"/v3/sources/{rdi}/pause").status_code == 403
        assert steward.post(f"/v3/sources/{rdi}/run").json()["sources"][0]["requested"]

    stranger = stack.client(stack.certificate("stranger", "another"))
    assert stranger.post(f"/v3/sources/{rdi}/run").status_code == 403
    assert stranger.get("/v3/sources").json() == {"sources": []}
    assert stranger.get(f"/v3/catalogs/{rdi}").status_code == 404
    assert stack.client().get(f"/v3/catalogs/{rdi}").status_code == 401


def end_leases(stack):
    """Spares the wait of 30 s for the leases of dead replicas to run out."""
    with stack.couch_client() as couch:
        rows = couch.get("/arcdock_jobs/_all_docs?include_docs=true").json()["rows"]
        for row in rows:
            row["doc"]["data"]["held_until"] = "2000-01-01T00:00:00Z"
        couch.post("/arcdock_jobs/_bulk_docs", json={"docs": [row["doc"] for row in rows]})


def test_a_schedule_is_in_utc_and_must_come():
    evening = datetime.fromisoformat("2026-01-01T23:30:00-05:00")
    assert Cron("@daily").next_after(evening) == datetime(2026, 1, 3, tzinfo=UTC)
    for expression in ("daily", "", "0 0 31 2 *"):
        with pytest.raises(ValueError, match="cron expression"):
            Cron(expression)


SOURCE = {"rdi": "edal", "sitemap": "https://user:secret@rdi.example/s.xml", "schedule": "@daily"}


@pytest.mark.parametrize(
    ("variables", "complaint"),
    [
        ({"SOURCES": json.dumps([SOURCE])[:-1]}, "ARCDOCK_SOURCES: .*column"),
        ({"SOURCES": json.dumps(SOURCE)}, "list of sources"),
        ({"SOURCES": json.dumps([SOURCE, SOURCE | {"host": []}])}, "source 2: host: Extra"),
        ({"SOURCES": json.dumps([SOURCE | {"sitemap": "ftp://a:secret@b"}])}, "http or https"),
        ({"SOURCES": json.dumps([SOURCE | {"hosts": ["https://a/"]}])}, "name:port"),
        ({"SOURCES": json.dumps([SOURCE | {"schedule": "nightly"}])}, "source 1: The schedule"),
        ({"SOURCES": json.dumps([SOURCE]), "RDIS": "other"}, "'edal' is not among"),
        ({"SOURCES": json.dumps([SOURCE | {"kind": "sparql"}])}, "kind must be one of web"),
        ({"SOURCES_FILE": "absent.yaml"}, "ARCDOCK_SOURCES_FILE: absent.yaml cannot be read"),
        ({"SOURCES_FILE": "a.yaml", "SOURCES": json.dumps([SOURCE])}, "not both"),
        ({"CATALOG_S3_URL": "s3://catalogs"}, "ARCDOCK_CATALOG_S3_ACCESS_KEY_ID"),
        ({"CATALOG_S3_URL": "s3://catalogs", "CATALOG_DIR": "catalogs"}, "not both"),
    ],
    ids=range(12),
)
def test_a_mistake_in_the_settings_is_named(monkeypatch, variables, complaint):
    for name, value in {"COUCHDB_PASSWORD": "unused", **variables}.items():
        monkeypatch.setenv(f"ARCDOCK_{name}", value)
    with pytest.raises(SystemExit, match=complaint) as raised:
        settings = HarvestSettings.load()
        Sources(settings, settings.known_rdis())
    assert "secret" not in str(raised.value)


def sites_in(monkeypatch, path):
    monkeypatch.setenv("ARCDOCK_COUCHDB_PASSWORD", "unused")
    monkeypatch.setenv("ARCDOCK_SOURCES_FILE", str(path))
    return Sources(HarvestSettings.load(), KnownRdis()).current()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "s.yml",
            "\ufeffsources:\n- rdi: edal\n  url: https://a:secret@b.example\n  schedule: '@daily'",
        ),
        (
            "s.toml",
            "[[sources]]\nrdi='edal'\nsitemap='https://a:secret@b.example'\nschedule='@daily'",
        ),
    ],
)
def test_sources_may_be_kept_in_a_file(monkeypatch, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    [(rdi, site, _)] = sites_in(monkeypatch, tmp_path / name)
    assert (rdi, site.url, site.login) == ("edal", "https://b.example", ("a", "secret"))

    (tmp_path / name).write_text(text.replace("example", "example: '"))
    with pytest.raises(SystemExit, match=r"SOURCES_FILE: .*line 3") as raised:
        sites_in(monkeypatch, tmp_path / name)
    assert "secret" not in str(raised.value)


def test_the_example_has_the_rdis_that_fairagro_harvests(monkeypatch):
    examples = Path(__file__).parents[3] / "examples"
    sites = sites_in(monkeypatch, examples / "fairagro-sources.yaml")
    assert {rdi: site.kind for rdi, site, _ in sites} == {
        "bonares": "csw",
        "edal": "web",
        "publisso": "regal",
        "sradi": "dcat",
        "plabipd": "web",
        "phenorob": "oai-pmh",
        "openagrar": "mycore",
        "thunen_atlas": "csw",
        "dwd": "csw",
    }
    assert [rdi for rdi, site, _ in sites if b"de.dwd." in (site.filter or b"")] == ["dwd"]
    monkeypatch.setenv("ARCDOCK_RDIS_FILE", str(examples / "fairagro-rdis.yaml"))
    described = HarvestSettings.load().known_rdis().described()
    assert described.keys() == {rdi for rdi, *_ in sites} | {"edaphobase"}


def test_a_service_without_sources_or_bucket_loads_none_of_their_libraries():
    program = "import sys, arcdock.harvest.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], env=environment(), text=True)
    assert "arcdock.harvest.pull.main" in loaded
    assert {"lxml", "pyld", "w3lib", "protego", "croniter", "obstore"}.isdisjoint(loaded.split())
