"""Makes the schedule from the settings. croniter is loaded only if there is a source."""

from collections.abc import Iterator

from arcdock.harvest.pull.settings import PullSettings
from arcdock.harvest.pull.use_cases.timetable import ScheduledSite
from arcdock.kernel.caller import OPERATOR, KnownRdis
from arcdock.kernel.errors import UnknownRdiError
from arcdock.settings.shared import PREFIX


def scheduled_sites(settings: PullSettings, rdis: KnownRdis) -> Iterator[ScheduledSite]:
    for number, source in enumerate(settings.sources, 1):
        from arcdock.harvest.pull.adapters.cron import Cron

        try:
            rdi, schedule = rdis.admit(OPERATOR, source.rdi), Cron(source.schedule)
        except (UnknownRdiError, ValueError) as error:
            fault = f"{PREFIX}SOURCES: source {number}: {error}"
            raise SystemExit(f"Invalid settings:\n{fault}") from None
        yield ScheduledSite(rdi, source.site(), schedule)
