"""Hashes and compresses a converted crate's files, while it is still in the worker."""

import hashlib
import zlib

from arcdock.convert.result import ConvertedArc
from arcdock.gitsync.model import Blob, Content


def object_id(kind: bytes, data: bytes) -> str:
    digest = hashlib.sha1(b"%s %d\0" % (kind, len(data)), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


def content_of(arc: ConvertedArc) -> Content:
    blobs = {
        path: Blob(object_id(b"blob", data), len(data), zlib.compress(data, 1))
        for path, data in arc.files.items()
    }
    return Content(arc.title, arc.description, blobs, arc.adjustments)
