"""What Envoy needs to know of the public routes, made from their declarations in the protos."""

import re

from google.api import annotations_pb2
from google.api.httpbody_pb2 import HttpBody
from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from arcdock.rpc.operations import Route, access_of, process_of, public_routes
from arcdock.v1.operation_pb2 import ACCESS_ANYONE, BodyPiece

_BODY = f".{HttpBody.DESCRIPTOR.full_name}"


def twin_services() -> dict[str, str]:
    """The full name of each gRPC service that Envoy transcodes to, and the process behind it."""
    return {
        route.twin_service: process_of(route.method.containing_service) for route in public_routes()
    }


def lua_routes() -> str:
    """The table ROUTES of filter.lua."""
    entries = []
    for route in public_routes():
        pattern = re.sub(r"\{\w+\}", "[^/]+", re.sub(r"[.-]", r"%\g<0>", route.path))
        query = ", ".join(f'["{name}"] = true' for name in route.query_parameters)
        form = str(bool(route.declared.form_field)).lower()
        health = str(503 in route.declared.statuses).lower()
        is_open = str(access_of(route.method) == ACCESS_ANYONE).lower()
        entries.append(
            f'  {{ verb = "{route.verb}", pattern = "^{pattern}$", query = {{ {query} }},'
            f" form = {form}, health = {health}, open = {is_open} }},\n"
        )
    return f"local ROUTES = {{\n{''.join(entries)}}}\n"


def descriptor_set() -> bytes:
    """The protos for Envoy's transcoder, each after those that it imports, and last the twins."""
    files: dict[str, FileDescriptor] = {}

    def visit(file: FileDescriptor) -> None:
        for dependency in file.dependencies:
            visit(dependency)
        files.setdefault(file.name, file)

    visit(annotations_pb2.DESCRIPTOR)
    twins = FileDescriptorProto(name="twins.proto", package="arcdock.v1", syntax="proto3")
    for route in public_routes():
        visit(route.method.containing_service.file)
        _add_twin(twins, route)
    twins.dependency.extend(files)
    descriptors = FileDescriptorSet()
    for file in files.values():
        file.CopyToProto(descriptors.file.add())
    descriptors.file.append(twins)
    return descriptors.SerializeToString()


def _add_twin(file: FileDescriptorProto, route: Route) -> None:
    """Adds the route's twin: the gRPC method to which Envoy transcodes it.

    Envoy fills the typed request from the path and the query. Bodies pass as bytes, because a crate
    must stay exact, and Envoy would neither print nulls nor name each fault in a body.
    """
    name = route.twin_service.rpartition(".")[2]
    service = next((one for one in file.service if one.name == name), None)
    twin = (service or file.service.add(name=name)).method.add(
        name=route.name,
        input_type=f".{route.method.input_type.full_name}",
        output_type=_BODY,
        client_streaming=route.has_body,
        server_streaming=route.streams_reply,
    )
    rule, path = twin.options.Extensions[annotations_pb2.http], route.path
    if route.has_body:
        # The service reads this as a BodyPiece: on the wire, a message is the same as its bytes.
        piece = file.message_type.add(name=f"{name}{route.name}Piece")
        for field, kind in zip(BodyPiece.DESCRIPTOR.fields, (twin.input_type, _BODY), strict=True):
            piece.field.add(name=field.name, number=field.number, type_name=kind)
        twin.input_type = f".{file.package}.{piece.name}"
        rule.body, path = "body", path.replace("{", "{request.")
    setattr(rule, route.verb.lower(), path)
