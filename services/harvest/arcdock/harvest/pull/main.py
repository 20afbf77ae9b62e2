"""Wires the crawler, for the harvest service and for `arcdock pull`.

Its libraries are imported only when they are needed: most services have no source.
"""

import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager

from arcdock.harvest.pull.settings import PullSettings
from arcdock.harvest.pull.use_cases.timetable import ScheduledSite
from arcdock.kernel.caller import OPERATOR, KnownRdis
from arcdock.kernel.errors import UnknownRdiError
from arcdock.settings.shared import PREFIX
from arcdock.sources.crawling import Crawler
from arcdock.sources.http.pace import Pace
from arcdock.sources.reader_process import ReaderProcess

# -P: a file in the user's current folder must not stand in for a library.
WORKER = (sys.executable, "-P", "-m", "arcdock.sources.worker")


def crawlers(hours: float) -> Callable[[], AbstractAsyncContextManager[Crawler]]:
    """Gives a crawler for each pull. They share each host's pace, and one process that parses."""
    paces: defaultdict[str, Pace] = defaultdict(Pace)
    reader = ReaderProcess(WORKER)

    @asynccontextmanager
    async def crawler() -> AsyncIterator[Crawler]:
        from arcdock.sources.http.polite import Limits, PoliteWeb

        async with aclosing(PoliteWeb(paces, Limits(hours * 3600))) as web, reader:
            yield Crawler(web, reader)

    return crawler


def scheduled_sites(settings: PullSettings, rdis: KnownRdis) -> Iterator[ScheduledSite]:
    for number, source in enumerate(settings.sources, 1):
        from arcdock.harvest.pull.adapters.cron import Cron

        try:
            rdi, schedule = rdis.admit(OPERATOR, source.rdi), Cron(source.schedule)
        except (UnknownRdiError, ValueError) as error:
            fault = f"{PREFIX}SOURCES: source {number}: {error}"
            raise SystemExit(f"Invalid settings:\n{fault}") from None
        yield ScheduledSite(rdi, source.site(), schedule)
