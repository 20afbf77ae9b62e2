"""The record by which replicas agree who runs a recurring job."""

from datetime import datetime

from msgspec import Struct


class Turn(Struct, frozen=True):
    # When the last turn that ran to its end began.
    last_run: datetime | None = None
    holder: str | None = None
    # Nobody else may take the turn before this.
    held_until: datetime | None = None
    paused: bool = False
    # When an operator last asked for a turn.
    requested: datetime | None = None

    @property
    def is_requested(self) -> bool:
        return bool(self.requested and (self.last_run is None or self.last_run < self.requested))

    @property
    def recency(self) -> tuple[str, str]:
        return str(self.last_run or ""), str(self.holder)
