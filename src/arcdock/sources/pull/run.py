"""One pull, for the command and the service: an RDI's records as the submissions of a harvest."""

import asyncio
import dataclasses
import time
from collections import defaultdict, deque
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, closing
from functools import partial
from itertools import batched, islice
from typing import TYPE_CHECKING

from msgspec.structs import replace

from arcdock.contracts.submission import Source, Submission
from arcdock.sources.fallbacks.readers import Fallbacks, fallbacks_for, why_no_dataset
from arcdock.sources.http.pace import Pace
from arcdock.sources.http.polite import Limits, PoliteWeb
from arcdock.sources.identity.adoption import adopt
from arcdock.sources.identity.assigning import Described, Identities
from arcdock.sources.identity.evidence import Evidence, key_of
from arcdock.sources.identity.known import MOST_ASKED, KnownArcs, Question
from arcdock.sources.pull import reading
from arcdock.sources.pull.listing import Listing
from arcdock.sources.pull.results import Found, Summary
from arcdock.sources.pull.sandbox import Sandbox
from arcdock.sources.pull.session import SiteSession
from arcdock.sources.pull.visiting import Deferred, Unread, Visit, Visitor
from arcdock.sources.records import Record, SourceError
from arcdock.sources.site import Site

if TYPE_CHECKING:
    from arcdock.sources.fallbacks.llm.options import ModelSetup

_AT_ONCE = 4
# A long pull sends its plainly new datasets this often, so that an interruption loses little.
_CHECKPOINT_SECONDS = 600
_IN_DOUBT = "It resembles the ARC of another page, and waits for a pull whose lists are whole"

# The pulls of a process share each host's pace.
_paces: defaultdict[str, Pace] = defaultdict(Pace)


async def pulling(
    sites: Sequence[Site],
    arcs: KnownArcs,
    hours: float,
    summary: Summary,
    model: "ModelSetup | None" = None,
    sandbox: Sandbox | None = None,
) -> AsyncGenerator[Found | None]:
    """Runs a pull and yields its results, filling in `summary` on the way.

    None is yielded when there is nothing to send yet, so that the caller stays in control.

    It closes `sandbox`, which a caller may have started early.
    """
    with closing(sandbox or Sandbox()) as sandbox:
        async with (
            aclosing(PoliteWeb(_paces, Limits(hours * 3600))) as web,
            fallbacks_for(sites, web, model, summary, hours * 3600) as fallbacks,
            aclosing(
                Pull(sites, arcs, web, sandbox, summary, fallbacks).submissions()
            ) as submissions,
        ):
            async for found in submissions:
                yield found


