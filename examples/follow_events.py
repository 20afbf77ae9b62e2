"""Another platform service follows what happens in arcdock, through JetStream.

    ARCDOCK_NATS_TOKEN=... python examples/follow_events.py nats://HOST:PORT NAME

NAME is this follower's own. NATS remembers how far it has read, so a restart goes on from there.
An event may come twice, or be lost while NATS is down: take it as a reason to read the ARC.
"""

import asyncio
import contextlib
import os
import sys

import nats
from google.protobuf import json_format

from arcdock.v1.events_pb2 import ArcNotice
from arcdock.v1.harvest_pb2 import Harvest


def sentence(subject: str, data: bytes) -> str:
    match subject.removeprefix("arcdock.events."):
        case "arc.changed":
            arc = json_format.Parse(data, ArcNotice(), ignore_unknown_fields=True)
            return f"{arc.rdi}: {arc.identifier!r} is {arc.status} at revision {arc.revision}"
        case "arc.synced":
            arc = json_format.Parse(data, ArcNotice(), ignore_unknown_fields=True)
            return f"{arc.rdi}: {arc.identifier!r} is {arc.sync.state} at {arc.sync.commit}"
        case "harvest.ended":
            harvest = json_format.Parse(data, Harvest(), ignore_unknown_fields=True)
            stored = harvest.statistics.arcs_submitted
            return f"{harvest.rdi}: a harvest is {harvest.status} with {stored} ARCs"
    return f"{subject} is newer than this program"


async def follow(url: str, name: str) -> None:
    async with await nats.connect(url, token=os.environ.get("ARCDOCK_NATS_TOKEN")) as connection:
        events = await connection.jetstream().pull_subscribe(
            "arcdock.events.>", durable=name, stream="ARCDOCK_EVENTS"
        )
        while True:
            with contextlib.suppress(TimeoutError):
                for event in await events.fetch(100, timeout=1):
                    print(sentence(event.subject, event.data), flush=True)
                    await event.ack()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(follow(sys.argv[1], sys.argv[2]))
