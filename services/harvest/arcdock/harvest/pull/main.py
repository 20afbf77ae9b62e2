"""Wires the scheduled pulls. croniter is loaded only if there is a source."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import grpc

from arcdock.harvest.harvests.main import HarvestsFeature
from arcdock.harvest.jobs.main import JobsFeature
from arcdock.harvest.pull.adapters.pulls import Pulls
from arcdock.harvest.pull.rpc import SourcesRpc
from arcdock.harvest.pull.settings import PullSettings
from arcdock.harvest.pull.use_cases.pulling import Pulling
from arcdock.harvest.pull.use_cases.timetable import ScheduledSite, Timetable
from arcdock.harvest.settings import HarvestSettings
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.errors import UnknownRdiError
from arcdock.kernel.rdis import KnownRdis
from arcdock.settings.shared import PREFIX
from arcdock.sources.fallbacks.extras import require_readers
from arcdock.sources.fallbacks.llm.options import ModelSetup
from arcdock.store.documents import Documents, Schema
from arcdock.wiring.service import Service
from arcdock.wiring.storage import Storage


class PullFeature:
    def __init__(
        self,
        service: Service[HarvestSettings],
        storage: Storage,
        ingest: grpc.aio.Channel,
        jobs: JobsFeature,
        harvests: HarvestsFeature,
    ) -> None:
        settings, rdis = service.settings, service.rdis
        sources = list(scheduled_sites(settings, rdis))
        model = model_setup(settings, sources, partial(storage.by_id, "answers"))
        pulls = Pulls(ingest, settings.pull_hours, model)
        pulling = Pulling(
            pulls.start, harvests.index, harvests.opening, harvests.submitting, harvests.ending
        )
        self.timetable = Timetable(
            sources, pulling.run, jobs.turns, rdis, harvests.actions, service.clock
        )
        for job in self.timetable.jobs.values():
            jobs.add(job)
        service.servicers.append(SourcesRpc(self.timetable))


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
