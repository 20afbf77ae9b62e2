import asyncio

import pytest

from arcdock.kernel.admission import FairSemaphore, Quota
from arcdock.kernel.errors import UnavailableError


def test_one_client_cannot_take_all_of_a_quota():
    quota = Quota(8)
    with quota.hold("greedy", 4):
        with pytest.raises(UnavailableError), quota.hold("greedy"):
            pass
        with quota.hold("other", 2):
            pass
    with quota.hold("greedy", 4):
        pass


async def test_waiting_clients_take_turns():
    turnstile, order = FairSemaphore(10, patience=60), []

    async def work(client):
        async with turnstile.hold(client, 10):
            order.append(client)
            await asyncio.sleep(0)

    await asyncio.gather(*map(work, "aaaaab"))
    assert order.index("b") <= 2


async def test_waiting_ends_in_a_refusal():
    turnstile = FairSemaphore(10, patience=0.01)
    async with turnstile.hold("a", 6):
        with pytest.raises(UnavailableError):
            async with turnstile.hold("b", 6):
                pass
