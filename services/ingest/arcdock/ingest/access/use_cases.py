"""Keeps the record of actions, and revokes certificates."""

from collections.abc import Awaitable, Callable, Set
from dataclasses import dataclass
from functools import partial

from arcdock.contracts.actions import Action, ActionKind, Actions
from arcdock.ingest.access.model import Revoked, SubjectActions, begun, ended, revoked
from arcdock.ingest.access.ports import ActionIndex, Position
from arcdock.kernel import parameters
from arcdock.kernel.caller import Caller, ClientCertificate
from arcdock.kernel.edits import DocumentStore
from arcdock.kernel.errors import UnavailableError

# One document holds all revoked certificates, so that each revocation sees the one before.
_REVOKED = "certificates"


@dataclass
class StoredActionLog:
    _store: DocumentStore[SubjectActions]
    _index: ActionIndex

    async def begin(self, action: Action, *, in_effect: bool) -> Action | None:
        decide = partial(begun, action=action, in_effect=in_effect)
        return await self._store.change(_id_for(action), decide)

    async def end(self, action: Action) -> None:
        await self._store.change(_id_for(action), partial(ended, action=action))

    async def page(
        self,
        caller: Caller,
        *,
        rdi: str,
        kind: str,
        subject: str,
        page_size: int | None,
        page_token: str,
    ) -> tuple[list[Action], str]:
        """The actions, and the token of the next page."""
        caller.require_operator()
        size = parameters.page_size(page_size)
        found = await self._index.newest(
            rdi or None,
            parameters.filter_by(ActionKind, kind, "kind"),
            subject or None,
            before=parameters.position_in(page_token, Position) if page_token else None,
            limit=size + 1,
        )
        if len(found) <= size:
            return found, ""
        last = found[size - 1]
        return found[:size], parameters.page_token(Position(last.timestamp, last.subject))


def _id_for(action: Action) -> str:
    return f"subject:{action.subject}"


@dataclass
class RevokedList:
    _store: DocumentStore[Revoked]

    async def fingerprints(self) -> frozenset[str]:
        return (await self._store.get(_REVOKED) or Revoked()).fingerprints

    async def add(self, fingerprints: Set[str], by: str | None = None) -> None:
        await self._store.change(_REVOKED, partial(revoked, fingerprints=fingerprints, by=by))


@dataclass
class Revoking:
    _list: RevokedList
    # Brings the ledger in git up to date.
    _record: Callable[[], Awaitable[None]]
    _actions: Actions

    async def fingerprints(self) -> frozenset[str]:
        return await self._list.fingerprints()

    async def revoke(self, caller: Caller, certificate: ClientCertificate, reason: str) -> None:
        """A revocation is in force at once, but is acknowledged only when the ledger has it."""
        async with self._actions.recording(
            caller,
            ActionKind.REVOKE,
            subject=f"{certificate.client_id} {certificate.serial}",
            rdi=None,
            reason=reason,
            in_effect=certificate.fingerprint in await self.fingerprints(),
        ):
            await self._list.add({certificate.fingerprint}, by=caller.fingerprint)
        try:
            await self._record()
        except UnavailableError as error:
            raise UnavailableError(
                "The certificate is revoked, but a restore would undo that until the ledger in "
                f"git has it too. {error} arcdock keeps trying: ask again to see when it is safe."
            ) from error
