"""Runs tasks in worker processes, so that one that runs away takes nothing with it."""

import asyncio
import os
import signal
import socket
import struct
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from arcdock.kernel.errors import UnavailableError
from arcdock.sandbox.wire import EXIT, NUMBER, REQUEST, Reply

_IDLE_SECONDS = 20
_START_SECONDS = 60
_EXIT_SECONDS = 5
# A worker counts as stuck once its wall time is this many times its limit of CPU time.
_STUCK_FACTOR = 10
# Exit codes of a worker that crashed by itself. Any other signal came from outside.
_CRASHES = {1, -signal.SIGSEGV, -signal.SIGABRT, -signal.SIGBUS, -signal.SIGILL, -signal.SIGFPE}
# The kernel gives no reason for a SIGKILL. If it kills this many workers that had each grown by
# _GROWN_BYTES, the task is taken to need more memory than there is.
_MEMORY_KILLS = 3
_GROWN_BYTES = 16 << 20

_replies = msgspec.msgpack.Decoder(Reply)


class WorkerLostError(UnavailableError):
    """The task was stopped from outside, twice. It may work later."""


class _DiedError(Exception):
    def __init__(self, code: int | None = None, growth: int = 0) -> None:
        self.code = code
        self.growth = growth


class _Worker:
    def __init__(self) -> None:
        self._work, far_work = socket.socketpair()
        self._status, far_status = socket.socketpair()
        self._status.setblocking(False)
        self.far_ends = (far_work, far_status)
        self.expiry: asyncio.TimerHandle | None = None
        self._pid: int | None = None
        self._writer: asyncio.StreamWriter | None = None

    async def connect(self) -> None:
        if not (started := await self._read_status(NUMBER, _START_SECONDS)):
            raise ConnectionError
        (self._pid,) = started
        self._reader, self._writer = await asyncio.open_unix_connection(
            sock=self._work, limit=1 << 20
        )

    async def ask(self, task: bytes, seconds: float, memory_mb: int) -> Reply:
        assert self._writer
        try:
            if self._reader.at_eof() or self._writer.is_closing():
                raise ConnectionError
            self._writer.writelines((REQUEST.pack(len(task), seconds, memory_mb), task))
            (length,) = NUMBER.unpack(await self._reader.readexactly(NUMBER.size))
            return _replies.decode(await self._reader.readexactly(length))
        except (EOFError, ConnectionError):
            self._pid = None
            raise _DiedError(*await self._read_status(EXIT, _EXIT_SECONDS)) from None

    def end(self, *, kill: bool = False) -> None:
        """Closes the worker's sockets, on which an idle one exits. A busy one needs `kill`."""
        if kill and self._pid:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)
        self._status.close()
        (self._writer or self._work).close()

    async def _read_status(self, form: struct.Struct, patience: float) -> tuple[int, ...]:
        with suppress(OSError):
            async with asyncio.timeout(patience):
                data = await asyncio.get_running_loop().sock_recv(self._status, form.size)
            return form.unpack(data) if data else ()
        return ()


@dataclass(frozen=True)
class Program[Task, Result]:
    """A kind of work for the sandbox. Its tasks and results are what msgspec can encode."""

    # The module that calls `serve_forks`. Only the fork server imports it, and its libraries.
    module: str
    # The type of a result.
    result: Any
    error: type[Exception]
    # Begins the sentence about a limit, as in "Converting the crate".
    activity: str
    # A task's limit of CPU time grows by the pool's `seconds` for each this many bytes.
    bytes_per_allowance: int


