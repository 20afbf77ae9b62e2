"""What a harvest's records keep of erased ARCs: their ids, and that they were counted."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from arcdock.contracts.history import OwedErasure
from arcdock.harvest.harvests.model.harvest import ERASED_MESSAGE, Harvest, Rejection, without_text
from arcdock.kernel.ids import arc_id_of, erased_identifier, is_erased


@dataclass(frozen=True)
class ErasedArcs:
    rdi: str
    arc_ids: frozenset[str]

    def __contains__(self, identifier: str | None) -> bool:
        if not identifier or is_erased(identifier):
            return False
        return arc_id_of(identifier, self.rdi) in self.arc_ids

    def from_row(self, row: Rejection | str) -> Rejection | str:
        if isinstance(row, Rejection):
            return self.from_rejection(row)
        return erased_identifier(arc_id_of(row, self.rdi)) if row in self else row

    def from_rejection(self, rejection: Rejection) -> Rejection:
        is_theirs = rejection.identifier in self
        return without_text(rejection, self.rdi, ERASED_MESSAGE) if is_theirs else rejection

    def from_harvest(self, harvest: Harvest, messages: Iterable[str]) -> Harvest | None:
        """The harvest without the erased ARCs' names and `messages`, or None if it has neither."""
        if (report := harvest.report) is None:
            return None
        # An imported harvest has its errors in its report alone.
        messages = {*messages, *(one.message for one in report.errors if one.identifier in self)}
        groups = tuple(
            replace(group, example=ERASED_MESSAGE) if group.example in messages else group
            for group in report.error_groups
        )
        errors = tuple(map(self.from_rejection, report.errors))
        left = replace(report, errors=errors, error_groups=groups)
        return None if left == report else replace(harvest, report=left)


def by_rdi(erasures: Iterable[OwedErasure]) -> list[ErasedArcs]:
    grouped = defaultdict(set)
    for erasure in erasures:
        grouped[erasure.rdi].add(erasure.arc_id)
    return [ErasedArcs(rdi, frozenset(arc_ids)) for rdi, arc_ids in grouped.items()]
