"""Makes the schedule from the settings. croniter is loaded only if there is a source."""

from collections.abc import Iterator

from arcdock.harvest.pull.settings import PullSettings
from arcdock.harvest.pull.use_cases.timetable import ScheduledSite
from arcdock.kernel.caller import OPERATOR, KnownRdis
from arcdock.kernel.errors import UnknownRdiError
from arcdock.settings.shared import PREFIX


def scheduled_sites(settings: PullSettings, rdis: KnownRdis) -> Iterator[ScheduledSite]:
    place = variable = f"{PREFIX}SOURCES{'_FILE' if settings.sources_file else ''}"
    try:
        for number, source in enumerate(settings.all_sources(), 1):
            from arcdock.harvest.pull.adapters.cron import Cron

            place = f"{variable}: source {number}"
            rdi = rdis.admit(OPERATOR, source.rdi)
            yield ScheduledSite(rdi, source.site(), Cron(source.schedule))
    except (UnknownRdiError, ValueError) as error:
        raise SystemExit(f"Invalid settings:\n{place}: {error}") from None
