"""The actions on one subject, and the revoked certificates. Their fields are the stored format."""

from collections.abc import Iterable, Set

from msgspec import Struct

from arcdock.contracts.actions import Action, ActionState
from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import ConflictError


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
    """`by` must still be valid afterwards, so one remains if two revoke each other at once."""
    held = (stored or Revoked()).fingerprints
    if by in fingerprints:
        raise ConflictError(
            "This is your own certificate. Make another operator's certificate, and revoke "
            "this one with it."
        )
    if by in held:
        raise ConflictError("Your own certificate has just been revoked.")
    return Edit(None, Revoked(held | fingerprints))
