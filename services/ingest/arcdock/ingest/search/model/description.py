"""All that the index keeps of one crate. It is worked out in the sandbox."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from arcdock.contracts.corrections import Correction
from arcdock.dataset.from_crate import described
from arcdock.dataset.model import Dataset, Person
from arcdock.dataset.summary import Summary, summary_of
from arcdock.ingest.arcs.model.arc import Arc
from arcdock.ingest.search.model.extents import Rectangle, Span, rectangles_of, span_of
from arcdock.ingest.search.model.words import Tokens, tokens_of
from arcdock.kernel.compression import unpack
from arcdock.outputs.catalog import Entry, entry_of
from arcdock.outputs.kept import Kept, kept_of
from arcdock.outputs.privacy import for_the_public
from arcdock.sources.identity.evidence import Evidence

_GIVEN_NAME = re.compile(r"[^\W\d]+")


class StoredCrate(Struct, frozen=True):
    arc_id: str
    identifier: str
    name: str | None
    size: int
    packed: bytes
    corrections: tuple[Correction, ...] = ()


class Description(Struct, frozen=True):
    summary: Summary
    entry: Entry
    outputs: Kept
    tokens: Tokens
    rectangles: list[Rectangle]
    spans: list[Span]
    evidence: Evidence


class UnreadCrateError(Exception):
    pass


def content_of(arc: Arc) -> str:
    """Names an ARC's content, so that an outdated description in the index can be told."""
    return f"{arc.revision} {arc.fingerprint.hash}"


def revision_in(content: str) -> int:
    return int(content.partition(" ")[0])


def read(crate: StoredCrate) -> Description:
    as_sent = described(unpack(crate.packed))
    if not crate.corrections:
        return _description(crate, as_sent)
    description = _description(crate, described(unpack(crate.packed), crate.corrections))
    # The source knows nothing of corrections, so its records are matched with what it sent.
    return replace(description, evidence=Evidence.of_crate(as_sent))


def unread(crate: StoredCrate, error: str) -> Description:
    """The description of an unreadable crate. Its ARC is still found by identifier and name."""
    description = _description(crate, Dataset(crate.identifier, crate.name))
    return replace(description, summary=replace(description.summary, error=error))


def _description(crate: StoredCrate, dataset: Dataset) -> Description:
    summary, public = summary_of(dataset), for_the_public(dataset, crate.arc_id)
    boxes = {box for place in summary.places for box in place.boxes}
    return Description(
        summary,
        entry_of(public),
        kept_of(public),
        tokens_of(crate.arc_id, crate.identifier, crate.name, summary, _searchable(dataset)),
        [rectangle for box in boxes for rectangle in rectangles_of(box)],
        list(filter(None, map(span_of, summary.periods))),
        Evidence.of_crate(dataset),
    )


def _searchable(dataset: Dataset) -> Iterator[str]:
    """The texts, besides its summary's, by which a dataset is found."""
    for contact in dataset.contacts:
        if isinstance(contact.agent, Person):
            yield from _ways_to_name(contact.agent)
    yield from (term.name for term in dataset.subjects)
    yield from (variable.name for variable in dataset.variable_measured)
    for organism in dataset.organisms:
        yield from (organism.name, *organism.alternate_name)
    said = [one.name for one in dataset.samples] + [one.name for one in dataset.processes]
    for held in (
        *(one for sample in dataset.samples for one in sample.additional_property),
        *(one for process in dataset.processes for one in process.parameter_value),
    ):
        values = held.value if isinstance(held.value, tuple) else [held.value]
        said += [held.name, *values, held.value_reference.name if held.value_reference else None]
    yield from dict.fromkeys(filter(None, said))


def _ways_to_name(person: Person) -> Iterator[str]:
    """Puts the given names or initials on both sides of the family name, to match either order."""
    if person.orcid:
        yield person.orcid.rpartition("/")[2]
    if person.family_name and (names := _GIVEN_NAME.findall(person.given_name or "")):
        initials = [name[0] for name in names]
        forms = (" ".join(names), names[0], " ".join(initials), "".join(initials), initials[0])
        yield from (f"{form} {person.family_name} {form}" for form in dict.fromkeys(forms))
