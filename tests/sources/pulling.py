"""Pulls without a stack, and remembers of each ARC what ingest would."""

import json
from collections import defaultdict
from contextlib import aclosing
from datetime import UTC, datetime, timedelta
from itertools import count

from msgspec.structs import replace

from arcdock.dataset.from_crate import described
from arcdock.sources.fallbacks.readers import fallbacks_for
from arcdock.sources.http.pace import Pace
from arcdock.sources.http.polite import Limits, PoliteWeb
from arcdock.sources.identity.evidence import Evidence
from arcdock.sources.identity.known import KnownArc
from arcdock.sources.pull.results import Summary
from arcdock.sources.pull.run import Pull
from arcdock.sources.site import Site


class InThisProcess:
    async def run(self, call, size=0):
        return call()


def root_of(crate):
    return next(node for node in json.loads(crate)["@graph"] if node["@id"] == "./")


class Puller:
    """After `await puller(*sites)`: `crates`, `seen`, `failures`, `adopted` and `summary`."""

    def __init__(self, website):
        self.website = website
        self.arcs, self.stored = {}, {}
        self._ticks = count()

    async def __call__(self, *sites, resolver=None, model=None, **limits):
        sites = sites or [Site.of(self.website.sitemap, rate=1000)]
        limits = Limits(**{"pull_seconds": 60, "first_retry_seconds": 0, **limits})
        self.website.requests.clear()
        self.crates, self.seen, self.failures, self.adopted = [], [], [], []
        self.resembles = {}
        self.summary = Summary()
        async with (
            aclosing(PoliteWeb(defaultdict(Pace), limits, resolver)) as web,
            fallbacks_for(sites, web, model, self.summary, limits.pull_seconds) as fallbacks,
        ):
            pull = Pull(sites, self, web, InThisProcess(), self.summary, fallbacks)
            async for found in pull.submissions():
                if found:
                    self._take(found)
        return self

    async def find(self, question):
        """Every ARC may resemble a record. tests/cli/test_adoption.py asks the real index."""
        return [
            arc
            for arc in self.arcs.values()
            if question.records
            or {arc.source.url, arc.source.url.rpartition("#")[0]} & set(question.urls)
            or (arc.source.basis or "").partition("/")[0] in question.bases
        ]

    def store(self, crate, source=None):
        identifier = root_of(crate)["identifier"]
        self.stored[identifier] = crate
        evidence = Evidence.of_crate(described(crate)).beside(source)
        self.arcs[identifier] = KnownArc(identifier, "ACTIVE", self._now(), evidence)

    def titles(self):
        return {identifier: root_of(crate).get("name") for identifier, crate in self.stored.items()}

    def failed(self, identifier, cause):
        return len(self.failures) == 1 and (
            self.failures[0][0] == identifier and cause in self.failures[0][1]
        )

    def _take(self, found):
        submission, identifier = found.submission, found.identifier
        if submission.failure:
            self.failures.append((submission.identifier, submission.failure))
        elif submission.seen:
            self.seen.append(identifier)
            self.arcs[identifier] = replace(self.arcs[identifier], last_seen=self._now())
        else:
            assert root_of(submission.crate)["identifier"] == identifier
            if identifier not in self.crates + self.seen:
                self.store(submission.crate, submission.source)
            self.crates.append(identifier)
            self.adopted += [identifier] * found.is_adopted
            self.resembles |= {identifier: found.resembles} if found.resembles else {}

    def _now(self):
        start = datetime(2027, 1, 1, tzinfo=UTC)
        return start + timedelta(seconds=next(self._ticks))
