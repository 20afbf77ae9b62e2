"""The fork server's entry point. It must not import gRPC, whose threads do not survive a fork."""

from arcdock.convert.blobs import content_of
from arcdock.convert.convert import convert
from arcdock.convert.result import ConversionError
from arcdock.sandbox.server import serve_forks

_FIRST_CRATE = b"""{"@context": "https://w3id.org/ro/crate/1.1/context", "@graph": [
    {"@id": "./", "@type": "Dataset", "additionalType": "Investigation", "identifier": "first",
     "name": "First", "description": "Loads what is loaded late.", "datePublished": "2000-01-01"}
]}"""

if __name__ == "__main__":
    convert(_FIRST_CRATE)  # Before any fork, so that the workers share it.
    serve_forks(lambda crate: content_of(convert(crate)), bytes, error=ConversionError)
