"""Runs a stack in the foreground until a signal stops it."""

import contextlib
import logging
import signal
import time
from collections.abc import Callable
from pathlib import Path

from arcdock.local.stack import Stack, StackOptions


def run_until_signal(path: Path, options: StackOptions, on_ready: Callable[[Stack], None]) -> None:
    """The first SIGINT or SIGTERM stops the stack in order, and a later one kills what is left."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    first: float | None = None

    def interrupt(*_: object) -> None:
        nonlocal first
        # One Ctrl-C can arrive twice: from the terminal, and passed on by a parent such as make.
        if first is None or time.monotonic() - first > 0.5:
            first = time.monotonic()
            raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # Under nohup it stays ignored.
        signal.signal(signal.SIGHUP, interrupt)
    with contextlib.suppress(KeyboardInterrupt), Stack(path, options) as stack:
        on_ready(stack)
        while True:
            # Not pause(): it would sleep through a signal that the kernel gave to another thread.
            time.sleep(1)
