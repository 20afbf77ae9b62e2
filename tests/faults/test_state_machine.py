"""Any order of uploads, harvests, syncs and faults, on the use cases of all three services."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

import pytest
import zstandard
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from arcdock.gitsync.sync.model import Trailers
from arcdock.gitsync.sync.use_cases.publish import would_go_backwards
from arcdock.ingest.arcs.model.arc import SyncState
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.errors import DuplicateArcError, HarvestEndedError, UnavailableError
from arcdock.kernel.ids import arc_id_of
from tests.faults.history import version_in
from tests.faults.traffic import crate_of
from tests.harvest.fakes import OWNER, World

identifiers = st.sampled_from(["arc-0", "arc-2"])
versions = st.integers(0, 2)
choices = st.integers(0, 5)
crate = cache(crate_of)


@dataclass
class Night:
    id: str
    keyed: bool
    # By identifier, the version that came first and its outcome.
    taken: dict = field(default_factory=dict)
    ended: bool = False


class Promises(RuleBasedStateMachine):
    """The model is a list of each ARC's versions. Git is a list of trailers behind the guard."""

    def __init__(self):
        super().__init__()
        self.runner = asyncio.Runner()
        self.world = World()
        self.ingest = self.world.ingest
        self.revisions = defaultdict(list)
        self.nights = {}
        self.workers = []
        self.git = defaultdict(list)

    def run(self, work):
        return self.runner.run(work)

    def expect(self, identifier, version):
        known = self.revisions[identifier]
        if known[-1:] == [version]:
            return "unchanged"
        known.append(version)
        return "changed" if len(known) > 1 else "new"

    def night(self, choice):
        return list(self.nights.values())[-1 - choice % len(self.nights)]

    @rule(identifier=identifiers, version=versions, serialisation=st.integers(0, 1))
    def upload(self, identifier, version, serialisation):
        sent = crate(identifier, version, serialisation)
        accepted = self.run(self.ingest.ingestion.upload(OWNER, "edal", sent))
        assert accepted.outcome == self.expect(identifier, version)

    @rule(identifier=identifiers, version=versions)
    def upload_while_the_store_is_down(self, identifier, version):
        self.ingest.store.down = True
        with pytest.raises(UnavailableError):
            self.run(self.ingest.ingestion.upload(OWNER, "edal", crate(identifier, version)))
        self.ingest.store.down = False

    @rule(key=st.sampled_from(["", "monday", "tuesday"]))
    def open_harvest(self, key):
        harvest_id = self.run(self.world.open(idempotency_key=key))
        assert (
            self.nights.setdefault(key or harvest_id, Night(harvest_id, bool(key))).id == harvest_id
        )

    @precondition(lambda self: self.nights)
    @rule(choice=choices, sent=st.lists(st.tuples(identifiers, versions), min_size=1, max_size=2))
    def upload_into_harvest(self, choice, sent):
        night = self.night(choice)
        sending = self.world.send(night.id, *(crate(*entry) for entry in sent))
        if night.ended:
            with pytest.raises(HarvestEndedError):
                self.run(sending)
            return
        for (identifier, version), result in zip(sent, self.run(sending), strict=True):
            if identifier not in night.taken:
                night.taken[identifier] = version, self.expect(identifier, version)
            elif not night.keyed or night.taken[identifier][0] != version:
                assert result.error.reason == DuplicateArcError.reason
                continue
            assert result.outcome == night.taken[identifier][1]

    @precondition(lambda self: self.nights)
    @rule(choice=choices)
    def end_harvest(self, choice):
        night = self.night(choice)
        night.ended = True
        report = self.run(self.world.complete(night.id)).report
        outcomes = [outcome for _, outcome in night.taken.values()]
        for outcome in ("new", "changed", "unchanged"):
            assert report.count(outcome) == outcomes.count(outcome)
        assert self.world.ended.count(night.id) == 1

    @rule(lost=st.booleans())
    def lose_the_stores_replies(self, lost):
        self.ingest.store.loses_replies = self.world.store.loses_replies = lost

    @rule()
    def empty_the_queue(self):
        self.ingest.announcer.messages.clear()

    @rule()
    def sweep(self):
        self.world.clock.advance(seconds=10)
        self.run(self.ingest.outbox.sweep())

    @precondition(lambda self: self.ingest.announcer.messages)
    @rule(choice=choices, comes_again=st.booleans())
    def take_a_job(self, choice, comes_again):
        messages = self.ingest.announcer.messages
        message = messages.pop(choice % len(messages))
        messages += [message] * comes_again
        self.workers += self.run(self.ingest.syncs.jobs(OPERATOR, [message[1]]))

    @precondition(lambda self: self.workers)
    @rule(choice=choices, reports=st.integers(0, 2))
    def push_and_report(self, choice, reports):
        """With no report the worker died after its push."""
        job, content = self.workers.pop(choice % len(self.workers))
        trailers = Trailers(job.revision, job.fingerprint.hash, job.last_changed, 1, "")
        commits, outcome = self.git[job.identifier], {}
        head = commits[-1][0] if commits else None
        if head and would_go_backwards(head, job.revision, trailers.arc_hash):
            outcome = {"error": "Ahead", "git_revision": head.revision}
            outcome["git_changed_at"] = head.changed_at
        elif head != trailers:
            commits.append((trailers, version_in(zstandard.decompress(content))))
        for _ in range(reports):
            self.run(self.ingest.report(job, **outcome))

    @invariant()
    def the_store_holds_each_change_once_and_git_never_goes_back(self):
        for identifier, known in self.revisions.items():
            arc = self.ingest.arc(identifier)
            stored = self.run(self.ingest.revisions.crate(OWNER, arc_id_of(identifier, "edal")))
            assert (arc.revision, version_in(stored)) == (len(known), known[-1])
            pushed = [(trailers.revision, version) for trailers, version in self.git[identifier]]
            assert pushed == sorted(set(pushed) & set(enumerate(known, 1)))
            assert arc.sync.revision in (0, *dict(pushed))
            assert arc.sync.state is SyncState.PENDING or arc.sync.revision == len(known)

    def teardown(self):
        """Once faults end, everything reaches git with no new upload."""
        with self.runner:
            for _ in range(2):
                self.sweep()
                while self.ingest.announcer.messages:
                    self.take_a_job(0, False)
                while self.workers:
                    self.push_and_report(-1, 1)
            for identifier, known in self.revisions.items():
                assert self.ingest.arc(identifier).sync.state is SyncState.SYNCED
                assert self.git[identifier][-1][1] == known[-1]


TestPromises = Promises.TestCase
TestPromises.settings = settings(
    max_examples=40,
    stateful_step_count=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
