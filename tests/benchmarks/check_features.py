"""Each job of the scenario `features` gives the right result through each interface."""

import sys
from contextlib import aclosing
from pathlib import Path

from benchmarks.runner import run
from benchmarks.servers import Command
from benchmarks.session import FEW, Plan


async def test_each_job_works_through_each_interface():
    program = str(Path(sys.executable).with_name("arcdock"))
    up = f"{program} up --data {{data}} --port {{port}} {{sync}}"
    server = Command("arcdock", up, sync_off="--sync-workers 0")
    plan = Plan([], seconds=0, idle_seconds=0, rdi_size=FEW, huge_share=0, program=program)
    done = []
    async with aclosing(run([server], ["features"], plan)) as results:
        async for result in results:
            assert not result.faults, result.case
            if result.case in done:  # The round in the full RDI has begun.
                break
            done.append(result.case)
    assert {case.rpartition(": ")[2] for case in done} == {"HTTP", "gRPC", "command", "page"}
