"""What the store remembers of a repository from one sync to the next."""

import base64
import zlib

import msgspec

from arcdock.gitsync.sync.model import Head

# It is rewritten with the ARC's document, every night.
_MAX_LENGTH = 2000


def remember(project_id: str, head: Head | None = None) -> str:
    """A head is kept only if the next commit can be built from it alone."""
    if not project_id or head is None or head.has_other_files or head.curated or head.edited:
        return project_id
    packed = base64.b85encode(zlib.compress(msgspec.msgpack.encode(head))).decode()
    return f"{project_id} {packed}" if len(packed) <= _MAX_LENGTH else project_id


def recall(state: str) -> tuple[str, Head | None]:
    project_id, _, packed = state.partition(" ")
    try:
        head = msgspec.msgpack.decode(zlib.decompress(base64.b85decode(packed)), type=Head)
    except (ValueError, zlib.error):
        return project_id, None
    return project_id, head
