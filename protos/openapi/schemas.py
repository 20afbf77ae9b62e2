"""JSON Schemas of the messages, as `arcdock.rpc.messages.as_json` prints them."""

import re
import subprocess
import sys
import sysconfig
import tempfile
from functools import cache
from pathlib import Path

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet

ROOT = Path(__file__).resolve().parents[2]
_SCALARS = {
    FieldDescriptor.TYPE_STRING: {"type": "string"},
    FieldDescriptor.TYPE_BOOL: {"type": "boolean"},
    FieldDescriptor.TYPE_INT32: {"type": "integer", "format": "int32"},
    FieldDescriptor.TYPE_INT64: {"type": "integer", "format": "int64"},
    FieldDescriptor.TYPE_DOUBLE: {"type": "number"},
}
# protoc locates a comment by field numbers of descriptor.proto: a file has its messages in field
# 4 and its services in field 6, and each of those has its members in field 2.
_KINDS = (("message_type", 4, "field"), ("service", 6, "method"))
_MEMBERS = 2


@cache
def _comments():
    """The protos' comments by full name. The generated modules keep none, so this asks protoc."""
    protos = ROOT / "protos"
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "descriptors")
        command = [sys.executable, "-m", "grpc_tools.protoc", "--include_source_info"]
        command += [f"-I{protos}", f"-I{sysconfig.get_path('purelib')}", f"-o{output}"]
        subprocess.run([*command, *protos.rglob("*.proto")], check=True)
        files = FileDescriptorSet.FromString(output.read_bytes()).file
    comments = {}
    for file in files:
        at = {
            tuple(place.path): " ".join(place.leading_comments.split())
            for place in file.source_code_info.location
        }
        for kind, number, members in _KINDS:
            for index, definition in enumerate(getattr(file, kind)):
                name = f"{file.package}.{definition.name}"
                comments[name] = at[number, index]
                for position, member in enumerate(getattr(definition, members)):
                    comments[f"{name}.{member.name}"] = at[number, index, _MEMBERS, position]
    return comments


def comment(descriptor):
    return _comments()[descriptor.full_name]


def constraints(field):
    """The description of a field, and the values that it allows in so many words."""
    text = comment(field)
    found = {"description": text}
    if listed := re.search(r"One of: ([^.]+)\.", text):
        found["enum"] = listed[1].split(", ")
    if span := re.search(r"From (\d+) to (\d+); (\d+) if unset", text):
        found |= zip(("minimum", "maximum", "default"), map(int, span.groups()), strict=True)
    return found


def reference(name):
    return {"$ref": f"#/components/schemas/{name}"}


def nullable(schema):
    return {"anyOf": [schema, {"type": "null"}]}


def array(items):
    return {"type": "array", "items": items}


def record(properties, *required):
    return {"type": "object", "properties": properties, "required": list(required)}


class Schemas:
    """Collects the schemas that the description refers to."""

    def __init__(self):
        self.by_name = {}

    def message(self, descriptor):
        if descriptor.full_name == "google.protobuf.Timestamp":
            return {"type": "string", "format": "date-time"}
        if descriptor.file.package == "google.protobuf":
            return {}  # Any JSON value.
        if descriptor.name not in self.by_name:
            fields = {field.name: self.field(field) for field in descriptor.fields}
            schema = record(fields, *fields)
            self.by_name[descriptor.name] = {"description": comment(descriptor), **schema}
        return reference(descriptor.name)

    def field(self, field, *, may_be_null=True):
        limits = constraints(field)
        description = {"description": limits.pop("description")}
        entry = field.message_type
        if entry and entry.GetOptions().map_entry:
            values = self._single(entry.fields_by_name["value"])
            return {"type": "object", "additionalProperties": values, **description}
        schema = self._single(field) | limits
        if field.is_repeated:
            return array(schema) | description
        return (nullable(schema) if field.has_presence and may_be_null else schema) | description

    def _single(self, field):
        return self.message(field.message_type) if field.message_type else _SCALARS[field.type]

    def input(self, descriptor, *, without=()):
        """A message as `from_json` takes it: each field may be absent or null."""
        fields = {}
        for field in descriptor.fields:
            if field.name in without:
                continue
            inner = field.message_type
            is_ours = inner and inner.file.package == descriptor.file.package
            schema = self.input(inner) if is_ours else self._single(field)
            schema = nullable(array(schema) if field.is_repeated else schema)
            fields[field.name] = schema | {"description": comment(field)}
        return record(fields)

    def body(self, route):
        """The JSON object that fills the request of a route."""
        fields = route.method.input_type.fields_by_name
        required = route.declared.required
        properties = {}
        for name in route.body_parameters:
            schema = self.field(fields[name], may_be_null=False)
            description = {"description": schema.pop("description")}
            if schema.get("type") == "integer":
                schema.setdefault("minimum", 0)
            properties[name] = (schema if name in required else nullable(schema)) | description
        return record(properties, *required)
