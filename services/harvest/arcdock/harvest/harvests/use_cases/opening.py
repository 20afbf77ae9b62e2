"""Opens harvests, and takes over those of another system."""

from dataclasses import dataclass

from msgspec.structs import replace

from arcdock.harvest.harvests.model.harvest import (
    ERASED_MESSAGE,
    Harvest,
    HarvestStatus,
    Rejection,
    new_harvest_id,
    without_text,
)
from arcdock.harvest.harvests.ports import Arcs, HarvestStore
from arcdock.harvest.harvests.use_cases.access import HARVEST_ID
from arcdock.harvest.harvests.use_cases.reports import with_errors
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.edits import unless_stored
from arcdock.kernel.errors import ConflictError, InvalidError
from arcdock.kernel.ids import arc_id_of
from arcdock.kernel.parameters import not_negative
from arcdock.kernel.rdis import KnownRdis


@dataclass
class Opening:
    _store: HarvestStore
    _arcs: Arcs
    _rdis: KnownRdis
    _clock: Clock

    async def open(
        self,
        caller: Caller,
        rdi: str,
        *,
        expected_datasets: int | None = None,
        partial: bool = False,
        idempotency_key: str = "",
    ) -> Harvest:
        key = idempotency_key.strip()
        not_negative(expected_datasets or 0, "expected_datasets")
        wanted = Harvest(
            new_harvest_id(caller.client_id, key),
            self._rdis.admit_upload(caller, rdi),
            caller.client_id,
            self._clock(),
            expected_datasets,
            partial,
            retrying=bool(key),
        )
        harvest = await self._store.change(wanted.harvest_id, unless_stored(wanted))
        if _request_of(harvest) != _request_of(wanted):
            raise ConflictError("This Idempotency-Key was already used with another request.")
        return harvest

    async def take_over(self, caller: Caller, harvest: Harvest) -> bool:
        """Imports an ended harvest with its counts, unless it is stored. Tells whether it did."""
        caller.require_operator()
        if not HARVEST_ID.fullmatch(harvest.harvest_id):
            raise InvalidError.at("harvest_id", type="harvest_id", msg="Use harvest-<uuid>")
        harvest = replace(harvest, rdi=self._rdis.admit(caller, harvest.rdi))
        if harvest.ending is HarvestStatus.RUNNING:
            note = "It was still running when it was imported."
            harvest = replace(
                harvest, ending=HarvestStatus.FAILED, completed_at=self._clock(), note=note
            )
        if report := harvest.report:
            errors = [await self._unless_erased(harvest.rdi, error) for error in report.errors]
            harvest = replace(harvest, report=with_errors(report, errors))
        return await self._store.change(harvest.harvest_id, unless_stored(harvest)) is harvest

    async def _unless_erased(self, rdi: str, error: Rejection) -> Rejection:
        """An import must not bring back the name of an ARC that was erased before it."""
        name = error.identifier
        is_erased = name and await self._arcs.identifier(rdi, arc_id_of(name, rdi)) == ""
        return without_text(error, rdi, ERASED_MESSAGE) if is_erased else error


def _request_of(harvest: Harvest) -> tuple[object, ...]:
    return harvest.rdi, harvest.expected_datasets, harvest.partial