class Pull:
    def __init__(
        self,
        sites: Sequence[Site],
        arcs: KnownArcs,
        web: PoliteWeb,
        sandbox: Sandbox,
        summary: Summary,
        fallbacks: Fallbacks | None = None,
    ) -> None:
        self._sessions = [SiteSession(dataclasses.replace(one), web, sandbox) for one in sites]
        self._arcs = arcs
        self._sandbox = sandbox
        self._summary = summary
        self._fallbacks = fallbacks or Fallbacks(summary)
        self._deferred: list[tuple[Visitor, Site, Deferred]] = []
        # The datasets of listed pages that hold several, and the pages that have one of their own.
        self._entries: list[tuple[Site, Described]] = []
        self._landing_pages: set[str] = set()
        self._identities = Identities()
        self._checkpoint = time.monotonic() + _CHECKPOINT_SECONDS

    async def submissions(self) -> AsyncGenerator[Found | None]:
        with closing(self._identities), closing(Listing()) as listing:
            for session in self._sessions:
                async with aclosing(listing.pages(session)) as pages:
                    async for page in pages:
                        if page.is_excerpt:
                            self._summary.note_excerpt()
                        if page.error:
                            yield self._list_failure(session.site.shown(page.url), page.error)
                        async with aclosing(self._visits(page.records, session)) as visits:
                            async for found in visits:
                                yield found
            async for found in self._batched():
                yield found
            # A catalog's entry counts only if the dataset's own page gave nothing.
            for site, entry in self._entries:
                if self._landing_pages.isdisjoint(map(key_of, entry.evidence.source.links)):
                    async for found in self._identified(site, entry):
                        yield found
            async for found in self._waiting(is_last=True):
                yield found
        sites = [session.site for session in self._sessions]
        patterns = dict.fromkeys(pattern for site in sites for pattern in site.exclude)
        matched = {pattern for site in sites for pattern in site.matched}
        self._summary.idle_patterns = [one for one in patterns if one not in matched]

    async def _visits(
        self, records: Sequence[Record], session: SiteSession
    ) -> AsyncGenerator[Found | None]:
        """Visits the records, a few at once.

        New pages go first, then those not seen for the longest time, so that pulls which run out of
        time still reach every page in the end.
        """
        site, needs = session.site, []
        wanted = (one for one in records if not (one.id and site.excludes(one.id)))
        for some in batched((self._shown_record(one, session) for one in wanted), MOST_ASKED):
            self._identities.add(await self._arcs.find(Question([one.url for one, _ in some])))
            for record, allowed in some:
                arcs = self._identities.arcs_from(record.url) if record.body is None else []
                needs.append((arcs[0].last_seen.timestamp() if arcs else 0, record, allowed))
        needs.sort(key=lambda need: need[0])
        started = (self._start(record, allowed) for _, record, allowed in needs)
        running = deque(islice(started, _AT_ONCE))
        try:
            while running:
                visitor, task = running[0]
                result = await task
                running.popleft()
                running.extend(islice(started, 1))
                if callable(result):
                    self._deferred.append((visitor, site, result))
                    yield None
                    continue
                async for found in self._take(visitor, site, result):
                    yield found
                yield None
                if time.monotonic() >= self._checkpoint:
                    async for found in self._waiting(is_last=False):
                        yield found
        finally:
            for _, task in running:
                task.cancel()
            await asyncio.gather(*(task for _, task in running), return_exceptions=True)

    async def _batched(self) -> AsyncIterator[Found | None]:
        """The records that wait for a model's batch."""
        if asking := self._fallbacks.asking:
            async for _ in asking.await_batches():
                yield None
        for visitor, site, result in self._deferred:
            async for found in self._take(visitor, site, await result()):
                yield found

    def _shown_record(self, record: Record, session: SiteSession) -> tuple[Record, SiteSession]:
        """The record under the URL that its ARC may keep, and the session that may fetch it."""
        if record.body is None:
            allowed = (one for one in (session, *self._sessions) if one.site.covers(record.url))
            session = next(allowed, session)
        if record.body is not None or record.url == session.site.url:
            # The record's URL is made of the source's own, which may hold a key.
            record = replace(record, url=session.site.shown(record.url))
        return record, session

    def _start(
        self, record: Record, session: SiteSession
    ) -> tuple[Visitor, asyncio.Task[Visit | Deferred]]:
        arcs = self._identities.arcs_from(record.url)
        visitor = Visitor(record, session, arcs, self._fallbacks)
        return visitor, asyncio.create_task(visitor.visit())

    async def _take(self, visitor: Visitor, site: Site, result: Visit) -> AsyncIterator[Found]:
        url = site.shown(visitor.record.url)
        is_listed_page = visitor.record.body is None and url != site.shown(site.url)
        count = len(visitor.arcs) if isinstance(result, Unread) or not result else len(result)
        if is_listed_page and count == 1 and result is not Unread.GONE:
            self._landing_pages.add(key_of(url))
        if result is Unread.UNCHANGED:
            for arc in visitor.unchanged:
                if not self._is_left_out(arc.evidence, site):
                    self._summary.datasets += 1
                    self._identities.keep(arc)
                    yield Found(url, Submission(seen=arc.identifier), arc.identifier)
            return
        findings = [] if result is Unread.GONE else result
        datasets = [one for one in findings if isinstance(one, Described)]
        causes = [str(one) for one in findings if isinstance(one, SourceError)]
        if not datasets:
            for found in self._without_dataset(visitor, site, causes, result is Unread.GONE):
                yield found
            return
        for one in datasets:
            if is_listed_page and len(datasets) > 1:
                self._entries.append((site, one))
            else:
                async for found in self._identified(site, one):
                    yield found
        for cause in causes:
            yield self._failure(url, cause)

    async def _identified(self, site: Site, dataset: Described) -> AsyncIterator[Found]:
        """Yields the dataset's crate if its ARC is already known. Otherwise `_waiting`
        does later."""
        if not self._is_left_out(dataset.evidence, site):
            self._summary.datasets += 1
            if identifier := self._identities.identify(dataset):
                yield await self._crate(dataset, identifier)

    def _is_left_out(self, record: Evidence, site: Site) -> bool:
        if is_excluded := site.excludes(*record.values):
            # Still counted, or a record that shares its DOI would seem to own it, and take its ARC.
            self._identities.count(record)
        return is_excluded

    def _without_dataset(
        self, visitor: Visitor, site: Site, causes: list[str], is_gone: bool
    ) -> list[Found]:
        record, arcs, url = visitor.record, visitor.arcs, site.shown(visitor.record.url)
        if url == site.shown(site.url):
            return [self._list_failure(url, (*causes, "It is no list, and holds no dataset")[0])]
        active = [arc for arc in arcs if arc.is_active]
        # A report must not name the page of an erased dataset, which is likely to fail by now.
        if is_gone or (not active and self._identities.was_erased(record.url)):
            return []
        if not (causes or active):
            self._summary.without_dataset += 1
            self._summary.note(url, why_no_dataset(site))
            return []
        if record.id:  # Another record may have the same id, which then identifies neither.
            self._identities.count(Evidence(Source("", identifiers=(record.id,))))
        # This is a failure, not a removal: maintenance pages and login forms also answer with 200.
        cause = (*causes, "It no longer describes a dataset")[0]
        for arc in active:
            self._identities.keep(arc)
        names = [arc.identifier for arc in active or arcs[:1]]
        return [self._failure(url, cause, name) for name in names] or [self._failure(url, cause)]

    async def _waiting(self, *, is_last: bool) -> AsyncIterator[Found]:
        identities, summary = self._identities, self._summary
        await adopt(identities, self._arcs, is_last=is_last, is_cut=not summary.is_whole)
        resolved = identities.resolved(only_new=not is_last)
        for found, identifier, arc, resembles, is_copy, is_erased in resolved:
            if is_copy:  # Its crate would link to another page, and be refused as a duplicate.
                continue
            if identifier is None:
                yield self._failure(self._shown(found), _IN_DOUBT)
                continue
            is_adopted = arc is not None and not (arc.source.url or arc.source.digest)
            summary.adopted += is_adopted
            if resembles:
                summary.note_resemblance(identifier, resembles)
            made = await self._crate(found, identifier)
            yield replace(made, is_adopted=is_adopted, resembles=resembles, is_erased=is_erased)
        self._checkpoint = time.monotonic() + _CHECKPOINT_SECONDS

    async def _crate(self, found: Described, identifier: str) -> Found:
        crate, url = found.content, self._shown(found)
        try:
            if not found.identifier:
                call = partial(reading.crate_from, found.content, identifier)
                crate = await self._sandbox.run(call, len(found.content))
        except SourceError as error:
            return self._failure(url, str(error), identifier)
        return Found(url, Submission(crate, source=found.evidence.source), identifier)

    def _shown(self, found: Described) -> str:
        url = found.evidence.source.url
        for session in self._sessions:
            url = session.site.shown(url)
        return url

    def _list_failure(self, url: str, cause: str) -> Found:
        self._summary.is_whole = False
        fault, mark, remedy = cause.rstrip(".").partition(". Remedy: ")
        consequence = "Without the whole list, no ARC is counted as missing"
        return self._failure(url, f"{fault}. {consequence}{mark}{remedy}")

    def _failure(self, url: str, cause: str, identifier: str | None = None) -> Found:
        """A failed record. One without an identifier may be any ARC's, so removals
        become doubtful."""
        self._summary.note(url, cause)
        failure = f"{url[:500]}: {cause}"
        return Found(url, Submission(failure=failure, identifier=identifier), identifier)
