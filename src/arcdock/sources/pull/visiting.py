"""Fetches and reads one record, unless it is sure to be unchanged."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from arcdock.sources.fallbacks.readers import Fallbacks
from arcdock.sources.formats.page import is_html
from arcdock.sources.identity.assigning import Described
from arcdock.sources.identity.known import MAPPING_VERSION, KnownArc, basis_of, made_from
from arcdock.sources.pull import reading
from arcdock.sources.pull.session import SiteSession
from arcdock.sources.records import Document, GoneError, Record, Signpost, SourceError

# The model's code is slow to load, and few pulls use it.
if TYPE_CHECKING:
    from arcdock.sources.fallbacks.llm.asking import Asking
    from arcdock.sources.fallbacks.llm.grounding import Choice
    from arcdock.sources.fallbacks.llm.question import Question


class Unread(Enum):
    UNCHANGED = auto()
    GONE = auto()


type Visit = Unread | list[Described | SourceError]
# Gives the visit's result once the model's batches have ended.
type Deferred = Callable[[], Awaitable[Visit]]


@dataclass(frozen=True)
class Visitor:
    record: Record
    session: SiteSession
    # The ARCs that have come from the record, the last seen first.
    arcs: Sequence[KnownArc]
    fallbacks: Fallbacks

    @cached_property
    def unchanged(self) -> Sequence[KnownArc]:
        """The ARCs that the record gave last, if all of them are still as it made them."""
        basis = self.arcs and self.arcs[0].source.basis
        return made_from(basis.partition("/")[0], self.arcs) if basis else ()

    async def visit(self) -> Visit | Deferred:
        if self.record.deleted:
            return Unread.GONE
        if self.record.error:
            return [SourceError(self.record.error)]
        try:
            return await self._by_each_reader()
        except GoneError:
            return Unread.GONE
        except SourceError as error:
            return [error]

    async def _by_each_reader(self) -> Visit | Deferred:
        record, site, fallbacks = self.record, self.session.site, self.fallbacks
        if record.body is not None:
            return await self._if_changed(Document(record.url, record.body, listed_as=record.url))
        page = await self._fetch(site.url if record.url == site.shown(site.url) else record.url)
        if (found := await self._if_changed(page)) or not is_html(page):
            return found
        if site.browser and fallbacks.browser:
            page, refusals = await fallbacks.browser.render(site, page)
            # Scripts may fill the same bytes with other data, so such a page is always read.
            if found := await self._read(page, basis=""):
                return found
            for refusal in refusals[:1]:
                cause = f"A request of its scripts was not made: {refusal}"
                fallbacks.summary.note(site.shown(record.url), cause)
        if site.model and fallbacks.asking:
            return await self._ask(fallbacks.asking, page)
        return []

    async def _fetch(self, url: str) -> Document:
        validators = self.unchanged[0].validators if self.unchanged else None
        site, accept = self.session.site, self.record.accept
        document = await self.session.web.fetch(
            site, url, validators, accept=accept, any_type=accept is not None
        )
        return replace(document, listed_as=self.record.url)

    async def _if_changed(self, document: Document) -> Visit:
        basis = basis_of(document)
        if document.not_modified or self._was_made_from(basis):
            return Unread.UNCHANGED
        return await self._read(document, basis)

    def _was_made_from(self, basis: str) -> bool:
        return bool(self.unchanged and made_from(basis, self.unchanged))

    async def _read(self, document: Document, basis: str) -> Visit:
        record, session = self.record, self.session
        found = await session.parse(reading.read, document, record.format, record.id, basis)
        if not isinstance(found, Signpost):
            return found
        try:
            followed = await self._if_changed(replace(await self._fetch(found.url), is_linked=True))
            if not followed and found.to_crate:
                raise SourceError("It is no RO-Crate")
        except SourceError as error:  # Even a 410 here does not mean that the page is gone.
            raise SourceError(f"It points to {session.site.shown(found.url)}: {error}") from None
        return followed

    async def _ask(self, asking: "Asking", page: Document) -> Visit | Deferred:
        from arcdock.sources.fallbacks.llm.question import question_about

        name, window = asking.options.model_name or "", asking.options.model_window
        if not (question := await self.session.parse(question_about, page, name, window)):
            return []
        if self._was_made_from(_basis_of(question)):
            return Unread.UNCHANGED
        choice = await asking.choose(self.session.site, question)
        if choice is None:
            return partial(self._after_batch, asking, question, name)
        return await self._describe(choice, question, name)

    async def _after_batch(self, asking: "Asking", question: "Question", model: str) -> Visit:
        try:
            return await self._describe(asking.batched_choice(question), question, model)
        except SourceError as error:
            return [error]

    async def _describe(self, choice: "Choice", question: "Question", model: str) -> Visit:
        from arcdock.sources.fallbacks.llm.grounding import chosen

        if not choice:
            return []
        url, format = self.record.url, partial(chosen, choice, question.lines, model)
        page, basis = Document(url, listed_as=url), _basis_of(question)
        found = await self.session.parse(reading.read, page, format, self.record.id, basis)
        assert not isinstance(found, Signpost)
        return found


def _basis_of(question: "Question") -> str:
    return f"{MAPPING_VERSION}:model:{question.key[:32]}"
