"""Nightly harvests of the same ARCs. Run with -s to see the figures."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.crates import generate
from tests.limits.support import NDJSON, open_harvest, post, resident_mb
from tests.support.sizes import FULL_SIZE
from tests.support.stacks import running
from tests.support.waiting import wait_until

_ARCS, _NIGHTS = (2000, 30) if FULL_SIZE else (40, 16)
# By then each document has as many old revision ids as it will ever keep.
_SETTLED_NIGHT = 10
_BATCH = 500


def _harvest(client, crates):
    harvest = open_harvest(client, "edal")
    for start in range(0, len(crates), _BATCH):
        lines = b"\n".join(crates[start : start + _BATCH])
        client.post(f"{harvest}/batch", content=lines, headers=NDJSON).raise_for_status()
    return client.post(f"{harvest}/complete").json()["statistics"]


def _compacted_bytes(couch, name):
    couch.post(f"/{name}/_compact", json={}).raise_for_status()
    wait_until(lambda: not couch.get(f"/{name}").json()["compact_running"], timeout=300)
    return couch.get(f"/{name}").json()["sizes"]["file"]


def _index_bytes(stack, path):
    """With the pages that are still in its log. The replica keeps the file itself locked."""
    with tempfile.TemporaryDirectory() as folder:
        stack["ingest"].freeze()
        for file in path.parent.glob(f"{path.name}*"):
            shutil.copy(file, folder)
        stack["ingest"].thaw()
        with closing(sqlite3.connect(Path(folder, path.name))) as db:
            sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            return db.execute(sql).fetchone()[0]


def _measure(stack):
    with stack.couch_client() as couch:
        files = {name: _compacted_bytes(couch, name) for name in couch.get("/_all_dbs").json()}
        rows = couch.get("/arcdock_arcs/_all_docs", params={"include_docs": "true"})
    work = Path(stack["ingest"].environment["ARCDOCK_WORK_DIR"])
    return {
        "memory MB": resident_mb(stack.replicas("ingest", "harvest", "gateway")),
        "CouchDB's memory MB": resident_mb([stack["couchdb"]]),
        "bytes per document": len(rows.content) / _ARCS,
        "ARCs on disk kB": files.pop("arcdock_arcs") / 1e3,
        "the rest on disk kB": sum(files.values()) / 1e3,
        "index kB": _index_bytes(stack, work / "arcdock_arcs.sqlite") / 1e3,
    }


@pytest.mark.timeout(1200)
def test_memory_documents_and_disk_stay_flat(tmp_path):
    crates = [generate("small", seed, one_line=True) for seed in range(_ARCS)]
    parts = ["couchdb", "nats", "ingest", "harvest", "gateway"]
    measured = []
    with running(tmp_path, only=parts) as stack, stack.client() as client:
        for night in range(1, _NIGHTS + 1):
            statistics = _harvest(client, crates)
            assert statistics["arcs_new" if night == 1 else "arcs_unchanged"] == _ARCS
            if night in (_SETTLED_NIGHT, _NIGHTS):
                # Or the search index might start its worker between the two measurements.
                client.get("/v3/arcs", params={"q": "soil"}).raise_for_status()
                measured.append(_measure(stack))
                print(f"\nnight {night}:", {name: round(n) for name, n in measured[-1].items()})
    early, late = measured
    assert late["bytes per document"] <= early["bytes per document"] + 2
    assert late["memory MB"] < early["memory MB"] * 1.1
    assert late["ARCs on disk kB"] < early["ARCs on disk kB"] * 1.1
    assert late["index kB"] < early["index kB"] * 1.1 + 100
    # Each night's report is kept, with its list of identifiers.
    nightly = (late["the rest on disk kB"] - early["the rest on disk kB"]) / (
        _NIGHTS - _SETTLED_NIGHT
    )
    assert nightly < 10 + 0.01 * _ARCS


def test_an_upload_that_has_been_answered_holds_no_memory(stack, client, rdi):
    crate = generate("tiny", 0)[:-1] + b" " * 900_000 + b"}"

    def memory_after(uploads):
        for _ in range(uploads):
            post(client, "/v3/arcs", rdi, crate).raise_for_status()
        return resident_mb([stack["ingest"]])

    warm = memory_after(20)
    assert memory_after(100) < warm + 40
