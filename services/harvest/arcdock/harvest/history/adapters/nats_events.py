"""Deletes the events that name an erased ARC."""

import msgspec

from arcdock.harvest.history.model import ErasedArcs
from arcdock.queue.jetstream import Broker


class _Error(msgspec.Struct):
    identifier: str | None = msgspec.field(name="arc_id", default=None)


class _Event(msgspec.Struct):
    """An ARC's notice, or a harvest."""

    rdi: str = ""
    identifier: str = ""
    errors: list[_Error] = []


_decode = msgspec.json.Decoder(_Event).decode


class NatsEventEraser:
    def __init__(self, broker: Broker) -> None:
        self._broker = broker

    async def erase(self, erased: ErasedArcs) -> None:
        def names_one(payload: bytes) -> bool:
            try:
                event = _decode(payload)
            except msgspec.DecodeError:  # Others may publish there too.
                return False
            named = [event.identifier, *(error.identifier for error in event.errors)]
            return event.rdi == erased.rdi and any(name in erased for name in named)

        await self._broker.delete_events(names_one)
