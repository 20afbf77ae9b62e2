"""Jobs, contents and crates for the tests."""

import json
from datetime import UTC, datetime, timedelta

from arcdock.convert.blobs import content_of
from arcdock.convert.result import ConvertedArc
from arcdock.gitsync.sync.model import SyncJob
from arcdock.kernel.ids import arc_id_of

START = datetime(2030, 1, 1, tzinfo=UTC)
WORKBOOK = "isa.investigation.xlsx"


def job(identifier="wheat", revision=1, *, rdi="edal", **fields):
    defaults = {
        "arc_hash": f"hash{revision}",
        "changed_at": START + timedelta(days=revision),
        "ticket": revision,
        "crate": b"{}",
    }
    return SyncJob(arc_id_of(identifier, rdi), rdi, identifier, revision, **defaults | fields)


def content(text="one", *, title="Wheat", description="Yields", more=None):
    files = {WORKBOOK: text.encode(), "studies/.gitkeep": b"", **(more or {})}
    return content_of(ConvertedArc(title, description, files, ("A name was cut.",)))


def crate(identifier, name="Wheat", **more):
    root = {
        "@id": "./",
        "@type": "Dataset",
        "additionalType": "Investigation",
        "identifier": identifier,
        "name": name,
        "description": "Yields",
        "datePublished": "2020-01-01",
    }
    return {"@context": "https://w3id.org/ro/crate/1.1/context", "@graph": [root | more]}


def encoded(document):
    return json.dumps(document).encode()
