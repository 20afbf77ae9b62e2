"""A fork server whose converter does as the crate says."""

import os
import signal
import sys
import time

from arcdock.convert.result import ConversionError
from arcdock.gitsync.model import Content
from arcdock.sandbox.server import serve_forks

kept = []


def convert(crate):
    match crate.decode().split():
        case ["spin"]:
            sum(range(1 << 60))  # In C, where no Python signal handler runs.
        case ["allocate", megabytes]:
            kept.append(b"x" * (int(megabytes) << 20))
        case ["sleep", seconds]:
            time.sleep(float(seconds))
        case ["signal", name]:
            os.kill(os.getpid(), signal.Signals[name])
        case ["refuse"]:
            raise ConversionError("It is no ARC.")
    return Content(str(os.getpid()), " ".join(os.environ), {})


if __name__ == "__main__":
    serve_forks(convert, memory_mb=int(sys.argv[1]))
