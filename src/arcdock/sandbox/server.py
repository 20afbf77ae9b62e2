"""The fork server, which has the converter loaded and no thread, and the workers that it forks."""

import gc
import os
import resource
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import msgspec

from arcdock.convert.result import ConversionError
from arcdock.gitsync.model import Content
from arcdock.sandbox.wire import NUMBER, REQUEST, Reply

type Convert = Callable[[bytes], Content]

_NICENESS = 10
_RETIRE_AFTER_BYTES = 150 << 20


def serve_forks(convert: Convert, memory_mb: int) -> None:
    """Forks a worker for each pair of sockets sent to standard input, until that is closed."""
    control = socket.socket(fileno=sys.stdin.fileno())
    fates: dict[int, socket.socket] = {}

    def reap(*_: object) -> None:
        with suppress(ChildProcessError):
            while (change := os.waitpid(-1, os.WNOHANG | os.WUNTRACED))[0]:
                pid, status = change
                if os.WIFSTOPPED(status):  # A frozen worker would keep its ARC waiting.
                    os.kill(pid, signal.SIGKILL)
                    continue
                with fates.pop(pid) as fate, suppress(OSError):
                    fate.send(NUMBER.pack(os.waitstatus_to_exitcode(status)))

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, reap)
    gc.collect()
    gc.freeze()  # Or collections would write to every page that the workers share.
    gc.set_threshold(50_000)
    try:
        while descriptors := socket.recv_fds(control, 1, 2)[1]:
            work, fate = (socket.socket(fileno=number) for number in descriptors)
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD})
            if (pid := os.fork()) == 0:
                for inherited in (control, fate, *fates.values()):
                    inherited.close()
                _work(work, convert, memory_mb)
            work.close()
            fates[pid] = fate
            with suppress(OSError):
                fate.send(NUMBER.pack(pid))
            signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGCHLD})
    finally:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for pid in fates:
            os.kill(pid, signal.SIGKILL)


def _work(pool: socket.socket, convert: Convert, memory_mb: int) -> NoReturn:
    try:
        _confine(memory_mb)
        at_start = _peak_bytes()
        requests = pool.makefile("rb")
        while header := requests.read(REQUEST.size):
            length, seconds = REQUEST.unpack(header)
            reply = _answer(convert, requests.read(length), seconds, memory_mb)
            if _peak_bytes() - at_start > _RETIRE_AFTER_BYTES:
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


def _answer(convert: Convert, crate: bytes, seconds: float, memory_mb: int) -> Reply:
    # SIGPROF ends the process even inside C code, and counts no time spent frozen or waiting.
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        return Reply(convert(crate))
    except ConversionError as error:
        return Reply(error=str(error).encode(errors="replace").decode())
    except MemoryError:
        pass
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return Reply(error=f"Converting the crate needs more than {memory_mb} MiB.", retiring=True)


def _confine(memory_mb: int) -> None:
    os.nice(_NICENESS)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        pages = int(Path("/proc/self/statm").read_text().split()[0])
        limit = pages * resource.getpagesize() + (memory_mb << 20)
        with suppress(ValueError):  # A lower limit is in force already.
            resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        with suppress(OSError):  # If memory runs out, the kernel is to take a worker.
            Path("/proc/self/oom_score_adj").write_text("1000")


def _peak_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak << 10
