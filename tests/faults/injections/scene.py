"""What a fault is, and what it has to work with."""

import asyncio
import contextlib
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from tests.faults.api import PATIENCE, Api
from tests.faults.keeping import Eraser
from tests.faults.nights import Nights
from tests.faults.rig import Rig
from tests.faults.rounds import Rounds
from tests.faults.traffic import Traffic
from tests.support.waiting import eventually


@dataclass(frozen=True)
class Fault:
    """`strike(scene)` runs during the traffic, and the fault has ended when it returns."""

    strike: Callable
    # The kinds of part, or the links, that no other fault may work on at the same time.
    # None if it needs all else to work.
    takes: set | None
    fits: Callable = lambda layout: True

    def goes_with(self, other):
        return None not in (self.takes, other.takes) and not self.takes & other.takes


def in_cluster(layout):
    return layout.clustered


def on_gitlab(layout):
    return layout.gitlab


@dataclass
class Scene:
    rig: Rig
    api: Api
    traffic: Traffic
    eraser: Eraser
    nights: Nights
    rounds: Rounds
    random: Random
    # Seconds after which what must happen counts as not happening.
    patience: float
    _numbers: itertools.count = field(default_factory=lambda: itertools.count(0, 2))

    async def linger(self, seconds=1.5):
        await asyncio.sleep(seconds * self.random.uniform(1, 1.5))

    def one_of(self, kind):
        return self.random.choice(self.rig.parts(kind))

    def new_name(self, role):
        return f"{role}-{next(self._numbers)}"

    async def start(self, *parts):
        await asyncio.gather(*(asyncio.to_thread(part.start) for part in parts))
        if self.rig.couch_cluster and set(parts) & set(self.rig.couch_cluster.nodes):
            await asyncio.to_thread(self.rig.couch_cluster.wait_until_joined)

    async def expect(self, promise, condition, complaint):
        try:
            await eventually(condition, self.patience, every=0.25)
        except TimeoutError:
            self.api.history.note(promise, complaint)

    async def expect_a_cause(self, arcs=None, *, tried=False):
        """While syncs are held up, each ARC that waits says why. Without `arcs`, sends some.

        Where they are `tried` and fail, it also says how often, and when the next try is.
        """
        arcs = arcs or [await self.traffic.upload(self.new_name("waiting"), 0) for _ in range(3)]
        fields = ("error", "attempts", "next_attempt") if tried else ("error",)

        async def is_told():
            syncs = [(await self.api.arc(arc))["sync"] for arc in arcs]
            waiting = [sync for sync in syncs if sync["state"] == "PENDING"]
            return all(sync[field] for sync in waiting for field in fields)

        await self.expect(6, is_told, f"{arcs[0]} waits, and does not show {', '.join(fields)}")


@contextlib.contextmanager
def holding(links, text):
    for link in links:
        link.hold = text.encode()
    yield
    for link in links:
        link.release()


async def until_held(links, count=1, timeout=PATIENCE):
    """Whether that many held something in time."""

    async def are_held():
        return sum(link.holding for link in links) >= count

    with contextlib.suppress(TimeoutError):
        await eventually(are_held, timeout, every=0.01)
    return await are_held()
