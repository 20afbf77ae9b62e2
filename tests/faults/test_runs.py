"""A short run on the real stack, and two that show the checker turning red."""

import asyncio
import sys
from contextlib import asynccontextmanager

import pytest
import pytest_asyncio

from tests.faults import sabotaged
from tests.faults.injections import FAULTS, GITLAB_FAULTS
from tests.faults.rig import Layout, running_rig
from tests.faults.runs import judge_again, plan, run

on_one_loop = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def rig(tmp_path_factory):
    async with running_rig(tmp_path_factory.mktemp("rig"), Layout()) as started:
        yield started


@asynccontextmanager
async def without(safeguard, parts):
    usual = [part.command for part in parts]
    for part in parts:
        part.kill()
        part.command = [sys.executable, "-P", sabotaged.__file__, safeguard]
    await asyncio.gather(*(asyncio.to_thread(part.start) for part in parts))
    yield
    for part, command in zip(parts, usual, strict=True):
        part.kill()
        part.command = command
    await asyncio.gather(*(asyncio.to_thread(part.start) for part in parts))


@on_one_loop
async def test_the_promises_hold_in_a_short_run(rig):
    faults = ["lose-couchdb-replies", "kill-ingest", "empty-nats", "lose-gateway-replies"]
    history = await run(rig, 1, faults)
    assert history.violations == []
    assert history.statuses["503"] and history.statuses["lost"]
    assert any(arc.claims for arc in history.arcs.values())
    assert any(harvest.acknowledged for harvest in history.harvests["seed1-nightly"])


@on_one_loop
async def test_without_the_revision_guard_a_repository_goes_backwards(rig):
    async with without("guard", rig.stack.replicas("gitsync")):
        history = await run(rig, 2, ["stall-worker"])
    assert any(found.promise == 3 and "stalled" in found.text for found in history.violations)


@on_one_loop
async def test_without_the_sweep_an_arc_never_reaches_git(rig):
    async with without("sweep", rig.stack.replicas("ingest")):
        history = await run(rig, 3, ["empty-nats"], patience=3)
    assert any(found.promise == 2 and "unannounced" in found.text for found in history.violations)
    # The sweep is back, and nothing is sent again: so its absence was the cause.
    assert (await judge_again(rig, history)).violations == []


def test_ten_seeds_bring_every_fault_with_and_without_clusters():
    for clustered in (False, True):
        plans = (plan(seed) for seed in range(10))
        met = {name for layout, names in plans if layout.clustered == clustered for name in names}
        assert met == set(FAULTS | GITLAB_FAULTS)
