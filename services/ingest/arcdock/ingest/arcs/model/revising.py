"""An ARC's revisions: a new one, finding one, and how long each is kept."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from arcdock.crate.digest import digest_to_keep
from arcdock.crate.fingerprint import RULE_VERSION, Fingerprint, fingerprint, hash_by_rule_2
from arcdock.crate.payload import read_crate
from arcdock.crate.text import as_utf8
from arcdock.ingest.arcs.model.arc import Arc, EventType, Origin, Revision, StoredCorrection, key_of
from arcdock.kernel.errors import InvalidError, NotFoundError

NEWEST_KEPT = 20
KEPT_FOR = timedelta(days=90)

NAME_LENGTH = 500
_CHANGES_NAMED = 10
# A few small crates cost less beside the ARC than their move to the archive would.
_ARCHIVE_FROM_COUNT = 4
_ARCHIVE_FROM_BYTES = 64 << 10


class Content(Struct, frozen=True):
    """A valid crate, and the little that ingest keeps of its graph."""

    # The crate's text. Empty if only its digest was sent.
    utf8: bytes
    identifier: str
    name: str | None
    fingerprint: Fingerprint

    @classmethod
    def of(cls, data: bytes) -> "Content":
        if not data:
            raise InvalidError.at(type="missing", msg="Field required")
        utf8 = as_utf8(data)
        crate = read_crate(utf8, may_share_references=True)
        name = crate.name
        known_by = replace(fingerprint(crate), text=digest_to_keep(utf8, crate))
        return cls(utf8, crate.identifier, name and name[:NAME_LENGTH], known_by)

    @classmethod
    def recognised(cls, arc: Arc, digest: str, utf8: bytes = b"") -> "Content | None":
        """The content without parsing, if `digest` is that of the ARC's last text.

        `arc` may be a stale copy, so the upload must still be compared with the stored ARC.
        """
        kept = arc.fingerprint
        if not (kept.text and kept.rule == RULE_VERSION and digest.startswith(kept.text)):
            return None
        return cls(utf8, arc.identifier, arc.name, replace(kept, hash=arc.content_hash))

    def is_among(self, hashes: Collection[str]) -> bool:
        """Whether the content has one of the hashes, by today's rule or the one before."""
        if self.fingerprint.hash in hashes:
            return True
        return bool(hashes and self.utf8) and hash_by_rule_2(read_crate(self.utf8)) in hashes


def revised(arc: Arc, content: Content, at: datetime, origin: Origin) -> Arc:
    """The ARC with new content. The old crate stays attached, so nothing is copied."""
    changes = _named(content.fingerprint.differences(arc.fingerprint))
    arc = replace(
        arc,
        past=arc.revisions,
        # In a cluster an upload can be applied twice, and its crate must keep its one name.
        attachment=arc.attachments.get(key_of(at), key_of(at)),
        name=content.name,
        revision=arc.revision + 1,
        fingerprint=content.fingerprint,
        rehash=None,
        size=len(content.utf8),
        changes=changes,
        last_changed=at,
        last_changed_harvest_id=origin.harvest_id or arc.last_changed_harvest_id,
        origin=replace(origin, number=arc.revision + 1),
    )
    verb = f"Reverted {origin.reverts}" if origin.reverts else "Changed"
    return arc.noting(EventType.ARC_UPDATED, f"{verb}: {changes}", at).pending(at)


def _named(parts: list[str]) -> str:
    more = f" and {len(parts) - _CHANGES_NAMED} more" if len(parts) > _CHANGES_NAMED else ""
    return (", ".join(parts[:_CHANGES_NAMED]) or "content") + more


