"""The ways to send ARCs, and the checks of what each answers."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from itertools import batched
from typing import Any

import grpc

from arcdock.v1.arc_pb2 import Submission
from arcdock.v1.harvest_pb2 import SubmitArcsRequest, SubmitArcsResponse
from benchmarks.results import Result
from benchmarks.servers import BenchmarkError, Server
from benchmarks.session import CONNECTIONS, Arcs
from benchmarks.wire import (
    NO_REPLY,
    TIMEOUT_SECONDS,
    Reply,
    Send,
    call,
    connections,
    drive,
    request,
)

# The outcome of an ARC's first, second and third visit.
OUTCOMES = ("new", "unchanged", "changed")
BATCH_SIZE = 100
BATCHES_IN_FLIGHT = 4
# The most crates that the load generator holds in memory.
PREPARED_AT_ONCE = 5000


class Uploads:
    """One ARC a request: into a harvest, or with none, to POST /v3/arcs."""

    def __init__(self, server: Server, harvest_id: str | None = None) -> None:
        self._server = server
        self._harvest_id = harvest_id

    def senders(self) -> AbstractAsyncContextManager[list[Send]]:
        return connections(self._server.url, CONNECTIONS)

    def prepare(self, arcs: Arcs, visit: int = 0) -> list[bytes]:
        path, start = "/v3/arcs", f'{{"rdi":"{arcs.rdi}","arc":'.encode()
        if self._harvest_id:
            path, start = f"/v3/harvests/{self._harvest_id}/arcs", b'{"arc":'
        return [
            request(self._server.url, "POST", path, b"%b%b}" % (start, crate))
            for crate in arcs.crates(visit)
        ]

    def check(self, result: Result, arcs: Arcs, replies: list[Reply], visit: int = 0) -> None:
        result.count = len(arcs)
        result.note_latencies(reply.seconds for reply in replies)
        result.note_faults(self._verdicts(arcs.ids(), replies, OUTCOMES[visit]))

    def _verdicts(self, ids: list[str], replies: list[Reply], outcome: str) -> Iterator[str | None]:
        status = "created" if outcome == "new" else "updated"
        for arc_id, reply in zip(ids, replies, strict=True):
            if reply.status != 200:
                yield str(reply)
            elif (row := reply.json())["status"] != status:
                yield f"status {row['status']}, not {status}"
            else:
                # The peer does not tell the outcome.
                yield _verdict(row["arc_id"], row.get("outcome", outcome), arc_id, outcome)


class Batches(Uploads):
    """POST /v3/harvests/{id}/batch."""

    def senders(self) -> AbstractAsyncContextManager[list[Send]]:
        return connections(self._server.url, BATCHES_IN_FLIGHT)

    def prepare(self, arcs: Arcs, visit: int = 0) -> list[bytes]:
        path = f"/v3/harvests/{self._harvest_id}/batch"
        return [
            request(self._server.url, "POST", path, b"\n".join(lines), "application/x-ndjson")
            for lines in batched(arcs.crates(visit, one_line=True), BATCH_SIZE)
        ]

    def _verdicts(self, ids: list[str], replies: list[Reply], outcome: str) -> Iterator[str | None]:
        for sent, reply in zip(batched(ids, BATCH_SIZE), replies, strict=True):
            if reply.status != 200:
                yield str(reply)
            elif len(rows := self._rows(reply)) != len(sent):
                yield f"{len(rows)} results for {len(sent)} crates"
            else:
                for arc_id, (got_id, got) in zip(sent, rows, strict=True):
                    yield _verdict(got_id, got, arc_id, outcome)

    def _rows(self, reply: Reply) -> list[tuple[str, str]]:
        return [(r["arc_id"], r["outcome"] or str(r["error"])) for r in reply.json()["results"]]


class Streams(Batches):
    """HarvestService.SubmitArcs, straight to the service."""

    @asynccontextmanager
    async def senders(self) -> AsyncIterator[list[Send]]:
        address, options = self._server.address_of("harvest"), [("grpc.enable_http_proxy", 0)]
        async with grpc.aio.insecure_channel(address, options) as channel:
            await asyncio.wait_for(channel.channel_ready(), TIMEOUT_SECONDS)
            method: Any = channel.stream_stream("/arcdock.v1.HarvestService/SubmitArcs")
            yield [_sender(method()) for _ in range(BATCHES_IN_FLIGHT)]

    def prepare(self, arcs: Arcs, visit: int = 0) -> list[bytes]:
        return [
            SubmitArcsRequest(
                harvest_id=self._harvest_id or "",
                submissions=[Submission(crate=crate) for crate in crates],
            ).SerializeToString()
            for crates in batched(arcs.crates(visit), BATCH_SIZE)
        ]

    def _rows(self, reply: Reply) -> list[tuple[str, str]]:
        results = SubmitArcsResponse.FromString(reply.body).results
        return [(row.arc_id, row.outcome or row.error.message) for row in results]


def _sender(stream: "grpc.aio.StreamStreamCall[bytes, bytes]") -> Send:
    async def send(message: bytes) -> Reply:
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                await stream.write(message)
                body = await stream.read()
        except (grpc.aio.AioRpcError, asyncio.InvalidStateError, TimeoutError) as error:
            return Reply(NO_REPLY, " ".join(repr(error).split()).encode())
        return Reply(200, body) if isinstance(body, bytes) else Reply(NO_REPLY, b"(stream ended)")

    return send


def _verdict(got_id: str, got: str, arc_id: str, outcome: str) -> str | None:
    if got != outcome:
        return f"outcome {got}, not {outcome}"
    return None if got_id == arc_id else "a wrong arc_id"


async def open_harvest(server: Server, rdi: str, expected: int, *, partial: bool = False) -> str:
    fields = {"rdi": rdi, "expected_datasets": expected} | ({"partial": True} if partial else {})
    body = json.dumps(fields).encode()
    reply = await call(server.url, "POST", "/v3/harvests", body)
    if reply.status != 200:
        raise BenchmarkError(f"Opening a harvest of {rdi} gave {reply}")
    return str(reply.json()["harvest_id"])


async def complete(server: Server, harvest_id: str) -> Reply:
    return await call(server.url, "POST", f"/v3/harvests/{harvest_id}/complete")


async def harvest_of(server: Server, arcs: Arcs, visit: int = 0, *, partial: bool = True) -> str:
    """Sends the ARCs as one harvest, untimed, and gives its id."""
    harvest_id = await open_harvest(server, arcs.rdi, len(arcs), partial=partial)
    route = Batches(server, harvest_id)
    for some in batched(arcs.seeds.items(), PREPARED_AT_ONCE):
        async with route.senders() as senders:
            await drive(senders, route.prepare(Arcs(arcs.rdi, arcs.source, dict(some)), visit))
    await complete(server, harvest_id)
    return harvest_id


def completion_faults(reply: Reply, count: int, visit: int = 0) -> list[str]:
    if reply.status != 200:
        return [f"completion gave {reply}"]
    counts = {"arcs_new": 0, "arcs_unchanged": 0, "arcs_updated": 0}
    counts[list(counts)[visit]] = count
    expected = {"status": "COMPLETED", "arcs_submitted": count, "errors": 0, **counts}
    harvest = reply.json()
    got = harvest["statistics"] | {"status": harvest["status"]}
    return [
        f"{key} is {got[key]}, not {want}" for key, want in expected.items() if got[key] != want
    ]
