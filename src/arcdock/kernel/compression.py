"""zstd, for crates at rest and for large ones between services."""

import zstandard

# gRPC holds several copies of a message, so a crate of this size travels packed.
PACK_FROM = 4 << 20

CompressionError = zstandard.ZstdError


def pack(data: bytes) -> bytes:
    """May run in any thread."""
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(data)


def unpack(data: bytes) -> bytes:
    return zstandard.decompress(data)


def delta_from(base: bytes, data: bytes) -> bytes:
    """The data as a difference from the base, which `patched` turns back into the data."""
    # The window and the hash table must cover the whole base, which the level's defaults would not.
    size = (len(base) + len(data)).bit_length()
    logs = {"window_log": max(size, 10), "hash_log": min(max(size - 3, 10), 23)}
    tuning = zstandard.ZstdCompressionParameters.from_level(3, write_checksum=True, **logs)
    compressor = zstandard.ZstdCompressor(dict_data=_as_prefix(base), compression_params=tuning)
    return compressor.compress(data)


def patched(base: bytes, delta: bytes) -> bytes:
    return zstandard.ZstdDecompressor(_as_prefix(base)).decompress(delta)


def _as_prefix(base: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(base, zstandard.DICT_TYPE_RAWCONTENT)
