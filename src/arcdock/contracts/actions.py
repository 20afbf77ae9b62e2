"""The record of what operators do: who, when and why."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.errors import ArcdockError, InvalidError, UnavailableError

REASON_LENGTH = 1000


class ActionKind(StrEnum):
    APPROVE = "approve"
    DISMISS = "dismiss"
    REVERT = "revert"
    ERASE = "erase"
    ALLOW = "allow"
    REVOKE = "revoke"
    PAUSE = "pause"
    RESUME = "resume"
    RESTORE = "restore"


class ActionState(StrEnum):
    """Of two states of one action, the later in this order holds."""

    # It is under way, or a fault interrupted it: it may have taken effect.
    UNCONFIRMED = "UNCONFIRMED"
    REFUSED = "REFUSED"
    DONE = "DONE"


class Action(Struct, frozen=True):
    timestamp: datetime
    kind: ActionKind
    # An id, and never a dataset's text: the record outlives an erasure.
    subject: str
    rdi: str | None
    client_id: str | None
    reason: str
    state: ActionState = ActionState.UNCONFIRMED


class ActionLog(Protocol):
    async def begin(self, action: Action, *, in_effect: bool) -> Action | None:
        """Gives the operator's unconfirmed attempt at the same, if that is the subject's last.

        Otherwise it stores the action and gives it, unless it is `in_effect`.
        """

    async def end(self, action: Action) -> None:
        """Stores the state of one that `begin` gave."""


@dataclass
class Actions:
    _log: ActionLog
    _clock: Clock

    @asynccontextmanager
    async def recording(
        self,
        caller: Caller,
        kind: ActionKind,
        *,
        subject: str,
        rdi: str | None,
        reason: str,
        in_effect: bool,
    ) -> AsyncIterator[None]:
        """Runs the block only once the action is on record. `in_effect` marks a repeat."""
        caller.require_operator()
        if len(reason := reason.strip()) > REASON_LENGTH:
            text = f"Use at most {REASON_LENGTH} characters"
            raise InvalidError.at("reason", type="too_long", msg=text)
        asked = Action(self._clock(), kind, subject, rdi, caller.client_id, reason)
        action = await self._log.begin(asked, in_effect=in_effect)
        try:
            yield
        except ArcdockError as error:
            # A refusal says nothing of an earlier attempt, and a fault nothing of this one.
            if action == asked and error.reason not in _FAULTS:
                with suppress(UnavailableError):
                    await self._log.end(replace(asked, state=ActionState.REFUSED))
            raise
        if action:
            await self._log.end(replace(action, state=ActionState.DONE))


_FAULTS = (ArcdockError.reason, UnavailableError.reason)
