import uuid
from urllib.parse import quote

import pytest

from arcdock.client.api import Client
from arcdock.kernel.ids import arc_id_of
from tests.cli.samples import counts, crate, document
from tests.support.waiting import wait_until

HARVEST = "harvest-0c7b1c9e-52a4-4b0e-9c57-1d2f6a3e8b10"
EARLY, LATE = "2025-03-01T10:00:00.500000Z", "2025-04-01T10:00:00Z"


def arc_document(rdi, identifier, **metadata):
    return {
        "_id": f"arc_{arc_id_of(identifier, rdi)}",
        "rdi": rdi,
        "arc_content": document(identifier, "Größe", size=0.1, count=2**70),
        "metadata": {
            "arc_hash": "the peer's",
            "status": "ACTIVE",
            "first_seen": EARLY,
            "last_seen": LATE,
            "first_harvest_id": HARVEST,
            "events": [{"timestamp": EARLY, "type": "ARC_CREATED", "message": "Seen"}],
            **metadata,
        },
    }


def harvest_document(rdi, status, **fields):
    id = f"harvest-{uuid.uuid4()}"
    return {"_id": id, "rdi": rdi, "status": status, "started_at": EARLY, **fields}


@pytest.fixture
def peer(stack, rdi):
    """Fills a database, and gives its URL."""
    with stack.couch_client() as couch:

        def fill(*documents):
            couch.put(rdi).raise_for_status()
            couch.post(f"{rdi}/_bulk_docs", json={"docs": documents}).raise_for_status()
            account = f"{stack.couchdb_user}:{quote(stack.couchdb_password, safe='')}"
            return f"{stack.couchdb_url.rstrip('/').replace('://', f'://{account}@')}/{rdi}"

        fill.sequence = lambda: couch.get(rdi).json()["update_seq"]
        yield fill


def test_the_past_is_kept_and_the_first_harvest_finds_no_change(cli, peer, rdi):
    events = [
        {"timestamp": "2025-03-01T10:00:00+00:00Z", "type": "ARC_CREATED", "message": "Seen"},
        {"timestamp": "2025-03-01T10:00:01", "type": "GIT_QUEUED", "message": "Queued"},
        {
            "timestamp": "2025-03-01T12:00:02+02:00",
            "type": "GIT_PUSH_FAILED",
            "message": "No push to https://oauth2:token@git.example/a.git",
        },
    ]
    done = harvest_document(rdi, "COMPLETED", completed_at=LATE, statistics={"arcs_new": 2})
    running = harvest_document(rdi, "RUNNING")
    url = peer(
        arc_document(rdi, "a", status="PROCESSING", events=events),
        arc_document(rdi, "b"),
        done,
        running,
        {"_id": "task_status_1"},
        {"_id": "_design/index"},
    )
    before = peer.sequence()
    report = cli.json("import-peer", url)
    assert report["arcs"] == report["harvests"] == {"imported": 2, "already_held": 0, "failed": 0}
    assert (report["other_documents"], report["dropped_events"]) == (2, {"GIT_QUEUED": 1})
    assert peer.sequence() == before

    arc = cli.json("arcs", "show", "a", "--rdi", rdi)
    past = arc["metadata"]
    assert (past["status"], past["first_seen"], past["last_seen"]) == ("ACTIVE", EARLY, LATE)
    assert (past["last_harvest_id"], arc["sync"]["state"]) == (HARVEST, "UNVERIFIED")
    assert [(event["timestamp"], event["message"]) for event in arc["events"]] == [
        ("2025-03-01T10:00:00Z", "Seen"),
        ("2025-03-01T10:00:02Z", "No push to https://git.example/a.git"),
    ]
    assert counts(cli.json("harvests", "show", done["_id"])) == (2, 0, 0, 0, 0)
    assert cli.json("harvests", "show", running["_id"])["status"] == "FAILED"

    same = crate("a", "Größe", size=0.1, count=2**70)
    harvest = cli.json("push", "-", "--rdi", rdi, "--full", "--wait", stdin=same)
    assert counts(harvest) == (0, 0, 1, 1, 0)
    assert cli.json("arcs", "show", "a", "--rdi", rdi)["sync"]["state"] == "SYNCED"
    assert cli.json("import-peer", url, "--sync")["syncs_scheduled"] >= 1
    assert cli.json("arcs", "show", "b", "--rdi", rdi)["sync"]["state"] != "UNVERIFIED"


