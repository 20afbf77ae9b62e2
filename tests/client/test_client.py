import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from arcdock.client import api
from arcdock.client.api import Client
from arcdock.client.batches import Item
from arcdock.contracts.submission import Source
from arcdock.kernel import errors
from tests.cli.samples import crate
from tests.crate.samples import arctrl_bytes


@pytest.fixture
def client(stack):
    with Client(stack.url) as opened:
        yield opened


@pytest.fixture
def scripted():
    """A server that gives each (status, body) in turn; None breaks the connection."""
    replies, keys = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            keys.append(self.headers["Idempotency-Key"])
            if reply := replies.pop(0):
                self.send_response(reply[0])
                self.send_header("Retry-After", "7")
                self.end_headers()
                self.wfile.write(reply[1])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield Client(f"http://127.0.0.1:{server.server_port}", retries=2), replies, keys
        server.shutdown()


def test_retries_keep_the_key_and_obey_retry_after(scripted, monkeypatch):
    client, replies, keys = scripted
    pauses = []
    monkeypatch.setattr("urllib3.util.retry.time.sleep", pauses.append)
    replies += [None, (503, b""), (200, b'{"harvest_id": "h", "newer_field": 1}')]
    assert client.open_harvest("a").harvest_id == "h"
    assert keys[0] and keys == keys[:1] * 3
    assert 7 in pauses

    replies += [(503, b'{"detail": "Busy."}')] * 3
    with pytest.raises(errors.UnavailableError, match="Busy"):
        client.open_harvest("a")
    assert keys[-1] != keys[0]


@pytest.mark.parametrize("reply", [(200, b"<html>"), (200, b"[]"), (404, b"<html>")])
def test_another_kind_of_server_is_called_so(scripted, reply):
    client, replies, _ = scripted
    replies.append(reply)
    with pytest.raises(errors.ArcdockError, match="arcdock"):
        client.open_harvest("a")


def test_refusals_have_their_own_types(client, rdi):
    with pytest.raises(errors.InvalidError) as refused:
        client.upload(rdi, crate(""))
    assert [problem.loc for problem in refused.value.problems] == [
        ("arc", "@graph", "1", "identifier")
    ]
    with pytest.raises(errors.NotFoundError):
        client.arc("x?rdi=y")
    with client.harvesting(rdi) as harvest_id:
        pass
    with pytest.raises(errors.ConflictError):
        client.end_harvest(harvest_id, "FAILED")


def test_each_kind_of_item_arrives_and_lists_page(client, rdi, monkeypatch):
    monkeypatch.setattr(api, "_PAGE", 2)
    assert client.upload(rdi, crate("a").decode().encode("utf-16")).outcome == "new"
    items = [
        Item(seen="a"),
        Item(crate("b"), source=Source("https://example.org/b", etag="1")),
        Item(crate("c")),
        Item(failure="Gone", identifier="d"),
    ]
    with client.harvesting(rdi) as harvest_id:
        outcomes = [result.outcome for _, result in client.send(harvest_id, items)]
    assert outcomes == ["unchanged", "new", "new", ""]
    assert [(arc.identifier, arc.source.etag) for arc in client.arcs(rdi=rdi)] == [
        ("a", ""),
        ("b", "1"),
        ("c", ""),
    ]
    assert [row.identifier for row in client.harvest_arcs(harvest_id)] == ["d", "b", "c", "a"]
    assert [harvest.harvest_id for harvest in client.harvests(rdi=rdi)] == [harvest_id]


def test_a_second_night_sends_only_the_edit_and_counts_every_arc(client, rdi, monkeypatch):
    def night(day, *named):
        stamp = f"2030-01-0{day}T03:04:05.678"
        items = [Item(arctrl_bytes(key, name=name, sdDatePublished=stamp)) for key, name in named]
        with client.harvesting(rdi, full=True) as harvest_id:
            results = [result for _, result in client.send(harvest_id, items)]
        return [r.outcome or r.error.reason for r in results], client.harvest(harvest_id).statistics

    def recording(*arguments, body=None, **options):
        bodies.append(body if isinstance(body, bytes) else b"")
        return request(*arguments, body=body, **options)

    night(1, ("a", "Kept"), ({"@value": "b"}, "Kept"), ("c", "Old"), ("d", "Gone"))
    bodies, request = [], client._http.request
    monkeypatch.setattr(client._http, "request", recording)
    outcomes, counts = night(
        2, ("a", "Kept"), ({"@value": "b"}, "Kept"), ("c", "Edited"), ("c", "Old")
    )
    assert outcomes == ["unchanged", "unchanged", "changed", "DUPLICATE_ARC"]
    assert (counts.arcs_unchanged, counts.arcs_missing, counts.errors) == (2, 1, 1)
    assert [name in b"".join(bodies) for name in (b"Kept", b"Edited")] == [False, True]
