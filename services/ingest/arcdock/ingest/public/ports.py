"""What the public side needs from the world. Each call may raise UnavailableError."""

from collections.abc import Collection, Sequence
from typing import Protocol

from arcdock.ingest.public.model.oai import Selection, Stamp
from arcdock.ingest.public.model.site import ArcState


class ArcStates(Protocol):
    """Its answers show each change that was acknowledged before the last `refresh`."""

    async def refresh(self) -> None: ...

    def of(self, arc_ids: Sequence[str]) -> dict[str, ArcState]:
        """The states of those of the ARCs that exist, by id."""

    def newest(self, rdi: str, before: tuple[int, str] | None, limit: int) -> list[ArcState]:
        """The RDI's active ARCs, by `first_seen` and id, descending."""

    def count(self, rdis: Collection[str]) -> int:
        """How many active ARCs these RDIs have."""

    def days(self, rdis: Collection[str], skip: int, limit: int) -> list[tuple[str, str]]:
        """The id of each active ARC, with the day of its last change. The order is fixed."""


class Datestamps(Protocol):
    async def publish(self, rdis: frozenset[str], not_before: int = 0) -> int:
        """Makes the log show the ARCs of these RDIs as they are, and all others as deleted.

        It gives the present time of the log: whatever any replica logs later gets a later
        datestamp. `not_before` is such a time from another replica, which this one must
        catch up with. It also refreshes the `ArcStates`.
        """

    def of(self, arc_id: str) -> Stamp | None: ...

    def arcs_of(self, stamps: Sequence[Stamp]) -> dict[str, ArcState]:
        """The ARCs by id, each in the state that its stamp names or in a later one."""

    def page(self, selection: Selection, limit: int) -> list[Stamp]: ...

    def earliest(self) -> int | None: ...
