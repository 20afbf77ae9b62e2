"""The entry point of the sandbox process that converts crates.

It must not import gRPC, whose threads do not survive a fork.
"""

from arcdock.convert.blobs import Content, content_of
from arcdock.convert.convert import convert
from arcdock.convert.rdi import comments_on
from arcdock.convert.result import Conversion, ConversionError
from arcdock.kernel.compression import unpack
from arcdock.sandbox.server import serve_forks

_FIRST_CRATE = b"""{"@context": "https://w3id.org/ro/crate/1.1/context", "@graph": [
    {"@id": "./", "@type": "Dataset", "additionalType": "Investigation", "identifier": "first",
     "name": "First", "description": "Loads what is loaded late.", "datePublished": "2000-01-01"}
]}"""


def _convert(task: Conversion) -> Content:
    crate, is_packed, rdi, corrections = task
    return content_of(
        convert(
            unpack(crate) if is_packed else crate, comments_on(rdi) if rdi else None, corrections
        )
    )


if __name__ == "__main__":
    # Loads lazy imports and caches before any fork, so that the workers share them.
    convert(_FIRST_CRATE)
    serve_forks(_convert, Conversion, error=ConversionError)
