"""Makes crates of records in files, reading and identifying them as a pull does."""

import json
from collections import defaultdict
from collections.abc import AsyncIterator, Container, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from functools import cached_property, partial
from itertools import batched
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from arcdock.contracts.submission import Submission
from arcdock.crate.graph import types_of
from arcdock.sources.identity.adoption import adopt
from arcdock.sources.identity.assigning import Described, Identities
from arcdock.sources.identity.known import (
    FILE_URL,
    MOST_ASKED,
    KnownArc,
    KnownArcs,
    Question,
    basis_of,
    made_from,
)
from arcdock.sources.protocols.json_lists import record_texts
from arcdock.sources.pull import reading
from arcdock.sources.pull.sandbox import Sandbox
from arcdock.sources.records import FORMATS_READ, Document, Format, Record, Signpost, SourceError

_OF_A_WORK = frozenset(
    {"creator", "author", "license", "distribution", "datePublished", "keywords"}
)
_NAMELESS = 'Nothing names the dataset. Give it an "identifier", "@id" or "url" that stays the same'
_NO_NAME = "Each identifier that its ARC could get is too long, or belongs to another dataset"
_BYTES_WAITING = 4 << 20

# An entry's number in its file, unless it is alone there.
type Position = int | None


class NoDataset(Struct, frozen=True):
    """An entry that says that it is something else."""

    type: str
    # It is described as a work, so it may be a dataset under a wrong type.
    is_doubtful: bool


_OTHER_WORK = NoDataset("text, software, service or the like", is_doubtful=False)

type _Finding = Described | SourceError | NoDataset
# The findings, and whether the file is a list of entries that can be read one by one.
type _Findings = tuple[list[tuple[Position, _Finding]], bool]


class Made[Key](NamedTuple):
    key: Key
    position: Position
    result: Submission | SourceError | NoDataset
    # For a new ARC, the identifiers of stored ones that may be the same dataset after all.
    resembles: tuple[str, ...] = ()


class Files[Key]:
    """Turns files into submissions. A dataset that matches one of `arcs` takes its identifier.

    `Key` is the caller's name for a file.

    With `skips_unchanged`, a record whose exact bytes made a stored ARC is only reported as `seen`.
    """

    def __init__(self, arcs: KnownArcs | None, *, skips_unchanged: bool = False) -> None:
        self._arcs = arcs
        self._skips_unchanged = skips_unchanged
        self._cleanup = ExitStack()
        self._identities = self._cleanup.enter_context(closing(Identities()))
        self._unread: list[tuple[Key, bytes]] = []
        self._places: defaultdict[str, list[tuple[Key, Position]]] = defaultdict(list)
        self.close = self._cleanup.close

    @cached_property
    def _sandbox(self) -> Sandbox:
        """Started on first use, so that a push of unchanged files never starts it."""
        return self._cleanup.enter_context(closing(Sandbox()))

    async def add(self, key: Key, body: bytes) -> list[Made[Key]]:
        """Returns the results so far. Datasets wait for `rest`: a later file may share their
        values."""
        self._unread.append((key, body))
        size = sum(len(body) for _, body in self._unread)
        return await self._read() if size > _BYTES_WAITING or self._unread[MOST_ASKED:] else []

    async def rest(self) -> AsyncIterator[Made[Key]]:
        """Yields the remaining results. Call it after the last file."""
        for made in await self._read():
            yield made
        if self._arcs:
            await adopt(self._identities, self._arcs)
        for found, identifier, arc, resembles, *_ in self._identities.resolved():
            source = found.evidence.source
            key, position = self._places[source.url].pop(0)
            if identifier is None:
                yield Made(key, position, SourceError(_NO_NAME))
                continue
            # A file has no URL, so the ARC keeps the one that it may have been pulled from.
            source = replace(source, url=arc.source.url if arc else "")
            try:
                crate = found.content  # A page may hold a crate, which has its own identifier.
                if not found.identifier:
                    call = partial(reading.crate_from, found.content, identifier)
                    crate = await self._sandbox.run(call, len(found.content))
                yield Made(key, position, Submission(crate, source=source), resembles)
            except SourceError as error:
                yield Made(key, position, Submission(failure=str(error), identifier=identifier))

    async def _read(self) -> list[Made[Key]]:
        files, self._unread = self._unread, []
        bases = [_bases_in(body) if self._skips_unchanged else {} for _, body in files]
        stored = await self._made_from([basis for some in bases for basis in some.values()])
        settled: list[Made[Key]] = []
        for (key, body), by_position in zip(files, bases, strict=True):
            known = {at: stored[basis] for at, basis in by_position.items() if stored.get(basis)}
            # Position None is the whole file. It is read only if some of it is not known.
            if None in known:
                known = {None: known[None]}
            elif not known or len(known) < len(by_position) - 1:
                findings, has_entries = await self._findings_in(body, set(known))
                known = known if has_entries else {}
                settled += self._sorted_out(key, findings)
            for position, arcs in known.items():
                for arc in arcs:
                    self._identities.keep(arc)
                    settled.append(Made(key, position, Submission(seen=arc.identifier)))
        return settled

    async def _made_from(self, bases: list[str]) -> dict[str, Sequence[KnownArc]]:
        found = defaultdict[str, dict[str, KnownArc]](dict)
        for some in batched(bases, MOST_ASKED):
            for arc in await self._arcs.find(Question(bases=some)) if self._arcs else ():
                found[(arc.source.basis or "").partition("/")[0]][arc.identifier] = arc
        return {basis: made_from(basis, list(arcs.values())) for basis, arcs in found.items()}

    async def _findings_in(self, body: bytes, known: set[Position]) -> _Findings:
        try:
            return await self._sandbox.run(partial(_findings_in, body, known), len(body))
        except SourceError as error:
            return [(None, error)], False

    def _sorted_out(self, key: Key, findings: list[tuple[Position, _Finding]]) -> list[Made[Key]]:
        """Queues the datasets to be identified, and returns the other findings."""
        others = []
        for position, found in findings:
            if isinstance(found, Described):
                self._places[found.evidence.source.url].append((key, position))
                self._identities.identify(found)
            else:
                others.append(Made(key, position, found))
        return others


