"""The operations as the protos declare them: who serves each, who may call it, and its routes."""

import importlib
import pkgutil
import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor

import arcdock.v1
from arcdock.v1 import operation_pb2 as pb


@dataclass(frozen=True)
class Route:
    method: MethodDescriptor
    declared: pb.Route
    # The name of its twin: the gRPC method to which the gateway transcodes it.
    name: str

    @property
    def verb(self) -> str:
        return str(self.declared.WhichOneof("verb")).upper()

    @property
    def path(self) -> str:
        return str(getattr(self.declared, self.verb.lower()))

    @property
    def twin_service(self) -> str:
        return self.method.containing_service.full_name.removesuffix("Service") + "HttpService"

    @property
    def has_body(self) -> bool:
        return self.verb not in ("GET", "DELETE")

    @property
    def streams_reply(self) -> bool:
        return bool(self.method.server_streaming and not self.declared.handler)

    @property
    def path_parameters(self) -> list[str]:
        return re.findall(r"\{(\w+)\}", self.path)

    @property
    def header_parameters(self) -> dict[str, str]:
        """The header's name for each field that comes from one."""
        return {name: name.replace("_", "-") for name in self.declared.from_headers}

    @property
    def query_parameters(self) -> list[str]:
        return [] if self.has_body else self._other_fields

    @property
    def body_parameters(self) -> list[str]:
        return self._other_fields if self.has_body else []

    @property
    def _other_fields(self) -> list[str]:
        declared = self.declared
        if declared.handler or declared.form_field or declared.body_field:
            return []
        taken = {*self.path_parameters, *declared.from_headers}
        return [field.name for field in self.method.input_type.fields if field.name not in taken]


@cache
def services() -> list[ServiceDescriptor]:
    names = (module.name for module in pkgutil.iter_modules(arcdock.v1.__path__))
    modules = (importlib.import_module(f"arcdock.v1.{n}") for n in names if n.endswith("_pb2"))
    return [found for module in modules for found in module.DESCRIPTOR.services_by_name.values()]


def public_routes() -> list[Route]:
    methods = (method for service in services() for method in service.methods)
    return [route for method in methods for route in routes_of(method)]


def routes_of(method: MethodDescriptor) -> list[Route]:
    return [
        Route(method, declared, declared.handler or f"{method.name}{position or ''}")
        for position, declared in enumerate(_options(method)[pb.route])
    ]


def access_of(method: MethodDescriptor) -> pb.Access.ValueType:
    return pb.Access.ValueType(_options(method)[pb.access])


def process_of(service: ServiceDescriptor) -> str:
    if not (process := _options(service)[pb.served_by]):
        raise LookupError(f"{service.name} lacks the option served_by.")
    return str(process)


def _options(descriptor: MethodDescriptor | ServiceDescriptor) -> Any:
    return descriptor.GetOptions().Extensions
