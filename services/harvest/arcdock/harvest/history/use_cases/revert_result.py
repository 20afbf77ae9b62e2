"""The result of a revert, gathered from what became of each ARC."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from arcdock.contracts.reverts import ArcOutcome, Revert, RevertOutcome, summary
from arcdock.kernel.ids import arc_id_of, shown_identifier

_LISTED = 10_000


class ListedArc(Struct, frozen=True):
    arc_id: str
    identifier: str
    reason: RevertOutcome
    message: str


class RevertResult(Struct, frozen=True):
    harvest_id: str
    later: tuple[str, ...]
    message: str
    remedy: str
    reverted: int
    restored: int
    missing_again: int
    # In a dry run, the number of changes that the revert would make.
    due: int
    undone: list[ListedArc]
    undone_count: int
    kept: list[ListedArc]
    kept_count: int


def result_of(
    revert: Revert, outcomes: Sequence[ArcOutcome], *, holds: int, has_later: bool
) -> RevertResult:
    """`holds` counts the open holds. If any change is still due, only the due ones are told."""
    due = [one for one in outcomes if one.is_due]
    undone = due or [one for one in outcomes if one.outcome.is_undone]
    first_reasons: dict[str, ArcOutcome] = {}
    for one in outcomes:
        if not one.outcome.is_undone:
            first_reasons.setdefault(one.identifier, one)
    kept = list(first_reasons.values())
    counts = Counter(one.outcome for one in (*undone, *kept))
    message = summary(counts, len(kept), is_due=bool(due))
    if holds:
        message += " The hold on removals would be dismissed."
    elif not outcomes:
        message += " No change of an ARC is left to take back."
    remedy = ""
    if has_later and not revert.later and counts[RevertOutcome.CHANGED_SINCE]:
        command = f"arcdock harvests revert {revert.harvest_id} --and-later --dry-run"
        remedy = f"See what taking back the later harvests too would restore: `{command}`"

    def listed(arcs: list[ArcOutcome]) -> list[ListedArc]:
        return [
            ListedArc(
                arc_id_of(one.identifier, revert.rdi),
                shown_identifier(one.identifier),
                one.outcome,
                one.outcome.told(is_due=one.is_due),
            )
            for one in arcs[:_LISTED]
        ]

    return RevertResult(
        revert.harvest_id,
        revert.later,
        message,
        remedy,
        reverted=counts[RevertOutcome.REVERTED],
        restored=counts[RevertOutcome.RESTORED],
        missing_again=counts[RevertOutcome.MISSING_AGAIN],
        due=len(due) + holds,
        undone=listed(undone),
        undone_count=len(undone),
        kept=listed(kept),
        kept_count=len(kept),
    )
