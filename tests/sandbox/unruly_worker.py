"""A fork server that does as each task says."""

import os
import signal
import time

from arcdock.sandbox.server import serve_forks

kept = []


def obey(task):
    match task.split():
        case ["spin"]:
            sum(range(1 << 60))  # In C, where no Python signal handler runs.
        case ["allocate", megabytes]:
            kept.append(b"x" * (int(megabytes) << 20))
        case ["outgrow"]:
            kept.append(b"x" * (60 << 20))
            os.kill(os.getpid(), signal.SIGKILL)  # As the kernel does when memory runs out.
        case ["sleep", seconds]:
            time.sleep(float(seconds))
        case ["signal", name]:
            os.kill(os.getpid(), signal.Signals[name])
        case ["refuse"]:
            raise LookupError("It is not there.")
    return os.getpid(), " ".join(os.environ)


if __name__ == "__main__":
    serve_forks(obey, str, error=LookupError)
