"""Runs pulls, with the ARCs that ingest holds."""

from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass

import grpc

from arcdock.harvest.pull.use_cases.pulling import patiently
from arcdock.rpc.known_arcs import GrpcKnownArcs
from arcdock.sources.fallbacks.llm.options import ModelSetup
from arcdock.sources.identity.known import KnownArc
from arcdock.sources.pull.results import Found, Summary
from arcdock.sources.site import Site


@dataclass(frozen=True)
class Pulls:
    ingest: grpc.aio.Channel
    hours: float
    # Called only for a source that uses a model, so that the answers' database is otherwise not
    # made.
    model: Callable[[], ModelSetup]

    def start(
        self, rdi: str, sites: Sequence[Site], summary: Summary
    ) -> AsyncGenerator[Found | None]:
        # Imported late, since most installations have no source.
        from arcdock.sources.pull.run import pulling

        arcs = GrpcKnownArcs(self.ingest, rdi, KnownArc, patiently)
        model = self.model() if any(site.model for site in sites) else None
        return pulling(sites, arcs, self.hours, summary, model)
