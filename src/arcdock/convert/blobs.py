"""Hashes and compresses a converted crate's files, while it is still in the worker."""

from msgspec import Struct

from arcdock.convert.result import ConvertedArc
from arcdock.git.model import Blob, blob_of


class Content(Struct, frozen=True):
    """A converted crate, ready to be committed."""

    title: str
    description: str
    blobs: dict[str, Blob]
    adjustments: tuple[str, ...] = ()

    @property
    def files(self) -> dict[str, str]:
        return {path: blob.id for path, blob in self.blobs.items()}


def content_of(arc: ConvertedArc) -> Content:
    blobs = {path: blob_of(data) for path, data in arc.files.items()}
    return Content(arc.title, arc.description, blobs, arc.adjustments)
