"""The lines of a batch: a crate, or an object with `arc`, `text`, `digest`, `seen` or `failed`."""

import io
from itertools import islice

import msgspec

from arcdock.contracts.submission import Source, Submission
from arcdock.crate.text import decode
from arcdock.harvest.harvests.use_cases.submitting import MAX_BATCH, Item, Unreadable
from arcdock.kernel.errors import InvalidError


class _Keys(msgspec.Struct):
    graph: msgspec.Raw = msgspec.field(name="@graph", default=msgspec.Raw())
    arc: msgspec.Raw = msgspec.Raw()
    text: msgspec.Raw = msgspec.Raw()
    digest: msgspec.Raw = msgspec.Raw()
    seen: msgspec.Raw = msgspec.Raw()
    failed: msgspec.Raw = msgspec.Raw()


class _Wrapped(msgspec.Struct):
    arc: msgspec.Raw = msgspec.Raw()
    # The crate's JSON text as a string, so that its line ends survive.
    text: str = ""
    seen: str | None = None
    failed: str | None = None
    identifier: str | None = None
    source: Source | None = None
    location: str | None = None
    cause: str | None = None
    digest: str | None = None


_keys = msgspec.json.Decoder(_Keys).decode
_wrapped = msgspec.json.Decoder(_Wrapped).decode


def items_in(ndjson: bytes) -> list[Item]:
    """An item for each line that is not blank. It stops just past the limit of a batch."""
    lines = filter(None, map(bytes.strip, io.BytesIO(ndjson)))
    return [_item(line) for line in islice(lines, MAX_BATCH + 1)]


def _item(line: bytes) -> Item:
    try:
        keys = _keys(line)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return Submission(line)  # Ingest names the cause, as for any other crate.
    if keys.graph or not (keys.arc or keys.text or keys.digest or keys.seen or keys.failed):
        return Submission(line)
    try:
        sent = decode(line, _wrapped)
    except InvalidError as error:
        return Unreadable(error.refusal, line)
    crate = bytes(sent.arc) or sent.text.encode()
    return Submission(
        crate,
        sent.seen,
        sent.failed,
        sent.identifier,
        sent.source,
        sent.location,
        sent.cause,
        sent.digest,
    )
