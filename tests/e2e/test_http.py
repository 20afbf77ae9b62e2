import gzip
import json
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from arcdock.cli.main import app
from tests.crate.samples import crate, crate_bytes
from tests.e2e.api import JSON, batch, envelope, ok, open_harvest, rows, submit, upload


def test_the_health_routes(client):
    for route in ("liveness", "readiness", "health"):
        health = ok(client.get(f"/v3/{route}"))
        assert (health["status"], set(health["services"].values())) == ("ok", {True})
    assert set(health["services"]) == {"harvest", "ingest", "couchdb", "nats", "gitsync", "git"}


def test_the_version_is_the_projects_and_the_probes_answer_head(client):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert ok(client.get("/v3/version")) == {"version": project["version"]}
    assert ok(client.get("/v3/health"))["version"] == project["version"]
    assert ok(client.get("/v3/liveness")).keys() == {"status", "services"}
    printed = CliRunner().invoke(app, ["--version"])
    assert (printed.exit_code, printed.output) == (0, f"arcdock {project['version']}\n")
    for route in ("version", "liveness", "readiness", "health"):
        assert client.head(f"/v3/{route}").status_code == 200


def test_replies_have_the_peers_shapes(client, rdi):
    harvest = ok(client.post("/v3/harvests", json={"rdi": rdi, "unknown": 1}))
    assert harvest["started_at"].endswith("Z")
    assert (harvest["client_id"], harvest["completed_at"], harvest["errors"]) == (None, None, [])
    counts = ["submitted", "new", "updated", "unchanged", "missing"]
    zeros = {f"arcs_{name}": 0 for name in counts}
    assert harvest["statistics"] == {"expected_datasets": None, "errors": 0, **zeros}
    assert ok(client.get("/v3/harvests", params={"rdi": rdi})) == [harvest]

    path = f"/v3/harvests/{harvest['harvest_id']}"
    result = ok(submit(client, path, crate_bytes()))
    assert (result["client_id"], result["status"], result["outcome"]) == (None, "created", "new")
    assert {"arc_hash", "status", "first_seen", "last_seen"} <= result["metadata"].keys()
    assert {"timestamp", "type", "message"} <= result["events"][0].keys()
    for _ in range(2):
        cancelled = client.delete(path)
        assert (cancelled.status_code, cancelled.content) == (204, b"")
    assert client.post(f"{path}/complete").status_code == 409
    assert submit(client, path, crate_bytes("late")).status_code == 409


def test_completion_can_be_repeated_in_each_form(client, rdi):
    harvest = open_harvest(client, rdi)
    first = ok(client.post(f"{harvest}/complete"))
    assert ok(client.post(f"{harvest}/complete", headers=JSON)) == first
    assert (
        ok(client.patch(harvest, json={"status": "COMPLETED"})) == first == ok(client.get(harvest))
    )


def test_harvests_are_listed_newest_first(client, rdi):
    paths = [open_harvest(client, rdi) for _ in range(4)]
    client.delete(paths[1])

    def listed(**query):
        found = ok(client.get("/v3/harvests", params={"rdi": rdi, **query}))
        return [f"/v3/harvests/{harvest['harvest_id']}" for harvest in found]

    assert listed(skip=1, limit=2) == [paths[2], paths[1]]
    assert listed(status="CANCELLED") == [paths[1]]


def test_an_idempotency_key_is_bound_to_its_request(client, rdi):
    assert open_harvest(client, rdi, key=rdi) == open_harvest(client, rdi, key=rdi)
    other = {"rdi": rdi, "expected_datasets": 1}
    assert (
        client.post("/v3/harvests", json=other, headers={"idempotency-key": rdi}).status_code == 409
    )


