"""Twenty large uploads at once, with small ones among them. Run with -s to see the figures."""

import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest

from arcdock.local.stack import SERVICES
from benchmarks.crates import generate
from tests.limits.support import JSON, open_harvest, post, resident_mb
from tests.support.sizes import FULL_SIZE
from tests.support.stacks import running
from tests.support.waiting import wait_until

_UPLOADS = 20
_BYTES = 50_000_000 if FULL_SIZE else 25_000_000
_NAME = b"to-be-named"
_PIECE = 1 << 20
# Converting such a crate takes far more than receiving it.
_CASES = [
    ("harvest", 0, 1000),
    pytest.param("standalone", 0, 1000, marks=pytest.mark.full_size),
    pytest.param("standalone", 2, 1700, marks=pytest.mark.full_size),
]


@cache
def _large_crate():
    """At full size, a study that lists its raw data in about 100,000 nodes. Otherwise mostly white
    space, which takes as much room and little time."""
    if not FULL_SIZE:
        return generate("tiny", 0, identifier=_NAME.decode()).ljust(_BYTES)
    probe = len(generate("large", 0, scale=4))
    return generate("large", 0, identifier=_NAME.decode(), scale=4 * _BYTES / probe)


@pytest.fixture
def idle_stack(request, tmp_path, workers):
    """At full size, one whose memory nothing else has used."""
    if not FULL_SIZE:
        yield request.getfixturevalue("stack")
        return
    with running(tmp_path, sync_workers=workers) as fresh:
        yield fresh


def _send_large(client, path, rdi, number, before_the_end):
    """Tries again after a 503, as clients do. Gives the number of those."""
    before, _, after = _large_crate().partition(_NAME)
    head = b'{"rdi": "%s", "arc": %slarge-%d' % (rdi.encode(), before, number)
    headers = JSON | {"content-length": str(len(head) + len(after) + 1)}

    def pieces():
        yield head
        for start in range(0, len(after), _PIECE):
            yield after[start : start + _PIECE]
        before_the_end(number)
        yield b"}"

    for refusals in range(30):
        reply = client.post(path, content=pieces(), headers=headers, timeout=300)
        if reply.status_code != 503:
            assert reply.json().get("outcome") == "new" or (refusals and reply.status_code == 200)
            return refusals
        time.sleep(int(reply.headers["retry-after"]))
    raise AssertionError("The upload was never admitted.")


@pytest.mark.timeout(1200)
@pytest.mark.parametrize(("route", "workers", "limit_mb"), _CASES)
def test_memory_is_bounded_and_small_uploads_flow(idle_stack, rdi, route, workers, limit_mb):
    # The shared stack has workers all the same, whose memory is not that of receiving.
    receiving = SERVICES if FULL_SIZE else ("ingest", "harvest")
    parts = idle_stack.replicas(*receiving, "gateway")
    size, idle, peak, waits = len(_large_crate()), resident_mb(parts), 0, []
    nearly_sent, may_end = set(), threading.Event()

    def before_the_end(number):
        nearly_sent.add(number)
        may_end.wait()

    with idle_stack.client() as client, ThreadPoolExecutor(_UPLOADS + 1) as pool:
        client.headers["idempotency-key"] = rdi
        path = "/v3/arcs" if route == "standalone" else f"{open_harvest(client, rdi)}/arcs"
        began = time.monotonic()
        large = [
            pool.submit(_send_large, client, path, rdi, number, before_the_end)
            for number in range(_UPLOADS)
        ]

        def send_small(number):
            reply = post(client, path, rdi, generate("tiny", number))
            assert reply.raise_for_status().json()["outcome"] == "new"
            return reply.elapsed.total_seconds()

        def send_small_ones():
            while not all(upload.done() for upload in large):
                waits.append(send_small(len(waits) + 1))
                time.sleep(0.05)

        # All twenty lack only their last byte: they must neither fill memory nor be in the way.
        try:
            wait_until(lambda: len(nearly_sent) == _UPLOADS, timeout=300)
            send_small(0)
            assert resident_mb(parts) - idle < _UPLOADS * size / 1e6 / 2
        finally:
            may_end.set()
        small = pool.submit(send_small_ones)
        while not small.done():
            peak = max(peak, resident_mb(parts))
            time.sleep(0.05)
        small.result()
        refusals = sum(upload.result() for upload in large)
    print(
        f"\n{route}, {workers} workers: {_UPLOADS} x {size / 1e6:.0f} MB"
        f" in {time.monotonic() - began:.0f} s,"
        f" {refusals} refusals; {idle:.0f} MB idle, {peak:.0f} MB at the peak; {len(waits)} small"
        f" uploads, median {statistics.median(waits):.2f} s, longest {max(waits):.2f} s"
    )
    assert peak < (limit_mb if FULL_SIZE else idle + 400)
    if FULL_SIZE:  # Only then does working on them take long enough to count.
        assert len(waits) > _UPLOADS
