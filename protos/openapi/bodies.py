"""Schemas of the bodies that hold crates, which the services split without parsing them."""

import json

import msgspec

from arcdock.crate.payload import ROOT_ID, RoCratePayload
from arcdock.crate.text import MAX_BYTES, MAX_DEPTH
from arcdock.harvest.harvests import lines
from arcdock.ingest.arcs import rpc as arcs_rpc
from arcdock.kernel.ids import RDI_NAME
from arcdock.rpc.bodies import Envelope
from arcdock.v1 import arc_pb2, harvest_pb2, identity_pb2, ingest_pb2
from protos.openapi.schemas import array, comment, record, reference

EXAMPLE_CRATE = {
    "@context": "https://w3id.org/ro/crate/1.2/context",
    "@graph": [{"@id": ROOT_ID, "@type": "Dataset", "identifier": "wheat-trial", "name": "Wheat"}],
}
CRATE = reference("RoCrate")
RDI = {"type": "string", "pattern": f"^{RDI_NAME.pattern}$", "examples": ["edal"]}


def crate():
    """A crate's rules are restated here, because the model's validators are code."""
    context, graph = (field.alias for field in RoCratePayload.model_fields.values())
    root = record({"@id": {"const": ROOT_ID}, "identifier": {}}, "@id", "identifier")
    fields = {
        context: {"not": {"type": "null"}},
        graph: array({"type": "object"}) | {"minItems": 1, "contains": root},
    }
    description = (
        f"An RO-Crate of up to {MAX_BYTES >> 20} MiB and {MAX_DEPTH} levels. The root's "
        "`identifier` is not empty; it is a string, an array's first element or an `@value`."
    )
    return record(fields, *fields) | {"description": description, "examples": [EXAMPLE_CRATE]}


def _struct(kind, schemas, *required):
    """Fails if the struct that splits the body has a field that `schemas` lacks."""
    names = [field.encode_name for field in msgspec.structs.fields(kind)]
    return record({name: schemas[name] for name in names}, *required)


def upload(schemas):
    return _struct(Envelope, {"rdi": RDI, "arc": CRATE}, "rdi", "arc")


def upload_into_harvest(schemas):
    return record({"arc": CRATE}, "arc")


def file(schemas):
    return {"type": "string", "format": "binary", "description": "The file, as saved."}


def arc_imports(schemas):
    fields = schemas.input(ingest_pb2.ImportedArc.DESCRIPTOR, without=["crate"])["properties"]
    arcs = array(_struct(arcs_rpc._Record, fields | {"arc": CRATE}))
    return _struct(arcs_rpc._Records, {"arcs": arcs}, "arcs")


def batch(schemas):
    fields = schemas.input(arc_pb2.Submission.DESCRIPTOR, without=["crate"])["properties"]
    text = {"type": "string", "description": "A crate's JSON text, which may have line ends."}
    fields |= {"arc": CRATE, "text": text, "failed": fields["failure"]}
    line = _struct(lines._Wrapped, fields)
    schemas.by_name["BatchLine"] = line | {"description": comment(arc_pb2.Submission.DESCRIPTOR)}
    return {
        "type": "string",
        "description": "On each line an RoCrate or a BatchLine. One bad line spoils no other.",
        "examples": [f'{json.dumps(EXAMPLE_CRATE)}\n{{"seen": "soil-carbon"}}\n'],
    }


def harvest_imports(schemas):
    return schemas.input(harvest_pb2.ImportHarvestsRequest.DESCRIPTOR)


def matches(schemas):
    return schemas.input(identity_pb2.FindArcsRequest.DESCRIPTOR)


# By the hand-written method that reads the body. Any other such body is a file.
BY_HANDLER = {
    "PostArc": upload,
    "PostCheck": upload,
    "PostHarvestArc": upload_into_harvest,
    "PostHarvestBatch": batch,
    "PostArcImports": arc_imports,
    "PostHarvestImports": harvest_imports,
    "PostMatches": matches,
}
