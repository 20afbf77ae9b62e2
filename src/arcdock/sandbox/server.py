"""The fork server, which has its libraries loaded and no thread, and the workers that it forks."""

import gc
import os
import resource
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from arcdock.sandbox.wire import EXIT, NUMBER, REQUEST, Reply

_IS_LINUX = sys.platform == "linux"
_NICENESS = 10
_RETIRE_AFTER_BYTES = 150 << 20


def serve_forks(handle: Callable[[Any], object], task: Any, *, error: type[Exception]) -> NoReturn:
    """Forks a worker for each pair of sockets sent to standard input, until that is closed.

    `handle` takes a value of the type `task`. The message of an `error` reaches the pool's
    caller, and any other exception is a crash.
    """
    answer = partial(_answer, handle, msgspec.msgpack.Decoder(task), error)
    control = socket.socket(fileno=sys.stdin.fileno())
    statuses: dict[int, socket.socket] = {}
    frozen: set[int] = set()

    def reap(*_: object) -> None:
        with suppress(ChildProcessError):
            while (change := os.wait4(-1, os.WNOHANG | os.WUNTRACED))[0]:
                pid, state, usage = change
                if os.WIFSTOPPED(state):  # A frozen worker would keep its task waiting.
                    frozen.add(pid)
                    os.kill(pid, signal.SIGKILL)
                    continue
                code = -signal.SIGSTOP if pid in frozen else os.waitstatus_to_exitcode(state)
                frozen.discard(pid)
                with statuses.pop(pid) as status, suppress(OSError):
                    status.send(EXIT.pack(code, _growth(usage)))

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, reap)
    gc.collect()
    gc.freeze()  # Or collections would write to every page that the workers share.
    gc.set_threshold(50_000)
    try:
        while descriptors := socket.recv_fds(control, 1, 2)[1]:
            work, status = (socket.socket(fileno=number) for number in descriptors)
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD})
            if (pid := os.fork()) == 0:
                for inherited in (control, status, *statuses.values()):
                    inherited.close()
                _work(work, answer, memory_mb=int(sys.argv[-1]))
            work.close()
            statuses[pid] = status
            with suppress(OSError):
                status.send(NUMBER.pack(pid))
            signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGCHLD})
    finally:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for pid in statuses:
            os.kill(pid, signal.SIGKILL)
    os._exit(0)  # A command waits for this, and there is nothing to tidy up.


def _work(pool: socket.socket, answer: Callable[[bytes, int], Reply], memory_mb: int) -> NoReturn:
    try:
        _confine(memory_mb)
        at_start = _peak_bytes()
        requests = pool.makefile("rb")
        while header := requests.read(REQUEST.size):
            length, seconds, task_mb = REQUEST.unpack(header)
            # SIGPROF ends the process even inside C code, and counts no time frozen or waiting.
            signal.setitimer(signal.ITIMER_PROF, seconds)
            reply = answer(requests.read(length), task_mb)
            signal.setitimer(signal.ITIMER_PROF, 0)
            if reply.out_of_memory or _peak_bytes() - at_start > _RETIRE_AFTER_BYTES:
                reply = msgspec.structs.replace(reply, retiring=True)
            encoded = msgspec.msgpack.encode(reply)
            pool.sendall(NUMBER.pack(len(encoded)) + encoded)
            if reply.retiring:
                break
    except ConnectionError:
        pass
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def _answer[Task](
    handle: Callable[[Task], object],
    tasks: msgspec.msgpack.Decoder[Task],
    error: type[Exception],
    task: bytes,
    memory_mb: int,
) -> Reply:
    try:
        with _growing_by_at_most(memory_mb) if memory_mb and _IS_LINUX else nullcontext():
            return Reply(msgspec.Raw(msgspec.msgpack.encode(handle(tasks.decode(task)))))
    except error as failure:
        return Reply(error=str(failure).encode(errors="replace").decode())
    except MemoryError:
        return Reply(out_of_memory=True)


def _confine(memory_mb: int) -> None:
    os.nice(_NICENESS)
    # shapely loads numpy, which would reserve memory for a thread on each core.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if _IS_LINUX:
        limit = _own_memory()[0] + (memory_mb << 20)
        with suppress(ValueError):  # A lower limit is in force already.
            resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        # If memory runs out, the kernel should kill a worker, not the service.
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")


@contextmanager
def _growing_by_at_most(memory_mb: int) -> Iterator[None]:
    usual, ceiling = resource.getrlimit(resource.RLIMIT_AS)
    lower = min(_own_memory()[0] + (memory_mb << 20), usual)
    resource.setrlimit(resource.RLIMIT_AS, (lower, ceiling))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (usual, ceiling))


def _own_memory() -> tuple[int, int]:
    """The bytes that are mapped and resident now, on Linux."""
    mapped, resident, *_ = map(int, Path("/proc/self/statm").read_text().split())
    return mapped * resource.getpagesize(), resident * resource.getpagesize()


def _growth(worker: resource.struct_rusage) -> int:
    """How far a worker outgrew the fork server's present size.

    The server's peak cannot serve, since it is inherited from the service.
    """
    return _peak_bytes(worker) - _own_memory()[1] if _IS_LINUX else 0


def _peak_bytes(usage: resource.struct_rusage | None = None) -> int:
    peak = (usage or resource.getrusage(resource.RUSAGE_SELF)).ru_maxrss
    return peak if sys.platform == "darwin" else peak << 10
