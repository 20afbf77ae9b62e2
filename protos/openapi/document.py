"""The OpenAPI description, from the routes, messages and models that the services use."""

import json
import tomllib

from arcdock.kernel.ids import ARC_ID
from arcdock.rpc.bodies import FORM, JSON
from arcdock.rpc.operations import access_of, public_routes
from arcdock.rpc.statuses import STATUSES
from arcdock.v1 import arc_pb2, operation_pb2
from protos.openapi import bodies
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
_PATTERNS = {"rdi": bodies.RDI, "arc_id": {"pattern": f"^{ARC_ID.pattern}$"}}


def text():
    return json.dumps(document(), indent=1, ensure_ascii=False) + "\n"


def listed_routes():
    return sorted((r for r in public_routes() if not r.declared.unlisted), key=lambda r: r.path)


def summary(route):
    return route.declared.summary or comment(route.method)


def document():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    schemas, paths = Schemas(), {}
    for route in listed_routes():
        paths.setdefault(route.path, {})[route.verb.lower()] = _operation(route, schemas)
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
            "UTF-16. Unknown request fields are ignored; replies print zero values and nulls. "
            "Each GET also answers HEAD.",
        },
        "security": [{"clientCertificate": []}],
        "paths": paths,
        "components": {
            "schemas": dict(sorted(schemas.by_name.items())),
            "responses": errors,
            "securitySchemes": {"clientCertificate": certificate},
        },
    }


def _operation(route, schemas):
    access = access_of(route.method)
    for_operators = " Operators only." if access == operation_pb2.ACCESS_OPERATOR else ""
    operation = {
        "operationId": route.name,
        "summary": summary(route) + for_operators,
        "tags": [route.method.containing_service.name.removesuffix("Service")],
        "parameters": list(_parameters(route, schemas)),
    }
    if body := _body(route, schemas):
        operation["requestBody"] = body
    responses, refusals = _successes(route, schemas), _refusals(route, bool(body))
    if access == operation_pb2.ACCESS_ANYONE:
        operation["security"] = []
        refusals -= {401, 403}
    for status in sorted(refusals):
        responses[str(status)] = {"$ref": f"#/components/responses/Error{status}"}
    if 503 in route.declared.statuses:  # A probe, which says in its own reply what is down.
        down = {"description": "A part is down.", "headers": _RETRY_AFTER}
        responses = {"200": responses["200"], "503": responses["200"] | down}
    return operation | {"responses": responses}


def _parameters(route, schemas):
    fields, headers = route.method.input_type.fields_by_name, route.header_parameters
    places = {"path": route.path_parameters, "query": route.query_parameters, "header": headers}
    for place, names in places.items():
        for name in names:
            schema = schemas.field(fields[name], may_be_null=False) | _PATTERNS.get(name, {})
            yield {
                "name": headers[name].title() if place == "header" else name,
                "in": place,
                "description": schema.pop("description"),
                "required": place == "path" or name in route.declared.required,
                "schema": schema,
            }
    if 304 in route.declared.statuses and "if_none_match" not in headers:
        held = "The ETag of a copy that the caller holds."
        yield {"name": "If-None-Match", "in": "header", "description": held, "schema": _STRING}


def _body(route, schemas):
    declared = route.declared
    if route.body_parameters:
        media_type, schema = JSON, schemas.body(route)
    elif declared.takes:
        describe = bodies.BY_HANDLER.get(declared.handler, bodies.file)
        media_type, schema = declared.takes, describe(schemas)
    elif declared.form_field and route.has_body:
        media_type, schema = FORM, {"type": "object"}
    else:
        return None
    required = bool(declared.required or not route.body_parameters)
    return {"required": required, "content": {media_type: {"schema": schema}}}


def _successes(route, schemas):
    statuses, media_type = route.declared.statuses, route.declared.gives or JSON
    if 204 in statuses:
        return {"204": {"description": "Done."}}
    content = {media_type: {"schema": _reply(route, media_type, schemas)}}
    success = {"description": "Done.", "content": content}
    if 304 not in statuses:
        return {"200": success}
    success["headers"] = {"ETag": {"required": True, "schema": _STRING}}
    return {"200": success, "304": {"description": "The caller's copy is current."}}


def _reply(route, media_type, schemas):
    message = route.method.output_type
    field = message.fields_by_name.get(route.declared.reply_field)
    if field and field.is_repeated:
        return array(schemas.message(field.message_type))
    if field and field.name == "crate":
        return bodies.CRATE
    if field or message.full_name == "google.api.HttpBody":
        return {"type": "object"} if media_type.endswith("json") else _STRING
    return schemas.message(message)


def _refusals(route, has_body):
    parameters = route.path_parameters + route.query_parameters + route.body_parameters
    statuses = {
        401,
        403,
        500,
        503,
        *(status for status in route.declared.statuses if status >= 400),
    }
    statuses |= {422} if parameters else set()
    statuses |= {400} if "rdi" in parameters else set()
    statuses |= {404} if route.path_parameters else set()
    return statuses | ({413, 415, 422} if has_body else set())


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
