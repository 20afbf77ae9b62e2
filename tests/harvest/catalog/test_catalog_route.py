"""GET /v3/catalogs/{rdi} and its typed method, on the whole stack."""

import hashlib
import json
import time
from itertools import batched
from pathlib import Path

import httpx
import psutil
import pytest

from arcdock.kernel.ids import arc_id_of
from arcdock.v1 import catalog_pb2, catalog_pb2_grpc
from tests.sources.shapes import LICENCE, arc
from tests.support.waiting import wait_until


def harvest(api, rdi, crates):
    path = "/v3/harvests/" + api.post("/v3/harvests", json={"rdi": rdi}).json()["harvest_id"]
    for batch in batched(crates, 1000):
        lines, headers = "\n".join(map(json.dumps, batch)), {"Content-Type": "application/x-ndjson"}
        api.post(f"{path}/batch", content=lines, headers=headers).raise_for_status()
    api.post(f"{path}/complete", timeout=600).raise_for_status()
    return path


def test_the_same_content_gives_the_same_bytes_and_a_change_another_etag(stack, rdi):
    api, route = stack.client(), f"/v3/catalogs/{rdi}"
    assert api.get(route).json()["dataset"] == []

    def after(*crates):
        path = harvest(api, rdi, crates)
        wait_until(lambda: api.get(f"{path}/sync").json()["pending"] == 0)
        return api.get(route)

    def status_for(earlier):
        return api.get(route, headers={"If-None-Match": f'"x", W/{earlier.headers["ETag"]}'})

    a, b = arc("a", name="Böden"), arc("b", {"@id": "#x"})
    first = after(b, a)
    assert (first.headers["Content-Type"], first.json()["@type"]) == (
        "application/ld+json",
        "DataCatalog",
    )
    assert [(one["identifier"], "archivedAt" in one) for one in first.json()["dataset"]] == [
        ("a", True),
        ("b", True),
    ]
    assert after(a, b).headers["ETag"] == first.headers["ETag"]
    assert (status_for(first).status_code, status_for(first).content) == (304, b"")

    edited = after(arc("a", name="Edited"))
    assert [one.get("name") for one in edited.json()["dataset"]] == ["Edited"]
    assert status_for(first).status_code == 200
    assert after(a, b | {"@graph": b["@graph"][::-1]}).content == first.content

    with stack.channel("harvest") as channel:
        get = catalog_pb2_grpc.CatalogServiceStub(channel).GetCatalog
        pieces = list(get(catalog_pb2.GetCatalogRequest(rdi=rdi)))
        again = list(get(catalog_pb2.GetCatalogRequest(rdi=rdi, if_none_match=pieces[0].etag)))
    assert b"".join(piece.data for piece in pieces) == first.content
    assert [(piece.not_modified, piece.data) for piece in again] == [(True, b"")]
    assert api.get("/v3/catalogs/no%20name").status_code == 422


@pytest.mark.parametrize("size", [pytest.param(600, marks=pytest.mark.full_size)])
@pytest.mark.parametrize("replica_stops", [False, True])
def test_a_catalog_that_breaks_off_is_a_broken_transfer(make_stack, size, replica_stops):
    """It waits a minute for the gateway's idle timeout, or 25 s for the replica to give up."""
    stack = make_stack(only=["couchdb", "nats", "ingest", "harvest", "gateway"])
    api = stack.client()
    harvest(api, "edal", (arc(f"arc-{n:06}") for n in range(size)))
    stack["ingest"].stop()
    (Path(stack["ingest"].environment["ARCDOCK_WORK_DIR"]) / "search.sqlite").unlink(
        missing_ok=True
    )
    with stack.couch_client() as couch:
        last = f"/arcdock_arcs/{arc_id_of(f'arc-{size - 1:06}', 'edal')}"
        rev = couch.get(last).json()["_rev"]
        couch.put(f"{last}/content?rev={rev}", content=b"damaged").raise_for_status()
    stack["ingest"].start()
    wait_until(stack.is_ready)
    with api.stream("GET", "/v3/catalogs/edal", timeout=100) as reply:
        assert reply.status_code == 200
        if replica_stops:
            stack["harvest"].ask_to_stop()
        with pytest.raises((httpx.RemoteProtocolError, httpx.ReadError)):
            reply.read()


def memory(part):
    return psutil.Process(part.pid).memory_info().rss >> 20


def cpu(parts):
    return sum(sum(psutil.Process(part.pid).cpu_times()[:2]) for part in parts)


def test_a_catalog_of_several_pages_is_the_same_in_the_folder_and_on_the_route(
    make_stack, tmp_path
):
    publish_and_serve(make_stack, tmp_path, 1100)


@pytest.mark.parametrize("size", [pytest.param(100_000, marks=pytest.mark.full_size)])
def test_a_large_catalog_is_written_and_served_in_flat_memory(make_stack, tmp_path, size):
    assert publish_and_serve(make_stack, tmp_path, size) < 40


def publish_and_serve(make_stack, tmp_path, size):
    """Checks that both are whole. Gives the MiB by which a service grew at most."""
    folder = {"ARCDOCK_CATALOG_DIR": str(tmp_path), "ARCDOCK_CATALOG_SECONDS": "0.2"}
    stack = make_stack(only=["couchdb", "nats", "ingest", "harvest", "gateway"])
    api, services = stack.client(), stack.replicas("harvest", "ingest")
    text = {"description": "Soil cores. " * 50, "license": LICENCE, "keywords": ["soil", "carbon"]}
    harvest(api, "big", (arc(f"arc-{n:06}", name=f"Cores {n}", **text) for n in range(size)))

    # A fresh process cannot hide growth in memory that the harvest left free.
    stack["harvest"].environment |= folder
    stack["harvest"].restart()
    before = [memory(part) for part in services]
    peak, began, spent = list(before), time.monotonic(), cpu(services)

    def is_published():
        peak[:] = map(max, peak, map(memory, services))
        return (tmp_path / "statistics/big.json").exists()

    wait_until(is_published, timeout=900)
    written, spent = time.monotonic(), cpu(services) - spent
    wait_until(stack.is_ready)
    digest, asked = hashlib.sha256(), time.monotonic()
    with api.stream("GET", "/v3/catalogs/big") as reply:
        for piece in reply.iter_bytes(1 << 20):
            digest.update(piece)
            is_published()
    served = time.monotonic()
    unchanged = api.get("/v3/catalogs/big", headers={"If-None-Match": reply.headers["ETag"]})
    checked = time.monotonic()

    content = (tmp_path / "big.json").read_bytes()
    print(
        f"{size} ARCs, {len(content) >> 20} MiB: written in {written - began:.1f} s"
        f" ({spent:.1f} s of the services' CPU), served in"
        f" {served - asked:.2f} s, 304 in {checked - served:.3f} s;"
        f" MiB of {[part.name for part in services]} before {before}, at most {peak}"
    )
    assert (digest.digest(), unchanged.status_code) == (hashlib.sha256(content).digest(), 304)
    names = [one["identifier"] for one in json.loads(content)["dataset"]]
    assert names == [f"arc-{n:06}" for n in range(size)]
    return max(most - first for most, first in zip(peak, before, strict=True))
