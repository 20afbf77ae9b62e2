"""zstd, for crates at rest and for large ones between services."""

import zstandard

# gRPC holds several copies of a message, so a crate of this size travels packed.
PACK_FROM = 4 << 20


def pack(data: bytes) -> bytes:
    """May run in any thread."""
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(data)


def unpack(data: bytes) -> bytes:
    return zstandard.decompress(data)
