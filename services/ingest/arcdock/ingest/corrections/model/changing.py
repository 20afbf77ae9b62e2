"""How an ARC's corrections change: at a person's request, and when its source says more."""

from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from arcdock.contracts.corrections import Field
from arcdock.dataset.summary import Summary
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus, StoredCorrection
from arcdock.ingest.arcs.model.correcting import with_entries
from arcdock.ingest.corrections.model.values import meaning_in, meaning_of, said_by
from arcdock.kernel.errors import ConflictError
from arcdock.kernel.words import shortened

_SOURCE_LENGTH = 300


class Sent(Struct, frozen=True):
    """What a stored crate says without any correction."""

    hash: str
    dataset: Summary


class Request(Struct, frozen=True):
    # An empty value takes that field's correction back.
    values: Mapping[Field, str]
    # Otherwise the corrections of the fields that are not named are taken back.
    keep_others: bool
    client_id: str | None
    reason: str


def requested(arc: Arc, request: Request, sent: Sent, at: datetime) -> Arc | None:
    """The ARC as the request corrects it.

    None if it is so already, so a request may be repeated.
    """
    if arc.status is ArcStatus.ERASED:
        raise ConflictError("This ARC was erased, so there is nothing to correct.")
    held = {one.field: one for one in arc.in_force}
    values = dict.fromkeys(() if request.keep_others else held, "") | dict(request.values)
    entries = []
    for field, given in values.items():
        source, own = meaning_in(sent.dataset, field), held.get(field)
        is_needless = sent.hash == arc.fingerprint.hash and meaning_of(field, given) == source
        value = "" if is_needless else given
        entry = StoredCorrection(field, value, at, request.client_id, request.reason)
        if not value:
            entries += [entry] if own else []
        # Giving an overtaken correction again says that it still holds.
        elif not own or own.value != value or own.overtaken:
            entries.append(_compared(replace(entry, replaces=source), sent))
    return with_entries(arc, entries, _in_words(entries)) if entries else None


def _in_words(entries: list[StoredCorrection]) -> str:
    made = ", ".join(one.field for one in entries if one.value)
    gone = ", ".join(one.field for one in entries if not one.value)
    if made and gone:
        return f"Corrected {made}, and took back the correction of {gone}"
    return f"Corrected {made}" if made else f"Took back the correction of {gone}"


def is_unreviewed(arc: Arc) -> bool:
    """Whether the crate has changed since a correction was last compared with it."""
    return any(one.compared != arc.fingerprint.hash for one in arc.in_force)


def reviewed(arc: Arc, sent: Sent, at: datetime) -> Arc | None:
    """Ends the corrections that the crate now agrees with, and notes where its value is new."""
    if sent.hash != arc.fingerprint.hash or not is_unreviewed(arc):
        return None
    held = arc.in_force
    ended = [
        StoredCorrection(one.field, "", at, None, "the source now says the same")
        for one in held
        if meaning_of(one.field, one.value) == meaning_in(sent.dataset, one.field)
    ]
    entries = tuple(_compared(one, sent) if one in held else one for one in arc.corrections)
    arc = replace(arc, corrections=entries)
    what = f"The correction of {', '.join(one.field for one in ended)} has ended"
    return with_entries(arc, ended, what) if ended else arc


def _compared(entry: StoredCorrection, sent: Sent) -> StoredCorrection:
    """Notes what the source now says.

    Any value but none or the replaced one overtakes the entry.
    """
    source = meaning_in(sent.dataset, entry.field)
    return replace(
        entry,
        compared=sent.hash,
        source_says=shortened("; ".join(said_by(sent.dataset, entry.field)), _SOURCE_LENGTH),
        overtaken="" if source == entry.replaces else source,
    )
