"""The sandbox's program: it calls the functions that parse what a source has sent."""

import pickle

from arcdock.sandbox.server import serve_forks

# Loaded here, once and while the pull itself starts, so that no forked worker has to load them.
from arcdock.sources.protocols import web  # noqa: F401
from arcdock.sources.pull import reading  # noqa: F401
from arcdock.sources.records import SourceError


def _answer(call: bytes) -> bytes:
    try:
        return pickle.dumps(pickle.loads(call)())
    except (SourceError, MemoryError):
        raise
    except RecursionError:
        raise SourceError("It is nested too deeply") from None
    except Exception as error:  # The parsers meet anything, and one record must not end a pull.
        raise SourceError(f"It cannot be read ({type(error).__name__})") from None


if __name__ == "__main__":
    serve_forks(_answer, bytes, error=SourceError)
