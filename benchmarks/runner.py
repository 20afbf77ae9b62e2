"""Runs scenarios on one server after another."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil

from benchmarks.results import Result
from benchmarks.scenarios import (
    contention,
    described,
    features,
    fidelity,
    gitlab,
    growth,
    history,
    nights,
    offline,
    public,
    pulls,
    pushes,
    records,
    scale,
    search,
    syncs,
    uploads,
)
from benchmarks.servers import BASELINE, PEER, BenchmarkError, Command, Server
from benchmarks.session import FEW, Plan, Session


@dataclass(frozen=True)
class Stage:
    """Scenarios that share one start of a server, in the order in which they must run."""

    sync: bool
    warm_up: Callable[[Session], Awaitable[None]]
    scenarios: dict[str, Callable[[Session], AsyncIterator[Result]]]
    gitlab: bool = False
    # Given a folder for files, more variables for the server.
    settings: Callable[[Path], dict[str, str]] | None = None


_STAGES = (
    Stage(
        True,
        syncs.warm_up,
        {"idle": syncs.idle, "git": syncs.git, "huge": syncs.huge, "backlog": syncs.backlog},
    ),
    # Each on a fresh store, or it would pay for compacting and indexing the ARCs of the one before.
    Stage(False, uploads.warm_up, {"harvest": uploads.harvests}),
    Stage(False, uploads.warm_up, {"batch": partial(uploads.harvests, scenario="batch")}),
    Stage(False, uploads.warm_up, {"grpc": partial(uploads.harvests, scenario="grpc")}),
    Stage(False, uploads.warm_up, {"push": pushes.pushes}),
    Stage(False, uploads.warm_up, {"single": uploads.single}),
    Stage(False, uploads.warm_up, {"convert": offline.conversions, "zip": offline.deep_zip}),
    Stage(False, uploads.warm_up, {"scale": scale.scale}),
    Stage(False, history.warm_up, {"history": history.history}),
    Stage(
        False,
        history.warm_up,
        {"features": partial(features.features, size=FEW)},
        settings=described.settings,
    ),
    Stage(
        False,
        uploads.warm_up,
        {"public": public.public, "search": search.search, "features": features.features},
        settings=described.settings,
    ),
    Stage(False, uploads.warm_up, {"pull": pulls.pulls}),
    Stage(False, uploads.warm_up, {"records": records.records}),
    Stage(True, syncs.warm_up, {"night": nights.nights}),
    Stage(True, gitlab.warm_up, {"gitlab": gitlab.syncs}, gitlab=True),
    Stage(True, syncs.warm_up, {"memory": contention.memory, "fairness": contention.fairness}),
    Stage(True, syncs.warm_up, {"fidelity": fidelity.fidelity}),
    # Last, so that its gigabytes of files disturb no other figure.
    Stage(False, uploads.warm_up, {"growth": growth.growth}),
)
SCENARIOS = list(dict.fromkeys(name for stage in _STAGES for name in stage.scenarios))
NEED_RECORDS = {"fidelity", "night"}
# The peer lacks these routes or limits, and for a huge crate stock arctrl stands in for it.
_NOT_FOR_PEER = {
    "batch",
    "grpc",
    "scale",
    "growth",
    "history",
    "search",
    "public",
    "features",
    "huge",
    "push",
    "memory",
    "fairness",
    "fidelity",
    "pull",
    "records",
    "convert",
    "zip",
}
_LEFT_OUT = {PEER: _NOT_FOR_PEER, BASELINE: set(SCENARIOS) - {"batch"}}


async def run(
    servers: list[Command | Server], scenarios: Collection[str], plan: Plan
) -> AsyncIterator[Result]:
    """Servers take turns stage by stage, so that compared figures lie close in time."""
    for stage in _STAGES:
        for server in servers:
            left_out = _LEFT_OUT.get(server.name, set())
            if names := [n for n in stage.scenarios if n in scenarios and n not in left_out]:
                async for result in _run_stage(server, stage, names, plan):
                    yield result


async def _run_stage(
    target: Command | Server, stage: Stage, names: list[str], plan: Plan
) -> AsyncIterator[Result]:
    waiting = names.copy()
    start = (
        target.running(sync=stage.sync, gitlab=stage.gitlab, settings=stage.settings)
        if isinstance(target, Command)
        else nullcontext(target)
    )
    try:
        async with start as server:
            session = Session(server, plan)
            await stage.warm_up(session)
            for name in names:
                async for result in stage.scenarios[name](session):
                    yield result
                waiting.remove(name)
    except (BenchmarkError, OSError, psutil.Error) as error:
        for name in waiting:
            yield Result(target.name, name, "not measured", faults=[str(error) or repr(error)])
