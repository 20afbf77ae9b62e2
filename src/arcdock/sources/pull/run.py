"""One pull, for the command and the service: an RDI's records as the submissions of a harvest."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, closing
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from msgspec.structs import replace

from arcdock.contracts.submission import Submission
from arcdock.sources.fallbacks.readers import Fallbacks, fallbacks_for
from arcdock.sources.http.pace import Pace
from arcdock.sources.http.polite import Limits, PoliteWeb
from arcdock.sources.identity.adoption import adopt
from arcdock.sources.identity.assigning import Described, Identities
from arcdock.sources.identity.known import KnownArc, KnownArcs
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
_NO_DATASET = (
    "Nothing there describes a dataset. Likely causes: the site turns crawlers away, a script "
    "writes its metadata (try --browser), it has only text (try --model), or the source's URL or "
    "kind is wrong"
)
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
    """Fills in `summary` on the way. None stands for a record that has nothing to send yet.

    It closes the `sandbox`, which a caller may have started early.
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
        self._sessions = [SiteSession(site, web, sandbox) for site in sites]
        self._arcs = arcs
        self._sandbox = sandbox
        self._summary = summary
        self._fallbacks = fallbacks or Fallbacks(summary)
        self._deferred: list[tuple[Record, Site, list[KnownArc], Deferred]] = []
        self._identities = Identities()
        self._checkpoint = time.monotonic() + _CHECKPOINT_SECONDS

    async def submissions(self) -> AsyncGenerator[Found | None]:
        with closing(self._identities), closing(Listing()) as listing:
            async for arcs in self._arcs.pages():
                self._identities.add(arcs)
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
            async for found in self._waiting(is_last=True):
                yield found

    async def _visits(
        self, records: Sequence[Record], session: SiteSession
    ) -> AsyncGenerator[Found | None]:
        """A few at once. New pages go first, then those longest unseen: pulls that run out of
        time still get round."""
        needs = []
        for record in records:
            arcs = self._identities.arcs_from(record.url) if record.body is None else []
            needs.append((arcs[0].metadata.last_seen.timestamp() if arcs else 0, record))
            await asyncio.sleep(0)
        needs.sort(key=lambda need: need[0])
        started = (self._start(record, session) for _, record in needs)
        running = deque(islice(started, _AT_ONCE))
        try:
            while running:
                record, arcs, task = running[0]
                result = await task
                running.popleft()
                running.extend(islice(started, 1))
                if callable(result):
                    self._deferred.append((record, session.site, arcs, result))
                    yield None
                    continue
                for found in await self._take(record, session.site, arcs, result) or [None]:
                    yield found
                if time.monotonic() >= self._checkpoint:
                    async for found in self._waiting(is_last=False):
                        yield found
        finally:
            for *_, task in running:
                task.cancel()
            await asyncio.gather(*(task for *_, task in running), return_exceptions=True)

    async def _batched(self) -> AsyncIterator[Found | None]:
        """The records that wait for a model's batch."""
        if asking := self._fallbacks.asking:
            async for _ in asking.await_batches():
                yield None
        for record, site, arcs, result in self._deferred:
            for found in await self._take(record, site, arcs, await result()):
                yield found

    def _start(
        self, record: Record, session: SiteSession
    ) -> tuple[Record, list[KnownArc], asyncio.Task[Visit | Deferred]]:
        if record.body is None:
            allowed = (one for one in (session, *self._sessions) if one.site.covers(record.url))
            session = next(allowed, session)
        if record.body is not None or record.url == session.site.url:
            # Its URL is made of the source's own, which may hold a key.
            record = replace(record, url=session.site.shown(record.url))
        arcs = self._identities.arcs_from(record.url)
        visitor = Visitor(record, session, next(iter(arcs), None), self._fallbacks)
        return record, arcs, asyncio.create_task(visitor.visit())

    async def _take(
        self, record: Record, site: Site, arcs: list[KnownArc], result: Visit
    ) -> Sequence[Found | None]:
        url = site.shown(record.url)
        if result is Unread.UNCHANGED:
            self._summary.datasets += 1
            self._identities.keep(arcs[0])
            return [Found(url, Submission(seen=arcs[0].identifier), arcs[0].identifier)]
        findings = [] if result is Unread.GONE else result
        datasets = [one for one in findings if isinstance(one, Described)]
        causes = [str(one) for one in findings if isinstance(one, SourceError)]
        if datasets:
            self._summary.datasets += len(datasets)
            named = [(one, self._identities.identify(one)) for one in datasets]
            crates = [await self._crate(one, name) for one, name in named if name]
            return crates + [self._failure(url, cause) for cause in causes]
        if url == site.shown(site.url):
            return [self._list_failure(url, (*causes, "It is no list, and holds no dataset")[0])]
        if result is Unread.GONE:
            return []
        active = [arc for arc in arcs if arc.is_active]
        if not (causes or active):
            self._summary.without_dataset += 1
            self._summary.note(url, _NO_DATASET)
            return []
        # Maintenance pages and login forms come with a 200, too.
        cause = (*causes, "It no longer describes a dataset")[0]
        for arc in active:
            self._identities.keep(arc)
        names = [arc.identifier for arc in active or arcs[:1]]
        return [self._failure(url, cause, name) for name in names] or [self._failure(url, cause)]

    async def _waiting(self, *, is_last: bool) -> AsyncIterator[Found]:
        identities, is_whole = self._identities, self._summary.is_whole
        await adopt(identities, self._arcs, self._sandbox, is_last=is_last, is_whole=is_whole)
        for found, identifier, is_adopted in identities.resolved(only_new=not is_last):
            if identifier is None:
                yield self._failure(self._shown(found), _IN_DOUBT)
            else:
                self._summary.adopted += is_adopted
                yield replace(await self._crate(found, identifier), is_adopted=is_adopted)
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
        """Without an identifier it puts the harvest in doubt: this may be any ARC's new home."""
        self._summary.note(url, cause)
        failure = f"{url[:500]}: {cause}"
        return Found(url, Submission(failure=failure, identifier=identifier), identifier)
