"""Who may see a harvest, and who may change it."""

import re

from arcdock.harvest.harvests.model.harvest import Harvest
from arcdock.harvest.harvests.ports import HarvestStore
from arcdock.kernel.caller import Caller
from arcdock.kernel.errors import ForbiddenError, NotFoundError

HARVEST_ID = re.compile(r"harvest-[\w-]{1,100}", re.ASCII)


def no_such_harvest() -> NotFoundError:
    return NotFoundError("There is no harvest with this id.")


async def stored(store: HarvestStore, harvest_id: str) -> Harvest:
    harvest = await store.get(harvest_id) if HARVEST_ID.fullmatch(harvest_id) else None
    if harvest is None:
        raise no_such_harvest()
    return harvest


async def visible(store: HarvestStore, caller: Caller, harvest_id: str) -> Harvest:
    """The harvest, which any client of its RDI may read. For others it does not exist."""
    harvest = await stored(store, harvest_id)
    if not caller.owns(harvest.rdi):
        raise no_such_harvest()
    return harvest


def require_owner(caller: Caller, harvest: Harvest) -> None:
    if not caller.owns(harvest.rdi) or caller.client_id != harvest.client_id:
        raise ForbiddenError("This harvest belongs to another client.")
