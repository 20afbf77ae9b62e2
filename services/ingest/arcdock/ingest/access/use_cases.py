"""Keeps the record of actions, and lists and revokes certificates."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence, Set
from dataclasses import dataclass
from functools import partial

from arcdock.contracts.actions import Action, ActionKind, Actions
from arcdock.contracts.certificates import Use
from arcdock.contracts.restores import RestoringError
from arcdock.ingest.access.model import (
    IN_USE_FOR,
    CertificateState,
    Revoked,
    SubjectActions,
    begun,
    ended,
    joined,
    revoked,
    state_of,
)
from arcdock.ingest.access.ports import ActionIndex, CertificatesEndingAfter, Position
from arcdock.kernel import parameters
from arcdock.kernel.caller import Caller, Certificate, ClientCertificate
from arcdock.kernel.clock import Clock
from arcdock.kernel.edits import DocumentStore, Edit
from arcdock.kernel.errors import InvalidError, NotFoundError, UnavailableError

# One document holds all revoked certificates, so that each revocation sees the one before.
_REVOKED = "certificates"
_FINGERPRINT = re.compile("[0-9a-f]{64}")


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
    # The same documents. A restore only adds to them, and needs them to admit its own operator.
    during_restore: DocumentStore[Revoked] | None = None

    async def fingerprints(self) -> frozenset[str]:
        try:
            stored = await self._store.get(_REVOKED)
        except RestoringError:
            if self.during_restore is None:
                raise
            stored = await self.during_restore.get(_REVOKED)
        return (stored or Revoked()).fingerprints

    async def add(self, fingerprints: Set[str], by: str | None = None) -> None:
        await self._store.change(_REVOKED, partial(revoked, fingerprints=fingerprints, by=by))


@dataclass
class Certificates:
    _store: DocumentStore[Use]
    _ending_after: CertificatesEndingAfter
    _revoked: RevokedList
    _clock: Clock

    async def note(self, uses: Sequence[Use]) -> None:
        def decide(use: Use, stored: Use | None) -> Edit[Use, None]:
            return Edit(None, joined([use, stored or use]))

        await asyncio.gather(
            *(self._store.change(use.certificate.fingerprint, partial(decide, use)) for use in uses)
        )

    async def listed(self, caller: Caller) -> list[tuple[Use, CertificateState]]:
        caller.require_operator()
        now = self._clock()
        uses, revoked = (
            await self._ending_after(now - IN_USE_FOR),
            await self._revoked.fingerprints(),
        )
        return [(use, state_of(use, uses, revoked, now)) for use in uses]

    async def expiring(self, caller: Caller) -> list[Use]:
        """The certificates in use that end soon, or have ended."""
        since = self._clock() - IN_USE_FOR
        return [
            use
            for use, state in await self.listed(caller)
            if state in (CertificateState.EXPIRING, CertificateState.EXPIRED) and use.last > since
        ]

    async def of_client(self, fingerprint: str) -> Certificate:
        use = await self._store.get(fingerprint) if _FINGERPRINT.fullmatch(fingerprint) else None
        if use is None:
            raise NotFoundError("No certificate with this fingerprint has been used.")
        if use.certificate.gateway:
            text = "This is the certificate of the gateway, not a client's"
            raise InvalidError.at("fingerprint", type="certificate_invalid", msg=text)
        return use.certificate


@dataclass
class Revoking:
    _list: RevokedList
    # Brings the ledger in git up to date.
    _record: Callable[[], Awaitable[None]]
    _actions: Actions

    async def fingerprints(self) -> frozenset[str]:
        return await self._list.fingerprints()

    async def revoke(
        self, caller: Caller, certificate: Certificate | ClientCertificate, reason: str
    ) -> None:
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
