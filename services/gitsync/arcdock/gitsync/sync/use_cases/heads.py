"""Packs a repository's head for the store, so that the next sync can push without a fetch."""

import base64
import zlib

import msgspec

from arcdock.gitsync.sync.model import Head

# Short, because a packed head is part of the ARC's document, which is written every night.
_MAX_LENGTH = 2000


def packed(head: Head | None) -> str:
    """Empty unless the next commit can be built from the head alone."""
    if head is None or head.has_other_files or head.curated or head.edited:
        return ""
    text = base64.b85encode(zlib.compress(msgspec.msgpack.encode(head))).decode()
    return text if len(text) <= _MAX_LENGTH else ""


def unpacked(text: str) -> Head | None:
    try:
        return msgspec.msgpack.decode(zlib.decompress(base64.b85decode(text)), type=Head)
    except (ValueError, zlib.error):
        return None
