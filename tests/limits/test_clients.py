"""Slow, vanishing and greedy clients."""

import contextlib
import time

import pytest

from benchmarks.crates import generate
from tests.limits.support import (
    JSON,
    NDJSON,
    begin_request,
    envelope,
    open_harvest,
    post,
    record_of,
)
from tests.support.waiting import wait_until

CRATE = generate("tiny", 0, identifier="wheat", one_line=True)


@pytest.mark.parametrize("route", ["upload", "arcs", "batch"])
def test_a_client_that_vanishes_leaves_nothing(stack, client, rdi, route):
    """Even where what it had sent by then would have been a valid body. The end of its stream
    races with the word that it is gone, so this takes many tries."""
    harvest = open_harvest(client, rdi)
    path = "/v3/arcs" if route == "upload" else f"{harvest}/{route}"
    whole, kind = (CRATE + b"\n", NDJSON) if route == "batch" else (envelope(rdi, CRATE), JSON)
    for number in range(60):
        sent = whole[:-20] if number % 2 else whole
        framing, data = {"transfer-encoding": "chunked"}, b"%x\r\n%s\r\n" % (len(sent), sent)
        if number < 4:
            framing, data = {"content-length": str(len(sent) + 1)}, sent
        # The harvest is known to be open, so nothing delays a write.
        client.post(f"{harvest}/batch", content=b"", headers=NDJSON).raise_for_status()
        with begin_request(stack, path, kind | framing) as connection:
            connection.sendall(data)
            time.sleep(0.002 * (number % 5))
    assert post(client, f"{harvest}/arcs", rdi, generate("tiny", 1)).status_code == 200
    statistics = client.post(f"{harvest}/complete").json()["statistics"]
    assert (statistics["arcs_submitted"], statistics["errors"]) == (1, 0)
    assert record_of(client, rdi, "wheat").status_code == 404


@pytest.mark.full_size
def test_a_silent_client_is_cut_off(stack, client, rdi):
    with begin_request(stack, "/v3/arcs", JSON | {"content-length": "99999"}) as connection:
        connection.sendall(envelope(rdi, CRATE))
        assert connection.recv(12).split()[1] in (b"408", b"503", b"504")
    assert record_of(client, rdi, "wheat").status_code == 404


@pytest.mark.parametrize(
    ("count", "size"), [(540, 1), (140, 1 << 20)], ids=["by requests", "by bytes"]
)
def test_a_greedy_client_is_bounded_and_others_go_on(tls_stack, rdi, count, size):
    """Each of the two replicas lets one client hold 256 requests, and 64 MiB of small bodies."""
    greedy, modest = (tls_stack.certificate(f"{name}-{rdi}", rdi) for name in ("greedy", "modest"))
    context = tls_stack.ssl_context(greedy)
    headers = JSON | {"content-length": str(size + 1)}
    refusals = []

    def is_refused():
        for connection in held:
            connection.setblocking(False)
            with contextlib.suppress(OSError):  # It has no answer yet.
                refusals.append(connection.recv(1000))
        return any(refusals)

    with contextlib.ExitStack() as connections:
        held = []
        for _ in range(count):
            held.append(begin_request(tls_stack, "/v3/arcs", headers, context))
            with contextlib.suppress(OSError):
                connections.enter_context(held[-1]).sendall(b" " * size)
        wait_until(is_refused)
        refusal = next(filter(None, refusals))
        assert refusal.startswith(b"HTTP/1.1 503") and b"retry-after" in refusal
        with tls_stack.client(modest) as other:
            for _ in range(4):
                assert post(other, "/v3/arcs", rdi, CRATE).status_code == 200
    with tls_stack.client(greedy) as again:
        wait_until(lambda: post(again, "/v3/arcs", rdi, CRATE).status_code == 200)