@pytest.mark.parametrize(
    ("verb", "path", "options", "status"),
    [
        ("POST", "/v3/arcs", {"content": b"{}"}, 415),
        (
            "POST",
            "/v3/arcs",
            {"content": b"{}", "headers": {"content-type": "application/grpc"}},
            415,
        ),
        ("POST", "/v3/arcs", {"content": b"{", "headers": JSON}, 422),
        ("POST", "/v3/arcs", {"json": []}, 422),
        ("POST", "/v3/harvests", {"json": {"rdi": "x", "expected_datasets": -1}}, 422),
        ("POST", "/v3/harvests", {"json": {"rdi": "../x"}}, 422),
        ("POST", "/v3/harvests", {"json": {"rdi": "x", "partial": "yes"}}, 422),
        ("POST", f"/v3/arcs/{'0' * 64}/sync", {"json": {"repair": "yes"}}, 422),
        ("POST", "/v3/audits", {"json": {"repair": "yes"}}, 422),
        ("POST", "/v3/harvests/harvest-0/arcs", {"json": {}}, 404),
        ("GET", "/v3/harvests?limit=1001", {}, 422),
        ("GET", "/v3/harvests?limit=many", {}, 422),
        ("GET", "/v3/harvests?status=ASLEEP", {}, 422),
        ("GET", "/v3/arcs?q=%ff", {}, 422),
        ("GET", "/v3/arcs?page_token=x", {}, 422),
        ("GET", "/v3/arcs/_all_docs", {"headers": {"grpc-timeout": "1n", "x-bin": "!"}}, 404),
        ("GET", "/v3/nothing", {}, 404),
        ("PUT", "/v3/arcs", {}, 405),
        ("POST", "/arcdock.v1.IngestInternalService/RecordSyncs", {}, 404),
        ("POST", "/arcdock.v1.IngestHttpService/GetArc", {}, 404),
        ("GET", "/v3/arcs", {"headers": {"origin": "https://elsewhere.example"}}, 403),
        ("GET", "/v3/arcs", {"headers": {"host": "elsewhere.example"}}, 403),
    ],
)
def test_errors_have_one_shape(client, verb, path, options, status):
    reply = client.request(verb, path, **options)
    assert (reply.status_code, list(reply.json())) == (status, ["detail"])
    detail = reply.json()["detail"]
    if status == 422:
        assert [set(problem) for problem in detail] == [{"type", "loc", "msg"}]
    else:
        assert detail.endswith(".")


def test_a_422_covers_envelope_and_crate_without_echoing_it(client):
    reply = client.post("/v3/arcs", json={"arc": {"@graph": ["confidential"]}})
    assert [problem["loc"] for problem in reply.json()["detail"]] == [
        ["body", "rdi"],
        ["body", "arc", "@context"],
        ["body", "arc", "@graph", 0],
        ["body", "arc", "@graph"],
    ]
    assert "confidential" not in reply.text


def test_a_query_cannot_override_the_path(client, rdi):
    meant, other = open_harvest(client, rdi), open_harvest(client, rdi)
    ok(client.post(f"{meant}/complete", params={"harvest_id": other.rpartition("/")[2]}))
    assert [ok(client.get(path))["status"] for path in (meant, other)] == ["COMPLETED", "RUNNING"]


def test_gzip_and_utf16_give_the_same_crate(client, rdi):
    text = json.dumps(crate("Böden"), ensure_ascii=False).encode()
    body = gzip.compress(envelope(text, rdi).decode().encode("utf-16"))
    reply = client.post("/v3/arcs", content=body, headers=JSON | {"content-encoding": "gzip"})
    assert client.get(f"/v3/arcs/{ok(reply)['arc_id']}/crate").content == text
    assert ok(upload(client, rdi, text))["outcome"] == "unchanged"


def test_one_bad_line_spoils_no_other(client, rdi):
    ok(upload(client, rdi, crate_bytes("known")))
    harvest = open_harvest(client, rdi)
    lines = [
        crate_bytes("a") + b"\r",
        b"",
        b'{"broken": "\xff"}',
        crate_bytes("a"),
        b'{"seen": "known"}',
        b'{"failed": "The page is down", "identifier": "far"}',
        b'{"arc": %s, "source": {"url": "https://data.example/b"}}' % crate_bytes("b"),
        b'{"seen": 5}',
        json.dumps({"text": json.dumps(crate("c"), indent=1)}).encode(),
    ]
    results = [
        (result["identifier"], result["outcome"] or result["error"]["reason"])
        for result in batch(client, harvest, lines)
    ]
    assert results == [
        ("a", "new"),
        (None, "INVALID"),
        ("a", "DUPLICATE_ARC"),
        ("known", "unchanged"),
        ("far", "INVALID"),
        ("b", "new"),
        (None, "INVALID"),
        ("c", "new"),
    ]
    statistics = ok(client.post(f"{harvest}/complete"))["statistics"]
    assert (statistics["arcs_submitted"], statistics["errors"]) == (4, 4)
    rejected = rows(client, f"{harvest}/arcs", outcome="rejected")
    assert {row["error"]["error_type"] for row in rejected} == {"duplicate", "submission_failed"}
    [pulled] = rows(client, "/v3/arcs", rdi=rdi, q="B")
    assert pulled["source"]["url"] == "https://data.example/b"


def test_a_count_may_be_sent_as_text_as_at_the_peer(client, rdi):
    opened = client.post("/v3/harvests", json={"rdi": rdi, "expected_datasets": "3"})
    assert opened.json()["statistics"]["expected_datasets"] == 3
    for wrong in ("three", "9" * 5000, True, -1):
        body = {"rdi": rdi, "expected_datasets": wrong}
        assert client.post("/v3/harvests", json=body).status_code == 422
