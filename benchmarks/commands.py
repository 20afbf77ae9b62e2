"""Runs a command that sends a harvest, such as `arcdock push`, as part of the timed work."""

import asyncio
import json
from contextlib import suppress

import psutil

from benchmarks.results import Result
from benchmarks.session import Session

COMMAND = "command"


async def timed_harvest(session: Session, result: Result, command: list[str], outcome: str) -> None:
    """The command prints its harvest as JSON, in which every ARC must have that outcome."""
    async with session.metered(result):
        output = await run(result, command)
    if not result.faults:
        got = json.loads(output)["statistics"][f"arcs_{outcome}"]
        result.faults += [f"{got} were {outcome}"] * (got != result.count)


async def run(result: Result, command: list[str]) -> bytes:
    """Gives its output, and notes its CPU time, its memory and a failure."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*command, stdout=pipe, stderr=pipe)
    ending = asyncio.create_task(process.communicate())
    cpu_seconds, peak = dict[int, float](), 0
    try:
        while not (await asyncio.wait([ending], timeout=0.1))[0]:
            peak = max(peak, _sample(process.pid, cpu_seconds))
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
    output, errors = ending.result()
    result.cpu_seconds[COMMAND] = sum(cpu_seconds.values())
    result.figures["command_rss_mb"] = peak / 1e6
    if process.returncode:
        result.faults.append(f"exit {process.returncode}: {errors.decode()[-300:]}")
    return output


def _sample(pid: int, cpu_seconds: dict[int, float]) -> int:
    """Notes the CPU time of the command and of its sandbox, and gives their memory."""
    memory = 0
    with suppress(psutil.NoSuchProcess):
        for process in (command := psutil.Process(pid), *command.children(recursive=True)):
            used = process.cpu_times()
            cpu_seconds[process.pid] = used.user + used.system
            memory += process.memory_info().rss
    return memory
