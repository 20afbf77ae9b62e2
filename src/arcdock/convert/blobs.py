"""Hashes and compresses a converted crate's files, while it is still in the worker."""

import hashlib
import zlib

from msgspec import Struct

from arcdock.convert.result import ConvertedArc


class Blob(Struct, frozen=True):
    """A file as git keeps it."""

    id: str
    size: int
    deflated: bytes


class Content(Struct, frozen=True):
    """A converted crate, ready to be committed."""

    title: str
    description: str
    blobs: dict[str, Blob]
    adjustments: tuple[str, ...] = ()

    @property
    def files(self) -> dict[str, str]:
        return {path: blob.id for path, blob in self.blobs.items()}


def object_id(kind: bytes, data: bytes) -> str:
    digest = hashlib.sha1(b"%s %d\0" % (kind, len(data)), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


def blob_of(data: bytes) -> Blob:
    return Blob(object_id(b"blob", data), len(data), zlib.compress(data, 1))


def content_of(arc: ConvertedArc) -> Content:
    blobs = {path: blob_of(data) for path, data in arc.files.items()}
    return Content(arc.title, arc.description, blobs, arc.adjustments)
