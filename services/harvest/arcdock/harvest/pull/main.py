"""Wires the scheduled pulls. croniter is loaded only if there is a source."""

from functools import cache, partial
from pathlib import Path

import grpc

from arcdock.harvest.harvests.main import HarvestsFeature
from arcdock.harvest.jobs.main import JobsFeature
from arcdock.harvest.pull.adapters.pulls import Pulls
from arcdock.harvest.pull.rpc import SourcesRpc
from arcdock.harvest.pull.use_cases.pulling import Pulling
from arcdock.harvest.pull.use_cases.timetable import ScheduledSite, Timetable
from arcdock.harvest.settings import HarvestSettings, PullSettings, SourceSettings
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.errors import UnknownRdiError
from arcdock.kernel.rdis import KnownRdis
from arcdock.settings.files import WatchedList, each_as
from arcdock.settings.shared import PREFIX
from arcdock.sources.fallbacks.extras import require_readers
from arcdock.sources.fallbacks.llm.options import ModelSetup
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
        self.sources = Sources(settings, rdis)
        model = cache(partial(_model_setup, settings, storage))
        pulls = Pulls(ingest, settings.pull_hours, model)
        pulling = Pulling(
            pulls.start, harvests.index, harvests.opening, harvests.submitting, harvests.ending
        )
        self.timetable = Timetable(
            self.sources.current, pulling.run, jobs.turns, rdis, harvests.actions, service.clock
        )
        service.background.append(partial(self.timetable.keep_running, jobs.scheduler))
        service.servicers.append(SourcesRpc(self.timetable))


class Sources:
    """The configured sources. The service exits if they cannot be used at its start."""

    def __init__(self, settings: PullSettings, rdis: KnownRdis) -> None:
        self._settings, self._rdis = settings, rdis
        self.file = None
        if path := settings.sources_file:
            parse = partial(self._scheduled, path.parent)
            self.file = WatchedList(f"{PREFIX}SOURCES_FILE", path, "sources", parse)
        try:
            self._in_variable = self._scheduled(Path(), settings.sources)
        except ValueError as error:
            raise SystemExit(f"Invalid settings:\n{PREFIX}SOURCES: {error}") from None

    def current(self) -> list[ScheduledSite]:
        return self.file.current() if self.file else self._in_variable

    def _scheduled(self, folder: Path, listed: object) -> list[ScheduledSite]:
        scheduled = []
        for number, source in enumerate(each_as(SourceSettings, listed, "source"), 1):
            from arcdock.harvest.pull.adapters.cron import Cron

            try:
                rdi, site = self._rdis.admit(OPERATOR, source.rdi), source.site(folder)
                require_readers([site], self._settings)
                scheduled.append(ScheduledSite(rdi, site, Cron(source.schedule)))
            except (UnknownRdiError, ValueError) as error:
                raise ValueError(f"source {number}: {error}") from None
        return scheduled


def _model_setup(settings: PullSettings, storage: Storage) -> ModelSetup:
    from arcdock.harvest.pull.adapters.answers import ANSWER_DOCUMENTS, StoredAnswers

    return ModelSetup(settings, StoredAnswers(storage.by_id("answers", ANSWER_DOCUMENTS)))
