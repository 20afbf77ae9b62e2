"""What a website answers, and what is read from it."""

import gzip
import io
import zlib

from msgspec import Struct

_GZIP = b"\x1f\x8b"


class PageError(Exception):
    """A page or a sitemap cannot be had. The message is for the harvest's report."""


class GoneError(PageError):
    """The site says that it was removed on purpose."""


def too_large(limit: int) -> PageError:
    return PageError(f"It is larger than the limit of {limit / (1 << 20):g} MiB")


class Reply(Struct, frozen=True):
    # After redirects.
    url: str
    # As sent, perhaps gzipped. Empty for a kind of file that describes no dataset.
    body: bytes = b""
    content_type: str = ""
    link_header: str = ""
    etag: str | None = None
    last_modified: str | None = None
    not_modified: bool = False


def inflated(body: bytes, limit: int) -> bytes:
    """Stops just past the limit. A server may gzip a file that is gzipped already."""
    try:
        for _ in range(2):
            if body.startswith(_GZIP) and len(body) <= limit:
                body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1)
    except (OSError, EOFError, zlib.error):
        raise PageError("It is not valid gzip, or is cut off") from None
    if len(body) > limit:
        raise too_large(limit)
    return body


class Sitemap(Struct, frozen=True):
    is_index: bool
    urls: list[str]


class Crate(Struct, frozen=True):
    identifier: str
    utf8: bytes


class Signpost(Struct, frozen=True):
    """The page's description is at another URL."""

    url: str
    # It is announced as an RO-Crate, and not just as some JSON-LD.
    to_crate: bool


# None stands for a page that describes no dataset.
type Finding = Crate | Signpost | None


class Page(Struct, frozen=True):
    """A reply to read."""

    reply: Reply
    # The URL in the sitemap.
    listed_as: str
    # The identifier that this page had in the last pull.
    known_as: str | None = None
    follow_signposts: bool = True
