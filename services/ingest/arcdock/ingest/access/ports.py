"""What the record of actions and the list of certificates need besides their documents."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Annotated, Protocol

from msgspec import Meta, Struct

from arcdock.contracts.actions import Action, ActionKind
from arcdock.contracts.certificates import Use

# Gives the certificates that end after a time, the one that ends first in front.
type CertificatesEndingAfter = Callable[[datetime], Awaitable[list[Use]]]


class Position(Struct, frozen=True, array_like=True):
    timestamp: Annotated[datetime, Meta(tz=True)]
    subject: str


class ActionIndex(Protocol):
    async def newest(
        self,
        rdi: str | None,
        kind: ActionKind | None,
        subject: str | None,
        *,
        before: Position | None,
        limit: int,
    ) -> list[Action]:
        """The latest actions that match, newest first. Refused ones are left out."""
