"""The manual's tables of routes and of gRPC methods, between the marks on their pages."""

import re

from arcdock.rpc.operations import access_of, process_of, services
from arcdock.v1 import operation_pb2
from protos.openapi.document import listed_routes, summary
from protos.openapi.schemas import ROOT

_TABLE = re.compile(r"(<!-- Written by make protos\. -->\n\n)(\|.*\n)+")
_WHO = {
    operation_pb2.ACCESS_UNSPECIFIED: "Nobody",
    operation_pb2.ACCESS_ANYONE: "Anyone",
    operation_pb2.ACCESS_CLIENT: "Reader",
    operation_pb2.ACCESS_READER: "Reader",
    operation_pb2.ACCESS_WRITER: "Writer",
    operation_pb2.ACCESS_OPERATOR: "Operator",
}
# The bodies that hand-written methods read, where their media type says too little.
_BODIES = {"PostArc": "`{rdi, arc}`", "PostCheck": "`{rdi, arc}`", "PostHarvestArc": "`{arc}`"}


def pages():
    """The text that each page should have, by its path."""
    return dict([_with_table("http-api.md", _routes()), _with_table("grpc-api.md", _methods())])


def _with_table(name, rows):
    head, *body = (f"| {' | '.join(row)} |\n" for row in rows)
    table = "".join([head, "|---" * head.count(" |") + "|\n", *body])
    path = ROOT / "docs" / name
    text, found = _TABLE.subn(lambda match: match[1] + table, path.read_text(encoding="utf-8"))
    if found != 1:
        raise LookupError(f"{path} must have one marked table.")
    return path, text


def _routes():
    yield "Route", "Takes", "Who", "Does"
    for route in listed_routes():
        who = _WHO[access_of(route.method)]
        yield f"`{route.verb} {route.path}`", _takes(route), who, summary(route)


def _takes(route):
    declared = route.declared
    if route.body_parameters:
        names = (name + "?" * (name not in declared.required) for name in route.body_parameters)
        return f"`{{{', '.join(names)}}}`"
    if declared.takes:
        return _BODIES.get(declared.handler, f"`{declared.takes}`")
    return _listed(route.query_parameters)


def _methods():
    yield "Service", "On", "Methods"
    for service in sorted(services(), key=lambda service: (process_of(service), service.name)):
        if "Internal" not in service.name:
            yield f"`{service.name}`", process_of(service), _listed(service.methods_by_name)


def _listed(names):
    return ", ".join(f"`{name}`" for name in names)
