"""How often an RDI usually sends, learnt from its past harvests."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

# Harvests that start this close together count as one turn, such as a push and its repetition.
_ONE_TURN = timedelta(minutes=50)
_GAPS_CONSIDERED = 14
_TOLERANCE = 0.25


def missed_interval(starts: Sequence[datetime], now: datetime) -> timedelta | None:
    """The usual time between an RDI's turns, if it has missed two. Starts come newest first."""
    turns: list[datetime] = []
    for start in reversed(starts):
        if not turns or start - turns[-1] >= _ONE_TURN:
            turns.append(start)
    gaps = sorted([later - earlier for earlier, later in pairwise(turns)][-_GAPS_CONSIDERED:])
    if len(gaps) < 2:
        return None
    usual = gaps[(len(gaps) - 1) // 2]
    if 2 * sum(abs(gap - usual) <= _TOLERANCE * usual for gap in gaps) <= len(gaps):
        return None
    # A longer pause that recurs, such as a weekend, does not count as missed turns.
    allowed = max(gaps[-2], usual) + usual + _TOLERANCE / 2 * usual
    return usual if now - starts[0] > allowed else None
