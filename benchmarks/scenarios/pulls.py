"""`arcdock pull` from a catalogue of each kind: a first night, and a night with no change."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import psutil
from aiohttp import web

from benchmarks.catalogues import CATALOGUES, landing_page
from benchmarks.results import Result
from benchmarks.session import Session

PULL = "pull"
_RECORDS = 1000


async def pulls(session: Session) -> AsyncIterator[Result]:
    count = min(_RECORDS, session.plan.rdi_size // 10)
    # The last shows whether memory grows with the catalogue.
    cases = [*((kind, count) for kind in CATALOGUES), ("csw", 10 * count)]
    async with _catalogues() as address:
        for kind, size in cases:
            rdi = session.new_rdi()
            for outcome in ("new", "unchanged"):
                result = session.result(PULL, f"{kind}, {size:,} {outcome}")
                result.count = size
                await _pull(session, result, f"{address}/{kind}/{size}", kind, rdi, outcome)
                yield result


async def _pull(
    session: Session, result: Result, url: str, kind: str, rdi: str, outcome: str
) -> None:
    command = [str(Path(sys.executable).with_name("arcdock")), "pull", url, "--kind", kind]
    command += ["--rdi", rdi, "--url", session.server.url, "--rate", "100000", "--json"]
    pipe = asyncio.subprocess.PIPE
    async with session.metered(result):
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
    result.cpu_seconds[PULL] = sum(cpu_seconds.values())
    result.figures["pull_rss_mb"] = peak / 1e6
    if process.returncode:
        result.faults.append(f"exit {process.returncode}: {errors.decode()[-300:]}")
    elif (got := json.loads(output)["statistics"][f"arcs_{outcome}"]) != result.count:
        result.faults.append(f"{got} were {outcome}")


def _sample(pid: int, cpu_seconds: dict[int, float]) -> int:
    """Notes the CPU time of the command and of its sandbox, and gives their memory."""
    memory = 0
    with suppress(psutil.NoSuchProcess):
        for process in (command := psutil.Process(pid), *command.children(recursive=True)):
            used = process.cpu_times()
            cpu_seconds[process.pid] = used.user + used.system
            memory += process.memory_info().rss
    return memory


@asynccontextmanager
async def _catalogues() -> AsyncIterator[str]:
    async def listing(request: web.Request) -> web.Response:
        answer = CATALOGUES[request.match_info["kind"]]
        return web.Response(text=answer(request.query, int(request.match_info["count"])))

    async def page(request: web.Request) -> web.Response:
        return web.Response(text=landing_page(request.match_info["id"]), content_type="text/html")

    app = web.Application()
    app.add_routes([web.get("/receive/{id}", page), web.get("/{kind}/{count}", listing)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
