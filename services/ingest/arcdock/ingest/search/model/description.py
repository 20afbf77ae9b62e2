"""All that the index keeps of one crate. It is worked out in the sandbox."""

from msgspec import Struct
from msgspec.structs import replace

from arcdock.dataset.catalog import Entry, entry_of
from arcdock.dataset.from_crate import described
from arcdock.dataset.model import Dataset
from arcdock.dataset.summary import Summary, summary_of
from arcdock.ingest.search.model.extents import Rectangle, Span, rectangles_of, span_of
from arcdock.ingest.search.model.words import Tokens, tokens_of
from arcdock.kernel.compression import unpack


class StoredCrate(Struct, frozen=True):
    arc_id: str
    identifier: str
    name: str | None
    size: int
    packed: bytes


class Description(Struct, frozen=True):
    summary: Summary
    entry: Entry
    tokens: Tokens
    rectangles: list[Rectangle]
    spans: list[Span]


class UnreadCrateError(Exception):
    pass


def read(crate: StoredCrate) -> Description:
    return _description(crate, described(unpack(crate.packed)))


def unread(crate: StoredCrate, error: str) -> Description:
    """It is still found by its identifier and its name."""
    description = _description(crate, Dataset(crate.identifier, crate.name))
    return replace(description, summary=replace(description.summary, error=error))


def _description(crate: StoredCrate, dataset: Dataset) -> Description:
    summary = summary_of(dataset)
    boxes = {box for place in summary.places for box in place.boxes}
    return Description(
        summary,
        entry_of(dataset),
        tokens_of(crate.arc_id, crate.identifier, crate.name, summary),
        [rectangle for box in boxes for rectangle in rectangles_of(box)],
        list(filter(None, map(span_of, summary.periods))),
    )
