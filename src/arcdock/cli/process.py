"""Sets up a command's process: garbage collection, stop signals, and closed output pipes."""

import atexit
import errno
import gc
import io
import signal
import sys
from collections.abc import Buffer, Iterator
from contextlib import contextmanager
from typing import NoReturn, TextIO

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def collect_rarely() -> None:
    """Makes commands start and end faster, by collecting garbage rarely and not at all at exit."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


@contextmanager
def interruptible() -> Iterator[None]:
    """Each signal to stop acts as Ctrl-C, unless it is ignored, as SIGHUP is under nohup."""
    usual = {stop: signal.getsignal(stop) for stop in _STOPS}
    for stop, handler in usual.items():
        if handler != signal.SIG_IGN:
            signal.signal(stop, _interrupt)
    try:
        yield
    finally:
        for stop, handler in usual.items():
            signal.signal(stop, handler)


def _interrupt(*_: object) -> NoReturn:
    # Shells, `timeout` and people send a second signal, which would cut short the cancelling.
    for stop in _STOPS:
        signal.signal(stop, signal.SIG_IGN)
    raise KeyboardInterrupt


class _Output(io.FileIO):
    """Drops what is written once the pipe's reader or the terminal is gone."""

    is_read = True

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self._gone = (errno.EPIPE, errno.EIO) if self.isatty() else (errno.EPIPE,)

    def write(self, data: Buffer, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in self._gone:
                raise
            self.is_read = False
            return len(memoryview(data))


def outlive_readers() -> None:
    """Keeps `| head` or a closed terminal from changing a command's work or its exit code."""
    sys.stdout, sys.stderr = _outliving(sys.stdout), _outliving(sys.stderr)


def _outliving(stream: TextIO) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    buffer = io.BufferedWriter(_Output(stream.fileno()))
    at_once = stream.line_buffering or stream.write_through
    return io.TextIOWrapper(buffer, stream.encoding, stream.errors, line_buffering=at_once)


def output_is_read() -> bool:
    raw = getattr(sys.stdout.buffer, "raw", None)
    return not isinstance(raw, _Output) or raw.is_read
