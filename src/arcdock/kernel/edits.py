"""A change to one stored document, as a pure function that a store may run again."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

# The name of a document's attachment, unless the document gives it another.
ATTACHMENT = "content"


@dataclass(slots=True)
class Edit[D, R]:
    result: R
    # None writes nothing.
    document: D | None = None
    # The document's main attachment. None keeps the one that is there.
    attachment: bytes | None = None


# Decides on a change, given the stored document. After a race or a lost reply it is run again, on a
# document that may already show its own effect.
type Decide[D, R] = Callable[[D | None], Edit[D, R]]


class DocumentStore[D](Protocol):
    def change[R](self, id: str, decide: Decide[D, R], size: int = 0) -> Awaitable[R]:
        """Stores a document and its attachment together or not at all, in the order of the calls.

        After UnavailableError the change may or may not be stored.
        """

    async def is_replicated(self) -> bool:
        """Whether racing changes can be stored side by side, and be merged later."""

    async def get(self, id: str) -> D | None:
        """Shows every change that was acknowledged before the call."""

    def guess(self, id: str) -> D | None:
        """A version that this replica has heard of, if any. It costs no read, and may be stale."""

    async def with_attachments(
        self, ids: Sequence[str], *, packed: bool = False
    ) -> Iterable[tuple[D, bytes]]:
        """Each document that exists, with the attachment of that very revision.

        With `packed`, that is left compressed with zstd, as it is stored.
        """

    async def with_named_attachments(
        self, ids: Sequence[str]
    ) -> Iterable[tuple[D, Callable[[str], bytes]]]:
        """As `with_attachments`, but with a function that gives any attachment by its name."""


def unless_stored[D](new: D, attachment: bytes | None = None) -> Decide[D, D]:
    """A change that stores `new` only if there is no document. Its result is the stored one."""
    return lambda held: Edit(held) if held else Edit(new, new, attachment)
