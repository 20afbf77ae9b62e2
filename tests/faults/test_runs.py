"""A short run on the real stack. `make faults` is the long one."""

from pkgutil import resolve_name

import pytest

from tests.faults.controls import CONTROLS
from tests.faults.history import History
from tests.faults.plans import FAULTS, LAYOUTS, ROUND, plan
from tests.faults.rig import Layout, running_rig
from tests.faults.runs import run


async def test_the_promises_hold_in_a_short_run(tmp_path):
    steps = ["lose-couchdb-replies", "kill-ingest+empty-nats"]
    history = History()
    async with running_rig(tmp_path, Layout()) as rig:
        await run(rig, history, 1, steps)
    assert history.violations == []
    assert history.statuses["503"]


@pytest.mark.parametrize("clustered", [False, True])
def test_a_round_of_seeds_brings_every_fault_and_many_two_at_once(clustered):
    plans = [steps for layout, steps in map(plan, range(ROUND)) if layout.clustered == clustered]
    layouts = [layout for layout in LAYOUTS if layout.clustered == clustered]
    possible = {name for name, fault in FAULTS.items() if any(map(fault.fits, layouts))}
    assert {name for steps in plans for step in steps for name in step.split("+")} == possible
    assert sum("+" in step for steps in plans for step in steps) >= len(plans)


@pytest.mark.parametrize("target", [name for one in CONTROLS.values() for name in one.patches])
def test_what_a_control_takes_out_is_still_there(target):
    assert resolve_name(f"arcdock.{target}")
