"""Decompresses bodies, within the limit of size."""

import gzip
import io
import zlib
from collections.abc import Callable

from msgspec.structs import replace

from arcdock.crate.text import MAX_BYTES
from arcdock.sources.http.challenges import challenged, is_challenge_page
from arcdock.sources.records import Document, SourceError

_GZIP = b"\x1f\x8b"


def too_large(limit: int) -> SourceError:
    return SourceError(f"It is larger than the limit of {limit / (1 << 20):g} MiB")


def inflated(body: bytes, limit: int) -> bytes:
    """Decompresses a gzipped body, twice if a server gzipped a .gz file. Raises past `limit`."""
    try:
        for _ in range(2):
            if body.startswith(_GZIP) and len(body) <= limit:
                body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1)
    except (OSError, EOFError, zlib.error):
        raise SourceError("It is not valid gzip, or is cut off") from None
    if len(body) > limit:
        raise too_large(limit)
    return body


def call_inflated[R](
    function: Callable[..., R], document: Document, /, *args: object, **kwargs: object
) -> R:
    """Calls `function` with the document decompressed, unless it is a challenge page."""
    body = inflated(document.body, MAX_BYTES)
    if is_challenge_page(body):
        raise challenged()
    return function(replace(document, body=body), *args, **kwargs)
