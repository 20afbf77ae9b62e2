"""What the services say to each other of a revert, and how its result is put into words."""

from collections.abc import Mapping
from enum import StrEnum

from msgspec import Struct

from arcdock.kernel.words import counted


class Revert(Struct, frozen=True):
    """Takes back one harvest, and with it some later ones of its RDI."""

    rdi: str
    harvest_id: str
    later: tuple[str, ...] = ()
    by: str | None = None
    dry_run: bool = False

    def covers(self, harvest_id: str | None) -> bool:
        return harvest_id == self.harvest_id or harvest_id in self.later


class RevertOutcome(StrEnum):
    REVERTED = "reverted"
    RESTORED = "restored"
    MISSING_AGAIN = "missing_again"
    # The rest say why an ARC stays as it is.
    CHANGED_SINCE = "changed_since"
    SEEN_SINCE = "seen_since"
    NO_HISTORY = "no_history"
    ERASED = "erased"
    CREATED = "created"

    @property
    def is_undone(self) -> bool:
        return self in _UNDONE

    def told(self, *, is_due: bool) -> str:
        """The words that follow an ARC's name."""
        if not self.is_undone:
            return f"stays: {_WHY_KEPT[self][0]}"
        return _UNDONE[self][2 if is_due else 0].replace("their", "its")


class ArcOutcome(Struct, frozen=True):
    """What a revert does to an ARC's content, or to its status."""

    identifier: str
    outcome: RevertOutcome
    # True in a dry run for a change that has yet to be made.
    is_due: bool = False


# Said of one ARC, of several, and in a dry run.
_UNDONE = {
    RevertOutcome.REVERTED: (
        "has its earlier content again",
        "have their earlier content again",
        "would get their earlier content back",
    ),
    RevertOutcome.RESTORED: ("is active again", "are active again", "would be active again"),
    RevertOutcome.MISSING_AGAIN: (
        "is missing again",
        "are missing again",
        "would be missing again",
    ),
}
# Said of one ARC, and after a number.
_WHY_KEPT = {
    RevertOutcome.CHANGED_SINCE: ("it has changed since", "changed since"),
    RevertOutcome.SEEN_SINCE: ("it came back, and was sent again since", "sent again since"),
    RevertOutcome.NO_HISTORY: ("its content from before is not kept", "with no earlier content"),
    RevertOutcome.ERASED: ("it was erased", "erased"),
    RevertOutcome.CREATED: ("it was new", "new"),
}


def summary(counts: Mapping[RevertOutcome, int], kept: int, *, is_due: bool = False) -> str:
    """What was restored and what was not. The commands and the page both show it."""

    def arcs(count: int) -> str:
        return counted(count, "ARC")

    undone = [
        f"{arcs(count)} {outcome.told(is_due=is_due) if count == 1 else words[1 + is_due]}"
        for outcome, words in _UNDONE.items()
        if (count := counts.get(outcome))
    ]
    text = f"{', and '.join(undone)}." if undone else "Nothing is restored."
    if not kept:
        return text
    why = ", ".join(f"{counts[one]:,} {_WHY_KEPT[one][1]}" for one in _WHY_KEPT if counts.get(one))
    stay = "stays as it is" if kept == 1 else "stay as they are"
    return f"{text} {arcs(kept)} {stay}{why and f': {why}'}."
