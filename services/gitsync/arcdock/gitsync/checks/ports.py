"""What a dry run needs."""

from collections.abc import Awaitable, Callable
from typing import Protocol

from arcdock.crate.diff import Diff
from arcdock.inputs.remarks import FileContents

# Takes an RDI, a file's name and its bytes.
type ReadFile = Callable[[str, str, bytes], Awaitable[FileContents]]


class TrialStore(Protocol):
    """Tells what the store would do with an upload, and writes nothing."""

    async def try_upload(self, rdi: str, crate: bytes) -> tuple[str, str]:
        """The ARC's id and the outcome that an upload would have, or the upload's refusal."""

    async def diff(self, arc_id: str, crate: bytes) -> Diff:
        """What that upload would change."""
