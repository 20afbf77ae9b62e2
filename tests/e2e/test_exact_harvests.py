"""Two replicas each of harvest and ingest, and no sync."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from arcdock.v1 import arc_pb2, harvest_pb2, harvest_pb2_grpc
from tests.crate.samples import crate_bytes
from tests.e2e.api import JSON, batch, envelope, ok, open_harvest, rows, submit, upload
from tests.support.stacks import running


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    only = ["couchdb", "ingest", "harvest", "gateway"]
    with running(tmp_path_factory.mktemp("replicas"), replicas=2, only=only) as started:
        yield started


def name_of(number):
    return f"arc-{number:05}"


def send_night(client, rdi, crates):
    """The first 300 go one by one, the rest in batches, all on ten connections."""
    harvest = open_harvest(client, rdi, expected_datasets=len(crates))
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda one: ok(submit(client, harvest, one)), crates[:300]))
        list(
            pool.map(
                lambda lines: batch(client, harvest, lines), itertools.batched(crates[300:], 250)
            )
        )
    assert ok(client.get(harvest))["statistics"]["arcs_submitted"] == len(crates)
    return harvest, ok(client.post(f"{harvest}/complete"))


def test_two_nights_of_10_000_arcs_count_exactly(client, rdi):
    first, report = send_night(client, rdi, [crate_bytes(name_of(n)) for n in range(10_000)])
    assert report["statistics"]["arcs_new"] == report["statistics"]["arcs_submitted"] == 10_000

    removed, edited, added = range(0, 10_000, 25), range(1, 10_000, 10), range(10_000, 10_700)
    kept = [n for n in range(10_700) if n not in removed]
    crates = [crate_bytes(name_of(n), **({"name": "Edited"} if n in edited else {})) for n in kept]
    second, ended = send_night(client, rdi, crates)
    assert ended["statistics"] == {
        "expected_datasets": 10_300,
        "arcs_submitted": 10_300,
        "arcs_new": 700,
        "arcs_updated": 1000,
        "arcs_unchanged": 8600,
        "arcs_missing": 400,
        "errors": 0,
    }
    for outcome, numbers in [("new", added), ("changed", edited), ("missing", removed)]:
        listed = [row["identifier"] for row in rows(client, f"{second}/arcs", outcome=outcome)]
        assert listed == list(map(name_of, numbers))
    missing = [arc["identifier"] for arc in rows(client, "/v3/arcs", rdi=rdi, status="MISSING")]
    assert missing == list(map(name_of, removed))
    assert ok(client.get(first)) == report


def test_uploads_that_race_the_end_are_acknowledged_exactly_if_counted(client, rdi):
    harvest, numbers = open_harvest(client, rdi), itertools.count()
    acknowledged, under_way = [], threading.Event()

    def send_until_refused():
        for number in itertools.islice(numbers, 1000):
            reply = submit(client, harvest, crate_bytes(name_of(number)))
            if reply.status_code == 503:  # Stored too late for the report. A client tries again.
                reply = submit(client, harvest, crate_bytes(name_of(number)))
            if reply.status_code != 200:
                return reply.status_code
            acknowledged.append(name_of(number))
            if len(acknowledged) > 40:
                under_way.set()
        return None

    with ThreadPoolExecutor(12) as pool:
        senders = [pool.submit(send_until_refused) for _ in range(10)]
        assert under_way.wait(60)
        one, other = pool.map(lambda _: ok(client.post(f"{harvest}/complete")), range(2))
    assert {sender.result() for sender in senders} == {409}
    assert one == other == ok(client.get(harvest))
    assert [row["identifier"] for row in rows(client, f"{harvest}/arcs")] == sorted(acknowledged)


def test_ten_identical_uploads_at_once_make_one_revision(client, rdi):
    with ThreadPoolExecutor(10) as pool:
        results = list(pool.map(lambda _: ok(upload(client, rdi, crate_bytes())), range(10)))
    assert sorted(result["outcome"] for result in results) == ["new"] + ["unchanged"] * 9
    assert ok(client.get(f"/v3/arcs/{results[0]['arc_id']}"))["revision"] == 1


def test_a_mass_disappearance_waits_for_approval(client, rdi):
    crates = [crate_bytes(name_of(number)) for number in range(10)]
    send_night(client, rdi, crates)
    harvest, held = send_night(client, rdi, crates[:5])
    assert "5 of 10 active ARCs would vanish" in held["message"]
    [status] = (found for found in ok(client.get("/v3/status"))["rdis"] if found["rdi"] == rdi)
    assert (status["held_harvest"], status["arcs"]["missing"]) == (held, 0)
    assert ok(client.post(f"{harvest}/approve"))["removals"]["state"] == "APPLIED"
    assert len(list(rows(client, "/v3/arcs", rdi=rdi, status="MISSING"))) == 5


def test_a_grpc_stream_is_answered_in_order(stack, rdi):
    with stack.channel("harvest") as channel:
        stub = harvest_pb2_grpc.HarvestServiceStub(channel)
        harvest_id = stub.OpenHarvest(harvest_pb2.OpenHarvestRequest(rdi=rdi)).harvest_id
        requests = (
            harvest_pb2.SubmitArcsRequest(
                harvest_id=harvest_id,
                submissions=[arc_pb2.Submission(crate=crate_bytes(name)) for name in names],
            )
            for names in ("ab", "bc")
        )
        answers = [
            [result.outcome or result.error.reason for result in response.results]
            for response in stub.SubmitArcs(requests)
        ]
    assert answers == [["new", "new"], ["DUPLICATE_ARC", "new"]]


@pytest.mark.parametrize("in_harvest", [False, True])
def test_an_upload_that_was_held_up_does_not_replace_a_later_one(client, rdi, in_harvest):
    path = f"{open_harvest(client, rdi)}/arcs" if in_harvest else "/v3/arcs"
    later = []

    def held_up():
        body = envelope(crate_bytes("soil", name="Earlier"), rdi)
        yield body[:-1]
        time.sleep(1.5)  # Well past the time within which two uploads are a race.
        later.append(ok(upload(client, rdi, crate_bytes("soil", name="Later"))))
        yield body[-1:]

    assert client.post(path, content=held_up(), headers=JSON).status_code == 503
    assert ok(client.get(f"/v3/arcs/{later[0]['arc_id']}"))["name"] == "Later"


def test_a_harvest_can_end_as_partial_and_say_why(client, rdi):
    send_night(client, rdi, [crate_bytes("soil")])
    ending = {"status": "COMPLETED", "partial": True, "message": "The listing broke off."}
    ended = ok(client.patch(open_harvest(client, rdi), json=ending))
    assert (ended.items() >= ending.items(), ended["statistics"]["arcs_missing"]) == (True, 0)
