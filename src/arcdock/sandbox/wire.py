"""What the pool, the fork server and a worker say to each other."""

import struct

import msgspec

# Before a task: its length, the CPU seconds that it may take, and any lower limit in MiB.
REQUEST = struct.Struct("<QdQ")
# Before a reply: its length. On a worker's second socket: its pid.
NUMBER = struct.Struct("<q")
# The last message on that socket: the exit code, and by how many bytes the worker had outgrown the
# fork server.
EXIT = struct.Struct("<qq")


class Reply(msgspec.Struct, frozen=True):
    """A worker's reply. It is MessagePack, as a pickle could run code in the service."""

    result: msgspec.Raw = msgspec.Raw(msgspec.msgpack.encode(None))
    error: str | None = None
    out_of_memory: bool = False
    # The worker has grown, and ends to give the memory back.
    retiring: bool = False
