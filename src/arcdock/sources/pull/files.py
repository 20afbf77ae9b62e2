"""Makes crates of schema.org JSON that was not fetched, with a pull's formats and identities."""

import json
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from arcdock.contracts.submission import Source, Submission
from arcdock.crate.graph import types_of
from arcdock.sources.formats import page
from arcdock.sources.identity.adoption import adopt
from arcdock.sources.identity.assigning import Described, Identities
from arcdock.sources.identity.known import KnownArcs
from arcdock.sources.protocols.web import entries_of
from arcdock.sources.pull import reading
from arcdock.sources.pull.sandbox import Sandbox
from arcdock.sources.records import Document, Format, Record, Signpost, SourceError

# Stands in for the URL of a list, and so begins the identifier of a dataset with only a title.
# A file's name would not do: tomorrow the file may hold another dataset.
_LIST = "title:"
_OF_A_WORK = frozenset(
    {"creator", "author", "license", "distribution", "datePublished", "keywords"}
)
_NAMELESS = 'Nothing names the dataset. Give it an "identifier", "@id" or "url" that stays the same'
_IN_DOUBT = "It resembles the ARC of a record with another title. Push all datasets with --full"

# An entry's number in its file, unless it is alone there.
type Position = int | None


class NoDataset(Struct, frozen=True):
    """An entry that says that it is something else."""

    type: str
    # It is described as a work, so it may be a dataset under a wrong type.
    is_doubtful: bool


type _Finding = Described | SourceError | NoDataset


class Files[Key]:
    """`Key` is the caller's name for a file."""

    def __init__(self) -> None:
        self._sandbox = Sandbox()
        self._identities = Identities()
        self._places: defaultdict[str, list[tuple[Key, Position]]] = defaultdict(list)

    def close(self) -> None:
        self._sandbox.close()
        self._identities.close()

    async def add(self, key: Key, body: bytes) -> list[tuple[Position, SourceError | NoDataset]]:
        """Gives all but the datasets. Those wait, as a later file may share their values."""
        try:
            findings = await self._sandbox.run(partial(_findings_in, body), len(body))
        except SourceError as error:
            return [(None, error)]
        others = []
        for position, found in findings:
            if isinstance(found, Described):
                self._places[found.evidence.source.url].append((key, position))
                self._identities.identify(found)
            else:
                others.append((position, found))
        return others

    async def submissions(
        self, arcs: KnownArcs | None, *, is_whole: bool
    ) -> AsyncIterator[tuple[Key, Position, Submission]]:
        """`is_whole` says that the files have all datasets of the RDI whose `arcs` these are."""
        identities, pulled_from = self._identities, dict[str, str]()
        if arcs:
            async for known in arcs.pages():
                identities.add(known)
                pulled_from |= {arc.identifier: arc.source.url for arc in known if arc.source}
            await adopt(identities, arcs, self._sandbox, is_last=True, is_whole=is_whole)
        for found, identifier, _ in identities.resolved():
            evidence = found.evidence
            key, position = self._places[evidence.source.url].pop(0)
            if identifier is None:
                yield key, position, Submission(failure=_IN_DOUBT)
                continue
            # The ARC keeps the evidence, so that the next push need not read its crate.
            source: Source | None = None
            if evidence.values:
                source = replace(evidence.source, url=pulled_from.get(identifier, ""), basis=None)
            call = partial(reading.crate_from, found.content, identifier)
            try:
                made = Submission(await self._sandbox.run(call, len(found.content)), source=source)
            except SourceError as error:
                made = Submission(failure=str(error), identifier=identifier)
            yield key, position, made


def _findings_in(body: bytes) -> list[tuple[Position, _Finding]]:
    """Runs in the sandbox."""
    if entries := entries_of(Document(_LIST, body)):
        return [(number, one) for number, entry in enumerate(entries) for one in _in_entry(entry)]
    findings = list(_read(body, page.read_list, None)) or [_no_dataset(None)]
    return list(enumerate(findings)) if len(findings) > 1 else [(None, findings[0])]


def _in_entry(entry: Record) -> list[_Finding]:
    body = entry.body or b"null"
    return list(_read(body, entry.format, entry.url)) or [_no_dataset(json.loads(body))]


def _no_dataset(entry: object) -> _Finding:
    if isinstance(entry, dict) and (kinds := ", ".join(sorted(types_of(entry)))):
        return NoDataset(kinds, "dataset" in kinds.lower() or not _OF_A_WORK.isdisjoint(entry))
    return SourceError("It describes no schema.org Dataset")


def _read(body: bytes, format: Format, url: str | None) -> Iterator[_Finding]:
    document = Document(_LIST, body, listed_as=_LIST, is_linked=True)
    try:
        findings = reading.read(document, format, None, "")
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
            source = replace(source, url=url or f"{_LIST}#{source.digest}")
            yield replace(found, evidence=replace(found.evidence, source=source))
