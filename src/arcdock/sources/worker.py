"""The process in which replies are parsed. It ends when its standard input does."""

import pickle
import resource
import signal
import sys
from contextlib import suppress

from arcdock.sources.formats.html import read_page
from arcdock.sources.pages import Page, PageError, Reply
from arcdock.sources.protocols.sitemaps import read_sitemap

_MEMORY = 1 << 30


def _answer(task: Page | Reply) -> object:
    try:
        return read_page(task) if isinstance(task, Page) else read_sitemap(task)
    except PageError as error:
        return PageError(str(error))
    except RecursionError:
        return PageError("It is nested too deeply")
    except MemoryError:
        return PageError("Reading it takes too much memory")
    except Exception as error:  # The parsers meet anything, and one page must not end a pull.
        return PageError(f"It cannot be read ({type(error).__name__})")


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    tasks, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    with suppress(EOFError):
        while True:
            pickle.dump(_answer(pickle.load(tasks)), answers)
            answers.flush()


if __name__ == "__main__":
    main()
