"""Files and commits, as they are handed to a branch."""

import hashlib
import zlib
from collections.abc import Iterable

from msgspec import Struct

BRANCH = "refs/heads/main"


class Blob(Struct, frozen=True):
    """A file as git keeps it."""

    id: str
    size: int
    deflated: bytes


class NewCommit(Struct, frozen=True):
    """Sets some files of its parent, and keeps every other."""

    parent: str | None
    blobs: dict[str, Blob]
    message: str
    # In seconds since 1970.
    author_time: int
    # The parent's files that are removed unless `blobs` has them, each with its blob's id.
    replaced: dict[str, str] = {}
    # arcdock has not committed to this repository before.
    is_first: bool = False


def blob_of(data: bytes) -> Blob:
    return blob_of_pieces([data], len(data))


def blob_of_pieces(pieces: Iterable[bytes], size: int) -> Blob:
    """Holds only the deflated file in memory."""
    digest = hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)
    deflater, deflated = zlib.compressobj(1), []
    for piece in pieces:
        digest.update(piece)
        deflated.append(deflater.compress(piece))
    return Blob(digest.hexdigest(), size, b"".join([*deflated, deflater.flush()]))
