"""The actions on one subject, and the certificates. The structs' fields are the stored format."""

from collections.abc import Iterable, Sequence, Set
from datetime import datetime, timedelta
from enum import StrEnum

from msgspec import Struct

from arcdock.contracts.actions import Action, ActionState
from arcdock.contracts.certificates import Use
from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import ConflictError

# A certificate counts as in use for this long after its last use.
IN_USE_FOR = timedelta(days=30)
_NOTICE = timedelta(days=21)


class CertificateState(StrEnum):
    VALID = "VALID"
    EXPIRING = "EXPIRING"
    EXPIRED = "EXPIRED"
    REPLACED = "REPLACED"
    REVOKED = "REVOKED"


class SubjectActions(Struct, frozen=True):
    # Oldest first.
    actions: tuple[Action, ...] = ()


class Revoked(Struct, frozen=True):
    fingerprints: frozenset[str] = frozenset()


def merged(actions: Iterable[Action]) -> SubjectActions:
    """Each action once, in the most advanced of its states."""
    states = list(ActionState)
    ordered = sorted(actions, key=lambda action: (action.timestamp, states.index(action.state)))
    return SubjectActions(tuple({action.timestamp: action for action in ordered}.values()))


def begun(
    stored: SubjectActions | None, action: Action, in_effect: bool
) -> Edit[SubjectActions, Action | None]:
    earlier = stored.actions if stored else ()
    last = next((one for one in reversed(earlier) if one.state is not ActionState.REFUSED), None)
    attempt = (ActionState.UNCONFIRMED, action.kind, action.client_id, action.reason)
    if last and (last.state, last.kind, last.client_id, last.reason) == attempt:
        return Edit(last)
    return Edit(None) if in_effect else Edit(action, merged([*earlier, action]))


def ended(stored: SubjectActions | None, action: Action) -> Edit[SubjectActions, None]:
    return Edit(None, merged([*(stored.actions if stored else ()), action]))


def revoked(stored: Revoked | None, fingerprints: Set[str], by: str | None) -> Edit[Revoked, None]:
    """Adds the fingerprints, unless the revoker's own (`by`) is among them or already revoked.

    So one operator's certificate remains, even if two revoke each other at once.
    """
    held = (stored or Revoked()).fingerprints
    if by in fingerprints:
        raise ConflictError(
            "This is your own certificate. Make another operator's certificate, and revoke "
            "this one with it."
        )
    if by in held:
        raise ConflictError("Your own certificate has just been revoked.")
    return Edit(None, Revoked(held | fingerprints))


def joined(uses: Sequence[Use]) -> Use:
    """Joins the uses of one certificate into one span of time."""
    return Use(uses[0].certificate, min(one.first for one in uses), max(one.last for one in uses))


def state_of(use: Use, uses: Iterable[Use], revoked: Set[str], now: datetime) -> CertificateState:
    if use.certificate.fingerprint in revoked:
        return CertificateState.REVOKED
    valid = (one for one in uses if one.certificate.fingerprint not in revoked)
    if any(_replaces(one, use) for one in valid):
        return CertificateState.REPLACED
    if use.certificate.ends_at <= now:
        return CertificateState.EXPIRED
    is_near = use.certificate.ends_at <= now + _NOTICE
    return CertificateState.EXPIRING if is_near else CertificateState.VALID


def _replaces(newer: Use, older: Use) -> bool:
    """Whether a certificate has replaced an older one.

    It has not if the older one was used since, as by a second machine that still needs the new.
    """
    new, old = newer.certificate, older.certificate
    if new.gateway or old.gateway:  # Its name may change, and its replicas change one by one.
        return new.gateway == old.gateway and newer.first > older.first and newer.last > older.last
    is_alike = (new.client_id, new.entries) == (old.client_id, old.entries)
    return is_alike and new.ends_at > old.ends_at and newer.first > older.last
