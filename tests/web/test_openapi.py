"""The description is current, and the live gateway keeps to it."""

import json
import os

import hypothesis
import pytest
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from arcdock.local.certificates import Authority, Pair
from arcdock.rpc.bodies import FILE
from protos.openapi import document, manual
from tests.web.scenes import crate, running_without_syncs

EXAMPLES = int(os.environ.get("OPENAPI_EXAMPLES", 15))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
# A restore would empty and close the store under the other routes' tests.
ROUTES = [route for route in document.listed_routes() if not route.path.startswith("/v3/restores")]
each_route = pytest.mark.parametrize("route", ROUTES, ids=lambda route: route.name)


@schemathesis.serializer("application/x-ndjson")
def _as_it_is(context, value):
    return (value if isinstance(value, str) else json.dumps(value)).encode(errors="replace")


@pytest.fixture(scope="module")
def web_stack(tmp_path_factory, source):
    """One of its own: generated requests make RDIs, and may erase or revert anything."""
    with running_without_syncs(tmp_path_factory.mktemp("openapi"), source) as started:
        yield started


@pytest.fixture(scope="module")
def api(web_stack):
    with web_stack.client() as client:
        schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    schema.config.update(base_url=web_stack.url)
    return schema


def test_the_committed_description_is_current():
    is_current = document.FILE.read_text(encoding="utf-8") == document.text()
    assert is_current, "Run: make protos"


def test_the_manuals_tables_are_current():
    stale = [path.name for path, text in manual.pages().items() if path.read_text() != text]
    assert not stale, "Run: make protos"


def test_it_is_valid_openapi_with_the_words_of_the_protos(api):
    api.validate()
    state = api.raw_schema["components"]["schemas"]["Sync"]["properties"]["state"]
    assert state["enum"] == ["PENDING", "SYNCED", "FAILED", "UNVERIFIED"]
    assert state["description"].startswith("The state of the newest revision.")


def _stock(scene, route):
    """Values for the path that name something, with as many fields filled as can be."""
    scene.harvest([crate("a"), crate("b"), crate("c")])
    scene.end_syncs(["a"], url="https://git.example.org/a", adjustments=["A name was cut."])
    sent = [{"arc": crate("a"), "source": {"url": "https://example.org/a"}}, crate("")]
    harvest_id = scene.open(expected_datasets=3)
    scene.send(harvest_id, sent)
    if route.verb == "GET" or route.path.endswith(("/approve", "/dismiss", "/revert")):
        scene.post(f"/v3/harvests/{harvest_id}/complete")
    rdi = "pulled" if route.path.startswith("/v3/sources") else scene.rdi
    values = {"harvest_id": harvest_id, "arc_id": scene.arc_id("a"), "rdi": rdi, "name": "a.json"}
    return {name: values[name] for name in route.path_parameters}


@each_route
def test_replies_conform(api, scene, route, tmp_path):
    """One sound request must succeed; generated ones, sound or not, get a described reply."""
    operation = api[route.path][route.verb]
    known = _stock(scene, route) if route.path_parameters else {}
    upload = {"rdi": scene.rdi, "arc": crate("d"), "status": "FAILED", "arcs": []}
    if route.method.name == "DismissItem":
        scene.harvest([crate("")])
        upload["id"] = scene.items("rejected")[0]["id"]
    if route.method.name == "CorrectArc":
        upload = {"values": {"title": "Barley", "keywords": ["malt"]}, "reason": "On request"}
    if route.path == "/v3/revocations":
        files = Authority(tmp_path).issue_client(Pair.at(tmp_path, "client"), "client", ["edal"])
        upload["certificate"] = files.certificate.read_text()
    media_type = route.declared.takes or (route.body_parameters and "application/json")
    body = {"body": upload, "media_type": media_type} if media_type else {}
    if media_type == FILE:
        body["body"] = json.dumps(crate("d")).encode()
    required = set(route.declared.required) & set(route.query_parameters)
    query = {name: scene.rdi if name == "rdi" else "On request" for name in required}
    sound = operation.Case(path_parameters=known, query=query, **body)
    assert sound.call_and_validate(checks=CHECKS).status_code in (200, 204)
    if not (body or route.path_parameters or route.query_parameters):
        return

    modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

    @hypothesis.settings(
        max_examples=EXAMPLES,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(hypothesis.strategies.one_of(modes), hypothesis.strategies.booleans())
    def fuzz(case, names_something):
        if names_something:
            case.path_parameters = known
        case.call_and_validate(checks=CHECKS)

    fuzz()
