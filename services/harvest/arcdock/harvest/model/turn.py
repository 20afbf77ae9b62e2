"""The record by which replicas agree who runs a recurring job."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct


class Turn(Struct, frozen=True):
    # When the last turn that ran to its end began.
    last_run: datetime | None = None
    holder: str | None = None
    # Nobody else may take the turn before this.
    held_until: datetime | None = None


def merge(versions: Sequence[Turn]) -> tuple[Turn, Turn]:
    latest = max(versions, key=lambda turn: (str(turn.last_run or ""), str(turn.holder)))
    return latest, latest