def numbered(arc: Arc, number: int | None) -> Revision:
    """The revision with this number, or the newest for None."""
    revisions = arc.revisions
    if not revisions:
        raise NotFoundError("This ARC was erased.")
    if number is None:
        return revisions[-1]
    if named := [one for one in revisions if number in (one.revision, one.origin.number)]:
        # In a cluster, rival versions can share a number. It belongs to the upload whose sender was
        # told it, even if a merge has renumbered that revision.
        return max(
            named, key=lambda one: (not one.origin.tentative, _told(one) == number, one.revision)
        )
    corrected = {one.crate for one in arc.corrections if one.revision == number}
    if kept := next((one for one in revisions if one.key in corrected), None):
        return kept
    if number > arc.revision:
        raise NotFoundError(f"This ARC's newest revision is {arc.revision}.")
    raise not_kept(arc, number)


def first_number(arc: Arc, one: Revision) -> int:
    """The number that the crate had before corrections took the next ones."""
    was_corrected = any(entry.crate == one.key for entry in arc.corrections)
    return one.origin.number if was_corrected and one.origin.number else one.revision


def corrections_by_number(arc: Arc) -> dict[int, list[StoredCorrection]]:
    """The revisions that corrections made, as far as their crates are kept."""
    keys = {one.key for one in arc.revisions}
    of_crates = {first_number(arc, one) for one in arc.revisions}
    found: dict[int, list[StoredCorrection]] = {}
    for entry in arc.corrections:
        if entry.crate in keys and entry.revision not in of_crates:
            found.setdefault(entry.revision, []).append(entry)
    return found


def _told(one: Revision) -> int:
    return 0 if one.origin.reverts else one.origin.number


def is_shadowed(arc: Arc, one: Revision) -> bool:
    """Whether the revision was never acknowledged, and its number now belongs to a rival."""
    return one.origin.tentative and numbered(arc, one.revision) != one


def not_kept(arc: Arc, number: int) -> NotFoundError:
    if arc.erasure and number <= arc.erasure.revision:
        return NotFoundError(f"Revision {number} was erased.")
    return NotFoundError(
        f"Revision {number} is in git alone: it is from before arcdock kept revisions, or both "
        f"older than {KEPT_FOR.days} days and not among the newest {NEWEST_KEPT}."
    )


def made_by(arc: Arc, harvest_id: str) -> Revision | None:
    return next((one for one in arc.revisions if one.origin.harvest_id == harvest_id), None)


def before(arc: Arc, revision: Revision) -> Revision | None:
    earlier = reversed(arc.past[: arc.revisions.index(revision)])
    return next((one for one in earlier if not is_shadowed(arc, one)), None)


def attached(arc: Arc) -> list[Revision]:
    """The earlier revisions that are not in the archive yet."""
    return [one for one in arc.past if one.attachment]


def is_worth_archiving(waiting: list[Revision]) -> bool:
    size = sum(one.size for one in waiting)
    return len(waiting) >= _ARCHIVE_FROM_COUNT or size >= _ARCHIVE_FROM_BYTES


def archived(
    arc: Arc, bases: Mapping[str, str | None], emptied: Collection[str], at: datetime
) -> Arc | None:
    """The ARC once the archive holds the crates in `bases`, and has dropped those in `emptied`."""
    past = tuple(
        replace(one, attachment=None, base=bases[one.key]) if one.key in bases else one
        for one in arc.past
    )
    # Nothing expires while a crate waits for the archive, as its delta may build on any revision.
    expired = 0 if any(one.attachment for one in past) else _expired(past, arc.last_changed, at)
    discarded = [key for key in arc.discarded if key not in emptied]
    discarded += (one.key for one in past[:expired])
    after = replace(arc, past=past[expired:], discarded=tuple(discarded))
    return None if after == arc else after


def _expired(past: tuple[Revision, ...], last_changed: datetime, at: datetime) -> int:
    """How many of the oldest revisions may go. The base of a kept delta must stay."""
    replaced = [*(one.at for one in past[1:]), last_changed]
    count = min(sum(time < at - KEPT_FOR for time in replaced), max(len(past) - NEWEST_KEPT, 0))
    while {one.key for one in past[:count]} & {one.base for one in past[count:]}:
        count -= 1
    return count
