"""Makes the schedule from the settings. croniter is loaded only if there is a source."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from arcdock.harvest.pull.settings import PullSettings
from arcdock.harvest.pull.use_cases.timetable import ScheduledSite
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.errors import UnknownRdiError
from arcdock.kernel.rdis import KnownRdis
from arcdock.settings.shared import PREFIX
from arcdock.sources.fallbacks.extras import require_readers
from arcdock.sources.fallbacks.llm.options import ModelSetup
from arcdock.store.documents import Documents, Schema


def scheduled_sites(settings: PullSettings, rdis: KnownRdis) -> Iterator[ScheduledSite]:
    place = variable = f"{PREFIX}SOURCES{'_FILE' if settings.sources_file else ''}"
    try:
        for number, source in enumerate(settings.all_sources(), 1):
            from arcdock.harvest.pull.adapters.cron import Cron

            place = f"{variable}: source {number}"
            rdi = rdis.admit(OPERATOR, source.rdi)
            require_readers([source.site()], settings)
            yield ScheduledSite(rdi, source.site(), Cron(source.schedule))
    except (UnknownRdiError, ValueError) as error:
        raise SystemExit(f"Invalid settings:\n{place}: {error}") from None


def model_setup(
    settings: PullSettings,
    sources: Sequence[ScheduledSite],
    open_answers: Callable[[Schema[Any]], Documents[Any]],
) -> ModelSetup | None:
    """The database of answers exists only where a source asks for a model."""
    if not any(source.site.model for source in sources):
        return None
    from arcdock.harvest.pull.adapters.answers import ANSWER_DOCUMENTS, StoredAnswers

    return ModelSetup(settings, StoredAnswers(open_answers(ANSWER_DOCUMENTS)))
