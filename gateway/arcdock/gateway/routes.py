"""The public routes, as the protos define them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from google.api import annotations_pb2
from google.protobuf.descriptor import FileDescriptor, MethodDescriptor, ServiceDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from arcdock.v1 import (
    access_pb2,
    attention_pb2,
    catalog_pb2,
    gitsync_pb2,
    history_pb2,
    http_pb2,
    web_pb2,
)

# Each gRPC service with HTTP routes, and the process that serves it.
PUBLIC_SERVICES: dict[ServiceDescriptor, str] = {
    http_pb2.DESCRIPTOR.services_by_name["IngestHttpService"]: "ingest",
    history_pb2.DESCRIPTOR.services_by_name["HistoryHttpService"]: "ingest",
    http_pb2.DESCRIPTOR.services_by_name["HarvestHttpService"]: "harvest",
    history_pb2.DESCRIPTOR.services_by_name["RevertHttpService"]: "harvest",
    http_pb2.DESCRIPTOR.services_by_name["HealthHttpService"]: "harvest",
    gitsync_pb2.DESCRIPTOR.services_by_name["GitsyncHttpService"]: "gitsync",
    catalog_pb2.DESCRIPTOR.services_by_name["CatalogHttpService"]: "harvest",
    attention_pb2.DESCRIPTOR.services_by_name["AttentionHttpService"]: "harvest",
    access_pb2.DESCRIPTOR.services_by_name["AccessHttpService"]: "ingest",
    web_pb2.DESCRIPTOR.services_by_name["WebHttpService"]: "ingest",
}


@dataclass(frozen=True)
class Route:
    verb: str
    path: str
    method: MethodDescriptor

    @property
    def path_parameters(self) -> list[str]:
        return re.findall(r"\{(\w+)\}", self.path)

    @property
    def query_parameters(self) -> list[str]:
        fields = self.method.input_type.fields if self.verb in ("GET", "DELETE") else []
        return [field.name for field in fields if field.name not in self.path_parameters]


def public_routes() -> Iterator[Route]:
    for service in PUBLIC_SERVICES:
        for method in service.methods:
            rule = method.GetOptions().Extensions[annotations_pb2.http]
            verb = rule.WhichOneof("pattern")
            yield Route(verb.upper(), getattr(rule, verb), method)


def descriptor_set() -> bytes:
    """What Envoy's transcoder needs: each file after those that it imports."""
    files: dict[str, FileDescriptor] = {}

    def visit(file: FileDescriptor) -> None:
        for dependency in file.dependencies:
            visit(dependency)
        files.setdefault(file.name, file)

    for service in PUBLIC_SERVICES:
        visit(service.file)
    descriptors = FileDescriptorSet()
    for file in files.values():
        file.CopyToProto(descriptors.file.add())
    return descriptors.SerializeToString()
