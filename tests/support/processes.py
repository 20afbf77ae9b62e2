"""Runs the `arcdock` command, and looks at processes."""

import os
import subprocess
import sys
from pathlib import Path

import psutil

ARCDOCK = Path(sys.executable).parent / "arcdock"


def environment(**variables):
    """Without the developer's own ARCDOCK_* variables, which may name a real GitLab."""
    return {k: v for k, v in os.environ.items() if not k.startswith("ARCDOCK_")} | variables


def arcdock(*arguments, **variables):
    return subprocess.run(
        [ARCDOCK, *arguments], env=environment(**variables), capture_output=True, text=True
    )


def descendants(pid):
    return psutil.Process(pid).children(recursive=True)


def is_alive(process):
    """A zombie counts as dead: in a container, nobody may ever reap an orphan."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
