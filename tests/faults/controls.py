"""Each control takes one safeguard out, and the checker must then find a promise broken.

python controls.py NAME [ARGUMENT...]    runs the service or the command without that safeguard
"""

import importlib
import sys
from datetime import timedelta
from typing import Any, NamedTuple
from unittest import mock

from arcdock.ingest.public.model.oai import DELETED
from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import HarvestEndedError
from arcdock.sources.identity.sameness import Match


class Control(NamedTuple):
    # Or "cli" for the `arcdock` command.
    service: str
    # What is replaced, below `arcdock`, and with what.
    patches: dict[str, Any]
    steps: list[str]
    promise: int
    # Each must be in a violation of that promise. Most are the start of an ARC's name.
    witnesses: list[str]
    clustered: bool = False
    tls: bool = False


async def _nothing(*_, **__):
    pass


def _by_any_value(record, arc):
    return Match.IDENTIFIER if record.values & arc.values else None


def _without_content(arc, _):
    return "active" if arc and arc.is_active else DELETED


async def _read_in_process(_, crates):
    """The sandbox's workers are other processes, which no patch reaches."""
    from arcdock.ingest.search.model.description import read

    return [read(crate) for crate in crates]


CONTROLS = {
    "read-quorum": Control(
        "ingest",
        {"store.couchdb.Database.require_quorum": _nothing},
        ["read-stale-node"],
        promise=1,
        witnesses=["missed"],
        clustered=True,
    ),
    "sweep": Control(
        "ingest",
        {"ingest.arcs.use_cases.outbox.Outbox.sweep": _nothing},
        ["empty-nats"],
        promise=2,
        witnesses=["unannounced"],
    ),
    "revision-guard": Control(
        "gitsync",
        {"gitsync.sync.use_cases.publish.would_go_backwards": lambda *_: False},
        ["stall-worker"],
        promise=3,
        witnesses=["stalled"],
    ),
    "causes": Control(
        "ingest",
        {
            "ingest.syncs.use_cases.syncs.postponed": lambda *_, **__: None,
            "ingest.syncs.use_cases.syncs.Syncs.explained": lambda _, arc: arc,
        },
        ["break-repository"],
        promise=6,
        witnesses=["broken"],
    ),
    "write-quorum": Control(
        "ingest",
        {
            "store.couchdb.Written.is_confirmed": property(lambda row: bool(row.rev)),
            "ingest.arcs.use_cases.ingestion.is_tentative": lambda *_: False,
        },
        ["race-writes"],
        promise=7,
        witnesses=["split"],
        clustered=True,
    ),
    "order-of-arrival": Control(
        "ingest",
        {"ingest.arcs.model.uploading.Upload._is_overtaken": lambda *_: False},
        ["overtake-write"],
        promise=8,
        witnesses=["overtaken"],
        clustered=True,
    ),
    "wait-for-uploads": Control(
        "harvest",
        {
            "harvest.harvests.use_cases.submitting._UNCOUNTED": HarvestEndedError(
                "It has ended."
            ).refusal,
            "harvest.harvests.use_cases.ending._UPLOADS_WAIT_SECONDS": 0,
        },
        ["end-during-write"],
        promise=9,
        witnesses=["late"],
    ),
    "archive-first": Control(
        "ingest",
        {"ingest.history.use_cases.archive.unless_stored": lambda new, _: lambda _: Edit(new)},
        ["lose-couchdb-replies"],
        promise=10,
        witnesses=["large"],
    ),
    "feed-states": Control(
        "ingest",
        {"ingest.history.adapters._state_of": lambda arc: arc.status.value},
        ["kill-ingest"],
        promise=11,
        witnesses=["the follower"],
    ),
    "job-lifetime": Control(
        "gitsync",
        {"gitsync.sync.use_cases.sync.JOB_LIFETIME": timedelta(days=1)},
        ["erase-during-sync"],
        promise=12,
        witnesses=["in-flight"],
    ),
    "rule-of-sameness": Control(
        "cli",
        {"sources.identity.assigning.same_dataset": _by_any_value},
        ["shuffle-source"],
        promise=13,
        witnesses=["has passed from dataset", "the repository"],
    ),
    "ledger": Control(
        "ingest",
        {"ingest.restores.use_cases.ledger.Enforcing.enforce": _nothing},
        ["restore-and-restart"],
        promise=14,
        witnesses=["is served", "was taken again", "a revoked certificate"],
        tls=True,
    ),
    "datestamps": Control(
        "ingest",
        {"ingest.public.adapters.mirrored.datestamps._state_of": _without_content},
        ["kill-ingest"],
        promise=15,
        witnesses=["the harvester has"],
    ),
    "privacy": Control(
        "ingest",
        {
            "kernel.rdis.Rdi.is_published": True,
            "outputs.privacy._without_private_parts": lambda text, _: text,
            "outputs.privacy._SHORTEST_NUMBER": 1000,
            "ingest.search.adapters.sandboxed.SandboxedReader.read": _read_in_process,
        },
        [],
        promise=16,
        witnesses=[
            "a private text",
            "an e-mail address shows at /public/rdis/open",
            "a telephone number shows at /public/rdis/open",
        ],
    ),
}


def command_without(name):
    return [sys.executable, "-P", __file__, name]


def _take_out(control):
    """Fails if the source no longer has what is to be replaced."""
    for target, replacement in control.patches.items():
        mock.patch(f"arcdock.{target}", replacement).start()


if __name__ == "__main__":
    chosen = CONTROLS[sys.argv.pop(1)]
    _take_out(chosen)
    importlib.import_module(f"arcdock.{chosen.service}.main").main()
