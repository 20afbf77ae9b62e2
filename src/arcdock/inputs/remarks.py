"""Notes for the user about the inputs, and a record of which input gave which identifier."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from msgspec import Struct

from arcdock.contracts.submission import Item
from arcdock.kernel.errors import Problem

RESEMBLES = "Gets a new ARC, although it resembles these stored ones"


class Note(Struct, frozen=True):
    heading: str
    place: str
    text: str


class FileContents(Struct, frozen=True):
    # Each crate, copies aside, with the problems for which an upload would refuse it.
    crates: list[tuple[Item, Sequence[Problem]]]
    notes: list[Note]
    omitted_notes: int


class Remarks(ABC):
    @abstractmethod
    def note(self, heading: str, item: Item, text: str, remedy: str | None = None) -> None:
        """A note with a remedy, even an empty one, gets its own line. Others may be summed up."""

    @abstractmethod
    def enter(self, identifier: str, item: Item, content_hash: str = "") -> None:
        """Notes which item gave an identifier. If several do, the first is kept."""

    @abstractmethod
    def first(self, identifier: str) -> tuple[Item, str] | None:
        """The first item that gave an identifier, and the hash of its content."""

    def note_data(self, file: Item, dataset: Item) -> None:
        self.note("Passed over, as data", file, f"part of {dataset.place}")

    def repeat(self, identifier: str, item: Item, first: Item, *, same: bool) -> list[Problem]:
        """What is wrong with a second crate of one identifier: nothing, if it is a copy."""
        if same:
            self.note("Copies, counted once", item, f"the same ARC as {first.place}")
            return []
        text = f'its identifier "{identifier}" is also that of {first.place}, which stays'
        return [Problem("duplicate", (), text)]
