"""The OpenAPI description, from the routes, messages and models that the services use."""

import json
import tomllib

from arcdock.gateway.routes import public_routes
from arcdock.kernel.ids import ARC_ID
from arcdock.rpc.bodies import JSON
from arcdock.rpc.statuses import STATUSES
from arcdock.v1 import arc_pb2, harvest_pb2, http_pb2, ingest_pb2
from protos.openapi import bodies
from protos.openapi.operations import OPERATIONS
from protos.openapi.schemas import ROOT, Schemas, array, comment, record, reference

FILE = ROOT / "src/arcdock/web/openapi.json"

_MEANINGS = {
    400: "The RDI is not among those configured.",
    401: "No client certificate was presented.",
    403: "The caller may not do this, or the request comes from another web origin.",
    404: "There is no such thing, or it belongs to an RDI that is not the caller's.",
    409: "It contradicts what is stored: a duplicate, a harvest that has ended, or a used key.",
    410: "The cursor or page token no longer holds. Start again without it.",
    413: "The body is too large.",
    415: "The Content-Type or Content-Encoding is not supported.",
    422: "Malformed JSON, an invalid crate or an invalid parameter.",
    500: "An unexpected error.",
    503: "Overload, or something needed is down. The request may have taken effect.",
}
_STRING = {"type": "string"}
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}
# A streamed request only says of these that they come from the path.
_PATH_FIELDS = {
    "arc_id": ingest_pb2.GetArcRequest.DESCRIPTOR.fields_by_name["arc_id"],
    "harvest_id": harvest_pb2.GetHarvestRequest.DESCRIPTOR.fields_by_name["harvest_id"],
}
_PATTERNS = {"rdi": bodies.RDI, "arc_id": {"pattern": f"^{ARC_ID.pattern}$"}}


def text():
    return json.dumps(document(), indent=1, ensure_ascii=False) + "\n"


def document():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    schemas, paths = Schemas(), {}
    for route in public_routes():
        if route.method.name not in OPERATIONS:
            raise LookupError(f"Add {route.method.name} to protos/openapi/operations.py")
        if entry := OPERATIONS[route.method.name]:
            paths.setdefault(route.path, {})[route.verb.lower()] = _operation(route, entry, schemas)
    schemas.by_name["RoCrate"] = bodies.crate()
    errors = {f"Error{status}": _error(status, schemas) for _, status in STATUSES.values()}
    certificate = {
        "type": "mutualTLS",
        "description": "Its CN is the client id, and an extension lists the client's RDIs.",
    }
    return {
        "openapi": "3.1.0",
        "info": {
            "title": project["name"],
            "version": project["version"],
            "description": f"{project['description']}. A body may be gzip-encoded, and UTF-8 or "
            "UTF-16. Unknown request fields are ignored; replies print zero values and nulls.",
        },
        "security": [{"clientCertificate": []}],
        "paths": paths,
        "components": {
            "schemas": dict(sorted(schemas.by_name.items())),
            "responses": errors,
            "securitySchemes": {"clientCertificate": certificate},
        },
    }


def _operation(route, entry, schemas):
    operation = {
        "operationId": route.method.name,
        "summary": comment(route.method),
        "tags": [route.method.containing_service.name.removesuffix("HttpService")],
        "parameters": list(_parameters(route, entry, schemas)),
    }
    if entry.body:
        content = {entry.media_type: {"schema": entry.body(schemas)}}
        operation["requestBody"] = {"required": not entry.body_is_optional, "content": content}
    responses = _success(entry, schemas)
    if entry.reply is http_pb2.Health:
        down = responses["200"] | {"description": "A part is down.", "headers": _RETRY_AFTER}
        return operation | {"security": [], "responses": responses | {"503": down}}
    for status in sorted(_refusals(route, entry)):
        responses[str(status)] = {"$ref": f"#/components/responses/Error{status}"}
    return operation | {"responses": responses}


def _parameters(route, entry, schemas):
    fields = dict(route.method.input_type.fields_by_name) | _PATH_FIELDS | entry.headers
    places = {"path": route.path_parameters, "query": route.query_parameters}
    for place, names in (places | {"header": entry.headers}).items():
        for name in names:
            schema = schemas.field(fields[name], may_be_null=False) | _PATTERNS.get(name, {})
            described = {"name": name, "in": place, "description": schema.pop("description")}
            required = place == "path" or name in entry.required_in_query
            yield described | {"required": required, "schema": schema}
    if entry.is_conditional:
        held = "The ETag of a copy that the caller holds."
        yield {"name": "If-None-Match", "in": "header", "description": held, "schema": _STRING}


def _success(entry, schemas):
    match entry.reply:
        case None:
            return {"204": {"description": "Done."}}
        case dict(by_media_type):
            pass
        case [message]:
            by_media_type = {JSON: array(schemas.message(message.DESCRIPTOR))}
        case message:
            by_media_type = {JSON: schemas.message(message.DESCRIPTOR)}
    content = {media_type: {"schema": schema} for media_type, schema in by_media_type.items()}
    success = {"description": "Done.", "content": content}
    if not entry.is_conditional:
        return {"200": success}
    success["headers"] = {"ETag": {"required": True, "schema": _STRING}}
    return {"200": success, "304": {"description": "The caller's copy is current."}}


def _refusals(route, entry):
    parameters = route.path_parameters + route.query_parameters
    statuses = {401, 403, 500, 503, *entry.also}
    statuses |= {422} if parameters else set()
    statuses |= {400} if "rdi" in parameters else set()
    statuses |= {404} if route.path_parameters else set()
    return statuses | ({413, 415, 422} if entry.body else set())


def _error(status, schemas):
    detail = _STRING
    if status == 422:
        # Over HTTP the path starts at "body" or "query", and its indexes are numbers.
        fields = {field.name: schemas.field(field) for field in arc_pb2.Problem.DESCRIPTOR.fields}
        fields["loc"]["items"] = {"type": ["string", "integer"]}
        schemas.by_name["LocatedProblem"] = record(fields, *fields)
        detail = array(reference("LocatedProblem"))
    content = {JSON: {"schema": record({"detail": detail}, "detail")}}
    headers = {"headers": _RETRY_AFTER} if status == 503 else {}
    return {"description": _MEANINGS[status], "content": content, **headers}