def test_a_harvests_errors_are_kept_until_their_arc_is_erased(cli, peer, stack, rdi):
    def error(name, kind="submission_failed"):
        return {"arc_id": name, "error_type": kind, "message": f"No {name}", "timestamp": LATE}

    def erase(name):
        cli("arcs", "erase", name, "--rdi", rdi, "--reason", "Withdrawn", "--yes")

    errors = [error("sorghum", "duplicate"), error("millet"), *map(error, [None] * 120)]
    pushed = {"timestamp": LATE, "type": "CATALOG_PUSH_SUCCESS", "message": "Pushed"}
    harvest = harvest_document(rdi, "COMPLETED", errors=errors, catalog_events=[pushed])
    key = {"_id": "harvest-key-1", "type": "harvest_idempotency", "status": "committed"}
    cli("push", "-", "--rdi", rdi, stdin=crate("millet"))
    erase("millet")
    report = cli.json("import-peer", peer(arc_document(rdi, "sorghum"), harvest, key))
    assert (report["other_documents"], report["dropped_events"]) == (1, {"CATALOG_PUSH_SUCCESS": 1})

    with stack.client() as client:
        path = f"/v3/harvests/{harvest['_id']}"
        shown = client.get(path).json()
        assert (shown["statistics"]["errors"], len(shown["errors"])) == (122, 100)
        assert shown["errors"][0].items() >= errors[0].items()
        rows = client.get(f"{path}/arcs?outcome=rejected&page_size=1000")
        assert len(rows.json()["arcs"]) == 122
        assert "millet" not in rows.text + str(shown)
        erase("sorghum")
        wait_until(lambda: "sorghum" not in client.get(path).text)


def test_it_resumes_overwrites_nothing_and_names_what_it_cannot_take(cli, peer, rdi, monkeypatch):
    bad = [
        arc_document(rdi, "time", first_seen="yesterday"),
        arc_document(rdi, "status", status="NOVEL"),
        arc_document(rdi, "crate") | {"arc_content": {"@graph": []}},
        arc_document(rdi, "bare") | {"metadata": None},
        harvest_document("not an rdi", "COMPLETED"),
    ]
    url = peer(*(arc_document(rdi, str(number)) for number in range(250)), *bad)
    cli("push", "-", "--rdi", rdi, stdin=crate("0", "Newer"))
    store, sizes = Client.import_arcs, []

    def interrupted_once(client, arcs):
        sizes.append(len(arcs := list(arcs)))
        if len(sizes) == 2:
            raise KeyboardInterrupt
        return store(client, arcs)

    monkeypatch.setattr(Client, "import_arcs", interrupted_once)
    monkeypatch.setattr("arcdock.peer.database._IDS_A_PAGE", 100)
    assert "resume" in cli("import-peer", url, code=130).stderr
    report = cli.json("import-peer", url, code=1)
    assert report["failures"].keys() == {each["_id"] for each in bad}
    assert report["arcs"]["imported"] + report["arcs"]["already_held"] == 250
    assert sizes[2] <= 51
    assert cli.json("arcs", "show", "0", "--rdi", rdi)["name"] == "Newer"
    again = cli("import-peer", url, code=1).stdout
    assert "'yesterday' is not a time" in again
    assert "resync --unverified" in again


def test_errors_name_the_cause_and_never_the_password(cli, stack, peer, rdi):
    url = peer({"_id": "something else"})
    plain = f"{stack.couchdb_url.rstrip('/')}/{rdi}"
    for given, cause in (
        (url, "holds no ARC"),
        (f"{url}-absent", "no such database"),
        (plain.replace("://", "://nobody:se/c#r@et@"), "user name or password"),
        (url.removeprefix("http://"), "should look like"),
    ):
        output = cli("import-peer", given, code=2).output
        assert cause in output
        assert stack.couchdb_password not in output
        assert "se/c" not in output
    named = plain.replace("://", f"://{stack.couchdb_user}@")
    result = cli("import-peer", named, code=2, ARCDOCK_PEER_PASSWORD=stack.couchdb_password)
    assert "holds no ARC" in result.stderr
