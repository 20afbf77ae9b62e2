"""Pulls without a stack, and remembers of each ARC what ingest would."""

import json
from collections import defaultdict
from contextlib import aclosing
from datetime import UTC, datetime, timedelta
from itertools import count

from msgspec.structs import replace

from arcdock.crate.fingerprint import fingerprint
from arcdock.crate.payload import read_crate
from arcdock.sources.fallbacks.readers import fallbacks_for
from arcdock.sources.http.pace import Pace
from arcdock.sources.http.polite import Limits, PoliteWeb
from arcdock.sources.identity.known import KnownArc, Metadata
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
        self.kept = None
        self._ticks = count()

    async def __call__(self, *sites, resolver=None, model=None, **limits):
        sites = sites or [Site.of(self.website.sitemap, rate=1000)]
        limits = Limits(**{"pull_seconds": 60, "first_retry_seconds": 0, **limits})
        self.website.requests.clear()
        self.crates, self.seen, self.failures, self.adopted, self.crates_read = [], [], [], [], []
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

    async def pages(self):
        yield list(self.arcs.values())

    async def crate(self, identifier):
        self.crates_read.append(identifier)
        return self.stored[identifier]

    def store(self, crate, source=None):
        root = root_of(crate)
        self.stored[root["identifier"]] = crate
        metadata = replace(self._now(), arc_hash=fingerprint(read_crate(crate)).hash)
        arc = KnownArc(root["identifier"], root.get("name"), metadata, source)
        self.arcs[arc.identifier] = arc

    def titles(self):
        return {identifier: arc.name for identifier, arc in self.arcs.items()}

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
            self.arcs[identifier] = replace(self.arcs[identifier], metadata=self._now())
        else:
            assert root_of(submission.crate)["identifier"] == identifier
            if identifier not in self.crates + self.seen:
                self.store(submission.crate, submission.source)
            self.crates.append(identifier)
            self.adopted += [identifier] * found.is_adopted

    def _now(self):
        start = datetime(2027, 1, 1, tzinfo=UTC)
        return Metadata("ACTIVE", start + timedelta(seconds=next(self._ticks)))
