"""A short run on the real stack. `make faults` is the long one."""

from tests.faults.injections import FAULTS, GITLAB_FAULTS
from tests.faults.rig import Layout, running_rig
from tests.faults.runs import plan, run


async def test_the_promises_hold_in_a_short_run(tmp_path):
    faults = ["lose-couchdb-replies", "kill-ingest", "empty-nats"]
    async with running_rig(tmp_path, Layout()) as rig:
        history = await run(rig, 1, faults)
    assert history.violations == []
    assert history.statuses["503"]
    assert any(arc.claims for arc in history.arcs.values())
    assert any(harvest.acknowledged for harvest in history.harvests["seed1-nightly"])


def test_ten_seeds_bring_every_fault_with_and_without_clusters():
    for clustered in (False, True):
        plans = (plan(seed) for seed in range(10))
        met = {name for layout, names in plans if layout.clustered == clustered for name in names}
        assert met == set(FAULTS | GITLAB_FAULTS)
