"""The changes that wait for one document, and what became of the writes for them."""

from dataclasses import dataclass, field
from typing import Any

from arcdock.kernel.edits import Decide
from arcdock.store.conflicts import MinorityWrite
from arcdock.store.revisions import Revision


@dataclass
class Commit[D]:
    decisions: list[Decide[D, Any]] = field(default_factory=list)
    outcomes: list[Any] = field(default_factory=list)
    is_done: bool = False
    # The fields below matter only in a cluster.
    has_written: bool = False
    had_quorum: bool = False
    minority: list[MinorityWrite] = field(default_factory=list)
    # A write may survive where it cannot be withdrawn, so a refusal might be untrue.
    is_uncertain: bool = False

    def continue_from(self, base: Revision | None) -> str | None:
        """Prepares the next attempt, which builds on `base`.

        It keeps the minority writes that lost to `base`, to withdraw them later, and returns the
        revision of someone else's that the next write descends from.
        """
        parent = base.rev if base else None
        if own := next((write for write in self.minority if write.rev == parent), None):
            self.minority.remove(own)
            parent = own.parent
        lost = [write for write in self.minority if base and base.includes(write.parent)]
        self.is_uncertain |= len(lost) < len(self.minority)
        self.minority = lost
        return parent

    def result(self, index: int, failure: Exception) -> Any:
        if not self.is_done or (self.is_uncertain and isinstance(self.outcomes[index], Exception)):
            return failure
        return self.outcomes[index]