class WorkerPool[Task, Result]:
    """Forks a worker whenever none is free; its callers bound how many they use at once."""

    def __init__(self, program: Program[Task, Result], seconds: float, memory_mb: int) -> None:
        """The limits of one task; `seconds` is CPU time."""
        self._program = program
        self._results: msgspec.msgpack.Decoder[Result] = msgspec.msgpack.Decoder(program.result)
        self._seconds = seconds
        self._memory_mb = memory_mb
        self._idle: list[_Worker] = []
        self._start_server()

    async def run(self, task: Task, size: int = 0, memory_mb: int = 0) -> Result:
        """Raises the program's error if the task fails, crashes or passes a limit.

        `size` is the task's bytes, and `memory_mb` lowers the pool's limit for it.
        """
        seconds = self._seconds * (1 + size / self._program.bytes_per_allowance)
        crashes = kills = attempt = 0
        while attempt < 2 or attempt == kills:
            try:
                reply = await self._ask(
                    msgspec.msgpack.encode(task), seconds, memory_mb, fresh=attempt > 0
                )
            except _DiedError as death:
                if death.code == -signal.SIGPROF:
                    raise self._failure(f"takes more than {seconds:.3g} s of CPU time") from None
                attempt += 1
                crashes += death.code in _CRASHES
                kills += death.code == -signal.SIGKILL and death.growth >= _GROWN_BYTES
                if kills == _MEMORY_KILLS:
                    raise self._failure(
                        f"needs more memory than the system gives: {kills} workers were killed, "
                        f"the last after taking {death.growth >> 20} MiB"
                    ) from None
                continue
            if reply.out_of_memory:
                raise self._failure(f"needs more than {memory_mb or self._memory_mb} MiB")
            if reply.error is not None:
                raise self._program.error(reply.error)
            return self._results.decode(reply.result)
        if crashes == 2:
            raise self._failure("crashes the worker")
        raise WorkerLostError("The worker was stopped from outside.")

    def close(self) -> None:
        while self._idle:
            self._take().end()
        self._control.close()
        with suppress(subprocess.TimeoutExpired):
            self._server.wait(1)
        self._server.kill()
        self._server.wait()

    def _failure(self, cause: str) -> Exception:
        return self._program.error(f"{self._program.activity} {cause}.")

    async def _ask(self, task: bytes, seconds: float, memory_mb: int, *, fresh: bool) -> Reply:
        worker = self._take() if self._idle and not fresh else await self._fork()
        try:
            async with asyncio.timeout(max(seconds * _STUCK_FACTOR, _START_SECONDS)):
                reply = await worker.ask(task, seconds, memory_mb)
        except BaseException as error:
            worker.end(kill=True)
            if isinstance(error, TimeoutError):
                raise _DiedError from None
            raise
        if reply.retiring:
            worker.end()
        else:
            worker.expiry = asyncio.get_running_loop().call_later(
                _IDLE_SECONDS, self._expire, worker
            )
            self._idle.append(worker)
        return reply

    def _take(self) -> _Worker:
        worker = self._idle.pop()
        if worker.expiry:
            worker.expiry.cancel()
        return worker

    def _expire(self, worker: _Worker) -> None:
        """Ends an idle worker, except the last, which stays ready for the next task."""
        if len(self._idle) > 1:
            self._idle.remove(worker)
            worker.end()

    async def _fork(self) -> _Worker:
        if self._server.poll() is not None:
            self._control.close()
            self._start_server()
        server, worker = self._server, _Worker()
        try:
            with worker.far_ends[0] as work, worker.far_ends[1] as status:
                socket.send_fds(self._control, [b"+"], [work.fileno(), status.fileno()])
            await worker.connect()
        except BaseException as error:
            worker.end()
            if not isinstance(error, OSError):
                raise
            server.kill()
            server.wait()
            raise _DiedError from None
        return worker

    def _start_server(self) -> None:
        self._control, far_end = socket.socketpair()
        # Workers get no settings, so that a task that subverts one finds no token there.
        plain = {key: value for key, value in os.environ.items() if not key.startswith("ARCDOCK_")}
        command = [sys.executable, "-P", "-m", self._program.module, str(self._memory_mb)]
        with far_end:
            self._server = subprocess.Popen(
                command, stdin=far_end.fileno(), stdout=subprocess.DEVNULL, env=plain
            )
