"""What the pool, the fork server and a worker say to each other."""

import struct

import msgspec

from arcdock.gitsync.model import Content

# Before a crate: its length and the CPU seconds that it may take.
REQUEST = struct.Struct("<Qd")
# Before a reply: its length. On a worker's second socket: its pid, and at last its exit code.
NUMBER = struct.Struct("<q")


class Reply(msgspec.Struct, frozen=True):
    content: Content | None = None
    error: str = ""
    # The worker has grown, and ends to give the memory back.
    retiring: bool = False