def _bases_in(body: bytes) -> dict[Position, str]:
    """The basis of the whole file and, if it is a JSON array, that of each entry."""
    texts: dict[Position, bytes] = {None: body}
    with suppress(msgspec.DecodeError, ValueError, RecursionError):
        texts.update(record_texts(body).items())
    return {position: basis_of(Document(FILE_URL, text)) for position, text in texts.items()}


def _findings_in(body: bytes, known: Container[Position]) -> _Findings:
    """Runs in the sandbox, which alone loads the parsers."""
    from arcdock.sources.formats import page
    from arcdock.sources.protocols.saved import records_in
    from arcdock.sources.protocols.web import entries_of

    if records := records_in(Document(FILE_URL, body)):
        return _numbered([one for record in records for one in _in_record(record)]), False
    findings: list[tuple[Position, _Finding]] = []
    entries = entries_of(Document(FILE_URL, body)) or {}
    for number, entry in entries.items():
        if number not in known:
            text = entry.body or b"null"
            found = list(_read(text, entry.format, entry.url)) or [_no_dataset(json.loads(text))]
            findings += [(number, one) for one in found]
    if entries:
        return findings, True
    found = list(_read(body, page.read_list, None)) or [_no_dataset(None)]
    return _numbered(found), False


def _numbered(found: list[_Finding]) -> list[tuple[Position, _Finding]]:
    return list(enumerate(found)) if len(found) > 1 else [(None, found[0])]


def _in_record(record: Record) -> list[_Finding]:
    if record.error or not record.body:
        return [SourceError(record.error)]
    return list(_read(record.body, record.format, None, record.id)) or [_OTHER_WORK]


def _no_dataset(entry: object) -> _Finding:
    if isinstance(entry, dict) and (kinds := ", ".join(sorted(types_of(entry)))):
        return NoDataset(kinds, "dataset" in kinds.lower() or not _OF_A_WORK.isdisjoint(entry))
    return SourceError(f"It describes no schema.org Dataset. {FORMATS_READ}")


def _read(
    body: bytes, format: Format, url: str | None, id: str | None = None
) -> Iterator[_Finding]:
    document = Document(FILE_URL, body, listed_as=FILE_URL, is_linked=True)
    try:
        findings = reading.read(document, format, id, basis_of(document))
    except SourceError as error:
        findings = [error]
    assert not isinstance(findings, Signpost)
    for found in findings:
        if isinstance(found, SourceError):
            yield found
        elif not (found.evidence.values or found.evidence.title_key):
            yield SourceError(_NAMELESS)
        else:
            source = found.evidence.source
            source = replace(source, url=url or f"{FILE_URL}#{source.digest}")
            yield replace(found, evidence=replace(found.evidence, source=source))
