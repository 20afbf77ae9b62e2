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
    """Where two copies of an action differ, the state that comes later in this order wins."""

    # The action is under way, or a fault interrupted it: it may have taken effect.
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
        """Stores the action as unconfirmed and returns it, or None if it is already `in_effect`.

        If the subject's last action is the same operator's unconfirmed try at this, it returns
        that.
        """

    async def end(self, action: Action) -> None:
        """Stores the final state of an action that `begin` returned."""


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
        """Runs the block only once the action is on record.

        One already `in_effect` adds no entry.
        """
        caller.require_operator()
        if len(reason := reason.strip()) > REASON_LENGTH:
            text = f"Use at most {REASON_LENGTH} characters"
            raise InvalidError.at("reason", type="too_long", msg=text)
        asked = Action(self._clock(), kind, subject, rdi, caller.client_id, reason)
        action = await self._log.begin(asked, in_effect=in_effect)
        try:
            yield
        except ArcdockError as error:
            # Only this attempt's refusal is recorded. An earlier attempt, or one that met a fault,
            # may have taken effect, and stays unconfirmed.
            if action == asked and error.reason not in _FAULTS:
                with suppress(UnavailableError):
                    await self._log.end(replace(asked, state=ActionState.REFUSED))
            raise
        if action:
            await self._log.end(replace(action, state=ActionState.DONE))


_FAULTS = (ArcdockError.reason, UnavailableError.reason)
