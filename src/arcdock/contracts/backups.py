"""The pages of a backup, as the server gives and takes them and a backup's file holds them."""

import re

import msgspec
from msgspec import Raw, Struct

from arcdock.kernel.compression import CompressionError, pack, unpack
from arcdock.kernel.errors import InvalidError

# A database's name after the prefix and an underscore. A name with a further underscore may belong
# to another installation, whose prefix begins with this one's.
DATABASE_NAME = re.compile("[a-z][a-z0-9-]*")
MEDIA_TYPE = "application/zstd"


class Version(Struct, frozen=True):
    format: int
    data: Raw
    attachments: dict[str, bytes]


class Document(Struct, frozen=True):
    id: str
    # Several where a cluster's nodes disagreed. They are merged when the document is next read.
    versions: list[Version]


class Page(Struct, frozen=True):
    # The stored format of the server that gave it.
    format: int
    database: str
    documents: list[Document]
    # Empty on the last page.
    next_page_token: str
    # About how many documents the whole backup has. Only the first page says so.
    total: int = 0

    def packed(self) -> bytes:
        return pack(msgspec.json.encode(self))


def page_in(packed: bytes) -> Page:
    try:
        page = msgspec.json.decode(unpack(packed), type=Page)
    except (CompressionError, msgspec.DecodeError, UnicodeError):
        raise InvalidError.at(type="page_invalid", msg="This is no page of a backup") from None
    if not DATABASE_NAME.fullmatch(page.database):
        raise InvalidError.at(type="page_invalid", msg="The page names no database of arcdock's")
    return page
