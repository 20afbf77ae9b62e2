"""Shares a bounded resource between RDIs, so that one's slow work delays no other."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

SPARE_SLOTS = 4


@dataclass(eq=False)
class _Claim:
    rdi: str
    weight: int
    granted: asyncio.Event = field(default_factory=asyncio.Event)
    is_spare: bool = False
    is_slow: bool = False


class Slots:
    """The RDI that holds the fewest goes next. One that holds none gets a spare slot at once.

    With `slow_after`, a holder stops counting after that many seconds, up to `count` of them.
    """

    def __init__(self, count: int, *, slow_after: float | None = None) -> None:
        self._count = count
        self._slow_after = slow_after
        self._waiting: dict[str, deque[_Claim]] = {}
        self._held: Counter[str] = Counter()
        self._weight = self._spare = self._slow = 0

    @asynccontextmanager
    async def hold(self, rdi: str, weight: int = 1) -> AsyncIterator[None]:
        """Holds `weight` slots. Only a weight of 1 gets a spare; more than `count` runs alone."""
        claim, timer = _Claim(rdi, weight), None
        self._waiting.setdefault(rdi, deque()).append(claim)
        try:
            self._grant()
            await claim.granted.wait()
            if self._slow_after and not claim.is_spare:
                loop = asyncio.get_running_loop()
                timer = loop.call_later(self._slow_after, self._mark_slow, claim)
            yield
        finally:
            if timer:
                timer.cancel()
            if claim.granted.is_set():
                self._account(claim, -1)
            else:
                self._dequeue(claim)
            self._grant()

    def _grant(self) -> None:
        while self._waiting:
            in_turn = [self._waiting[rdi][0] for rdi in sorted(self._waiting, key=self._held_by)]
            claim = in_turn[0]
            load = self._weight - min(self._slow, self._count)
            if load and load + claim.weight > self._count:
                idle = [one for one in in_turn if one.weight == 1 and not self._held[one.rdi]]
                if not idle or self._spare == SPARE_SLOTS:
                    return
                claim = idle[0]
                claim.is_spare = True
            self._dequeue(claim)
            self._account(claim, 1)
            claim.granted.set()

    def _held_by(self, rdi: str) -> int:
        return self._held[rdi]

    def _dequeue(self, claim: _Claim) -> None:
        """The RDI goes to the back, so that equals take turns."""
        queue = self._waiting.pop(claim.rdi)
        queue.remove(claim)
        if queue:
            self._waiting[claim.rdi] = queue

    def _account(self, claim: _Claim, sign: int) -> None:
        self._held[claim.rdi] += sign
        self._slow += sign * claim.is_slow
        if claim.is_spare:
            self._spare += sign
        else:
            self._weight += sign * claim.weight

    def _mark_slow(self, claim: _Claim) -> None:
        claim.is_slow = True
        self._slow += 1
        self._grant()
