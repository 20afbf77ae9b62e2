"""zstd, for crates at rest and for large ones between services."""

import zstandard


def pack(data: bytes) -> bytes:
    """May run in any thread."""
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(data)


def unpack(data: bytes) -> bytes:
    return zstandard.decompress(data)
