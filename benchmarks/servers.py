"""Servers of the v3 API: one that runs already, or one started from a command."""

import asyncio
import json
import os
import shlex
import socket
import subprocess
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from benchmarks.wire import call
from tests.gitsync.gitlab_stand_in.server import running_gitlab

PEER = "peer"
# The release that the cost of keeping history is measured against, since it kept none.
BASELINE = "0.1.0"

_START_SECONDS = 180
_STOP_SECONDS = 30


class BenchmarkError(Exception):
    """A server is in no state to be measured."""


@dataclass(frozen=True)
class Server:
    name: str
    url: str
    # Holds git/<arc_id>.git and, for arcdock, stack.json.
    data: Path | None = None
    # The process from which all of the server's descend.
    pid: int | None = None
    # The stand-in for GitLab, if the server syncs to one.
    gitlab: Any = None

    def folder(self) -> Path:
        if self.data is None:
            raise BenchmarkError("This scenario needs the server's data folder: give --data.")
        return self.data

    def process_of(self, part: str) -> psutil.Process:
        return psutil.Process(self._described(part)["pid"])

    def address_of(self, part: str) -> str:
        return str(self._described(part)["address"])

    def _described(self, part: str) -> Any:
        return json.loads((self.folder() / "stack.json").read_text())["parts"][part]


@dataclass(frozen=True)
class Command:
    """Runs a whole server in the foreground. `{data}`, `{port}` and `{sync}` are filled in."""

    name: str
    template: str
    sync_on: str = "sync"
    sync_off: str = "nosync"

    @asynccontextmanager
    async def running(
        self,
        *,
        sync: bool,
        gitlab: bool = False,
        settings: Callable[[Path], dict[str, str]] | None = None,
    ) -> AsyncIterator[Server]:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        with tempfile.TemporaryDirectory(prefix="bench-") as scratch, ExitStack() as beside:
            data, log = Path(scratch, "data"), Path(scratch, "output.log")
            line = self.template.format(
                data=shlex.quote(str(data)), port=port, sync=self.sync_on if sync else self.sync_off
            )
            stand_in = beside.enter_context(running_gitlab(Path(scratch))) if gitlab else None
            environment = os.environ | (stand_in.settings if stand_in else {})
            environment |= settings(Path(scratch)) if settings else {}
            with log.open("wb") as output:
                process = psutil.Popen(
                    shlex.split(line),
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env=environment,
                )
            try:
                server = Server(self.name, f"http://127.0.0.1:{port}", data, process.pid, stand_in)
                await _ready(server, process, log)
                yield server
            finally:
                _stop(process)


async def _ready(server: Server, process: psutil.Popen, log: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while (await call(server.url, "GET", "/v3/readiness")).status != 200:
        if process.poll() is not None or time.monotonic() > deadline:
            output = log.read_text(errors="replace")[-2000:]
            raise BenchmarkError(f"{server.name} did not become ready. Its output ends:\n{output}")
        await asyncio.sleep(0.1)


def _stop(process: psutil.Popen) -> None:
    """Ends the server and whatever it leaves behind, which would burden the next one."""
    if process.poll() is not None:
        return
    family = [process, *process.children(recursive=True)]
    process.terminate()
    with suppress(psutil.TimeoutExpired):
        process.wait(_STOP_SECONDS)
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
