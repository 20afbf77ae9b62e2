"""Sends each new item to each recipient. It runs as a job, and so on one replica at a time."""

import asyncio
import logging
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from arcdock.harvest.attention.model.item import Item, Noted
from arcdock.harvest.attention.ports import Notes, Recipient
from arcdock.harvest.attention.use_cases.listing import DISMISSED, Listing, amend
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.clock import Clock
from arcdock.kernel.errors import UnavailableError

log = logging.getLogger(__name__)

# An item that gains causes, as when more syncs fail, is sent again no sooner than this.
REPEAT_AFTER = timedelta(hours=12)
# Asking a server again and again with a wrong password can get the address banned.
_PAUSE_PER_FAILURE = timedelta(seconds=15)
_LONGEST_PAUSE = timedelta(minutes=5)


@dataclass
class Notifying:
    _listing: Listing
    _notes: Notes
    _recipients: Sequence[Recipient]
    _clock: Clock
    # By recipient: the failed deliveries in a row, and when to try again.
    _failures: dict[str, tuple[int, datetime]] = field(default_factory=dict)

    async def run(self) -> None:
        try:
            await self._run()
        except UnavailableError as error:
            log.warning("Notifications must wait: %s", error)

    async def _run(self) -> None:
        # Read before the list is made, so that a dismissal made meanwhile is not forgotten.
        dismissed = await self._notes.get(DISMISSED) or Noted()
        if not (self._recipients or dismissed.causes):
            return
        overview = await self._listing.overview(OPERATOR)
        present = overview.items + overview.dismissed
        await self._forget_gone(DISMISSED, dismissed, present)
        # Every recipient is awaited, even if one raises, or the next run could send an item twice.
        for outcome in await asyncio.gather(
            *(self._tell(recipient, overview.items, present) for recipient in self._recipients),
            return_exceptions=True,
        ):
            if outcome:
                raise outcome

    async def _tell(self, recipient: Recipient, items: list[Item], present: list[Item]) -> None:
        key, now = recipient.key, self._clock()
        name = f"sent:{key}"
        sent = await self._notes.get(name) or Noted()
        await self._forget_gone(name, sent, present)
        failures, not_before = self._failures.get(key, (0, now))
        if now < not_before:
            return
        due = deque(item for item in items if _is_due(item, sent, now))
        due.rotate(-failures)  # Otherwise an item that is always refused would block the rest.
        for item in due:
            if not await recipient.send(item):
                pause = min(failures * _PAUSE_PER_FAILURE, _LONGEST_PAUSE)
                self._failures[key] = failures + 1, now + pause
                return
            self._failures.pop(key, None)
            await amend(self._notes, name, partial(Noted.including, item=item, at=now))

    async def _forget_gone(self, name: str, noted: Noted, present: list[Item]) -> None:
        """Forgets the causes that are gone, so that one that returns counts as new."""
        if gone := noted.gone_from(present):
            await amend(self._notes, name, lambda stored: stored.without(gone))


def _is_due(item: Item, sent: Noted, now: datetime) -> bool:
    last = sent.times.get(item.id)
    return not sent.covers(item) and (last is None or now - last >= REPEAT_AFTER)
