"""Every route and every method, as the owner, a colleague, another RDI, nobody, a reader and
one whose certificate is revoked."""

import uuid
from types import SimpleNamespace
from urllib.parse import quote

import grpc
import httpx
import pytest
from google.api.httpbody_pb2 import HttpBody
from google.protobuf.message_factory import GetMessageClass

from arcdock.local.certificates import Authority, Pair
from arcdock.rpc.operations import process_of, public_routes, services
from arcdock.v1 import ingest_pb2
from tests.crate.samples import crate, crate_bytes
from tests.e2e.api import NDJSON, ok, open_harvest, submit, upload
from tests.support.waiting import wait_until

ROLES = ("owner", "colleague", "stranger", "nobody")
# The statuses that those roles get, in that order.
ANYONE = (200, 200, 200, 200)
CERTIFIED = (200, 200, 200, 401)
RDI_ONLY = (200, 200, 403, 401)
RDI_SEES = (200, 200, 404, 401)
OWNER_ONLY = (200, 403, 403, 401)
OPERATOR_ONLY = (403, 403, 403, 401)
# The RDI's writers are let in, and learn that this stack has no source.
NO_SOURCE = (404, 404, 403, 401)
# This stack has no public RDI, and no certificate changes that.
NOT_PUBLIC = (404, 404, 404, 404)

ROUTES = {
    "POST /v3/arcs": RDI_ONLY,
    "GET /v3/arcs": RDI_ONLY,
    "GET /v3/completeness": RDI_ONLY,
    "GET /v3/rejections": RDI_ONLY,
    "POST /v3/matches": RDI_ONLY,
    "GET /v3/arcs/{arc_id}": RDI_SEES,
    "GET /v3/arcs/{arc_id}/crate": RDI_SEES,
    "POST /v3/arcs/{arc_id}/sync": RDI_SEES,
    "PUT /v3/arcs/{arc_id}/corrections": RDI_SEES,
    "GET /v3/corrections": RDI_ONLY,
    "POST /v3/syncs": RDI_ONLY,
    "POST /v3/checks": RDI_ONLY,
    "POST /v3/checks/{rdi}/{name}": RDI_ONLY,
    "POST /v3/audits": RDI_ONLY,
    "POST /v3/harvests": RDI_ONLY,
    "GET /v3/harvests": RDI_ONLY,
    "GET /v3/harvests/{harvest_id}": RDI_SEES,
    "GET /v3/harvests/{harvest_id}/arcs": RDI_SEES,
    "GET /v3/harvests/{harvest_id}/sync": RDI_SEES,
    "POST /v3/harvests/{harvest_id}/arcs": OWNER_ONLY,
    "POST /v3/harvests/{harvest_id}/batch": OWNER_ONLY,
    "POST /v3/harvests/{harvest_id}/complete": OWNER_ONLY,
    "PATCH /v3/harvests/{harvest_id}": OWNER_ONLY,
    "DELETE /v3/harvests/{harvest_id}": (204, 403, 403, 401),
    "POST /v3/harvests/{harvest_id}/approve": OPERATOR_ONLY,
    "POST /v3/harvests/{harvest_id}/dismiss": OPERATOR_ONLY,
    "POST /v3/imports/arcs": OPERATOR_ONLY,
    "POST /v3/imports/harvests": OPERATOR_ONLY,
    "GET /v3/catalogs/{rdi}": RDI_SEES,
    "GET /v3/sources": RDI_ONLY,
    "POST /v3/sources/{rdi}/run": NO_SOURCE,
    "POST /v3/sources/{rdi}/pause": OPERATOR_ONLY,
    "POST /v3/sources/{rdi}/resume": OPERATOR_ONLY,
    "GET /v3/arcs/{arc_id}/revisions": RDI_SEES,
    "GET /v3/arcs/{arc_id}/diff": RDI_SEES,
    "GET /v3/changes": RDI_ONLY,
    "DELETE /v3/arcs/{arc_id}": OPERATOR_ONLY,
    "POST /v3/arcs/{arc_id}/allow": OPERATOR_ONLY,
    "POST /v3/harvests/{harvest_id}/revert": OPERATOR_ONLY,
    "POST /v3/attention/dismiss": OPERATOR_ONLY,
    "POST /v3/revocations": OPERATOR_ONLY,
    "GET /v3/actions": OPERATOR_ONLY,
    "GET /v3/certificates": OPERATOR_ONLY,
    "GET /v3/backup": OPERATOR_ONLY,
    "POST /v3/restores": OPERATOR_ONLY,
    "POST /v3/restores/{restore_id}/pages": OPERATOR_ONLY,
    "POST /v3/restores/{restore_id}/complete": OPERATOR_ONLY,
    "GET /v3/orphans": OPERATOR_ONLY,
    "GET /v3/rights": CERTIFIED,
    "GET /v3/causes": CERTIFIED,
    "GET /v3/status": CERTIFIED,
    "GET /v3/converter": CERTIFIED,
    "GET /openapi.json": CERTIFIED,
    "GET /ui": CERTIFIED,
    "GET /ui/{name}": (404, 404, 404, 401),
    "GET /ui/{folder}/{name}": (404, 404, 404, 401),
    "GET /public/arcs/{arc_id}": NOT_PUBLIC,
    "GET /public/rdis/{rdi}": NOT_PUBLIC,
    "GET /public/oai": ANYONE,
    "POST /public/oai": ANYONE,
    "GET /sitemap.xml": ANYONE,
    "GET /robots.txt": ANYONE,
    "GET /v3/liveness": ANYONE,
    "GET /v3/readiness": ANYONE,
    "GET /v3/health": ANYONE,
    "GET /v3/version": ANYONE,
}
PROBES = ("GetLiveness", "GetReadiness", "GetHealth", "GetVersion")
PUBLIC = {
    **dict.fromkeys(["AnswerOaiPmh", "GetSitemap", "GetRobots"], CERTIFIED),
    **dict.fromkeys(["GetPublicArc", "GetPublicRdi"], (404, 404, 404, 401)),
}
METHODS = {
    **dict.fromkeys(["GetStatus", "GetConverter"], CERTIFIED),
    **dict.fromkeys(["UploadArc", "ListArcs", "CountArcs", "ResyncArcs"], RDI_ONLY),
    **dict.fromkeys(["OpenHarvest", "ListHarvests", "ListSources"], RDI_ONLY),
    **dict.fromkeys(["PauseSources", "ResumeSources"], OPERATOR_ONLY),
    "RunSources": NO_SOURCE,
    "GetCompleteness": RDI_ONLY,
    "ListRejections": RDI_ONLY,
    "FindArcs": RDI_ONLY,
    "CorrectArc": RDI_SEES,
    "ListCorrections": RDI_ONLY,
    **dict.fromkeys(["CheckArc", "CheckFile", "AuditArcs"], RDI_ONLY),
    **dict.fromkeys(["GetArc", "GetCrate", "ResyncArc", "GetCatalog"], RDI_SEES),
    **dict.fromkeys(["GetHarvest", "ListHarvestArcs", "GetHarvestSync"], RDI_SEES),
    **dict.fromkeys(["SubmitArc", "SubmitArcs", "EndHarvest"], OWNER_ONLY),
    **dict.fromkeys(["ApproveRemovals", "DismissRemovals"], OPERATOR_ONLY),
    **dict.fromkeys(["ImportArcs", "ImportHarvests"], OPERATOR_ONLY),
    **dict.fromkeys(["ListRevisions", "GetRevision", "DiffRevisions", "DiffCrate"], RDI_SEES),
    **dict.fromkeys(["ListChanges"], RDI_ONLY),
    **dict.fromkeys(["EraseArc", "AllowArc", "RevertHarvest", "DismissItem"], OPERATOR_ONLY),
    **dict.fromkeys(["RevokeCertificate", "ListActions", "ListOrphans"], OPERATOR_ONLY),
    **dict.fromkeys(["ListCertificates", "ReadBackupPage", "BeginRestore"], OPERATOR_ONLY),
    **dict.fromkeys(["RestorePage", "CompleteRestore"], OPERATOR_ONLY),
    **dict.fromkeys(["GetRights", "ListCauses", "GetOpenApi", "GetPage"], CERTIFIED),
    "GetAsset": (404, 404, 404, 401),
    **dict.fromkeys(PROBES, CERTIFIED),
    **PUBLIC,
}
# A read-only certificate gets what a colleague gets from these, and 403 from every other.
READING_METHODS = {
    *("GetStatus", "GetConverter", "GetRights", "ListCauses", "ListSources", "GetCatalog"),
    *("GetArc", "GetCrate", "ListArcs", "CountArcs", "CheckArc", "CheckFile", "GetCompleteness"),
    *("GetHarvest", "ListHarvests", "ListHarvestArcs", "GetHarvestSync", "FindArcs"),
    *(
        "ListRevisions",
        "GetRevision",
        "DiffRevisions",
        "DiffCrate",
        "ListChanges",
        "ListRejections",
        "ListCorrections",
    ),
    *("GetOpenApi", "GetPage", "GetAsset", *PROBES, *PUBLIC),
}
READERS = ("reader", "reader of all")
# Without a certificate, TLS itself turns a gRPC caller away.
STATUS_OF_CODE = {
    "OK": 200,
    "UNAUTHENTICATED": "revoked",
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "UNAVAILABLE": 401,
}


@pytest.fixture(scope="module")
def cast(tls_stack):
    rdi = f"rdi-{uuid.uuid4().hex[:12]}"
    rdis = {"owner": rdi, "colleague": rdi, "stranger": "elsewhere"}
    rdis |= {"reader": f"read:{rdi}", "reader of all": "read:*", "revoked": "*"}
    outer = {role: tls_stack.certificate(role, own) for role, own in rdis.items()}
    clients = {role: tls_stack.client(certificate) for role, certificate in outer.items()}
    clients["nobody"] = tls_stack.client()
    internal = {role: tls_stack.internal_certificate(role, own) for role, own in rdis.items()}
    with tls_stack.client(tls_stack.certificate("operator", "*")) as operator:
        for pair in (internal["revoked"], outer["revoked"]):
            ok(operator.post("/v3/revocations", json={"certificate": pair.certificate.read_text()}))
    paths = ["/v3/rights", "/v3/harvests", "/v3/converter"] * 4  # Of each replica.
    wait_until(lambda: {clients["revoked"].get(path).status_code for path in paths} == {401})
    arc_id = ok(upload(clients["owner"], rdi, crate_bytes()))["arc_id"]
    yield SimpleNamespace(rdi=rdi, arc_id=arc_id, clients=clients, internal=internal)
    for client in clients.values():
        client.close()


def things(cast):
    harvest_id = open_harvest(cast.clients["owner"], cast.rdi).rpartition("/")[2]
    return {
        "rdi": cast.rdi,
        "arc_id": cast.arc_id,
        "harvest_id": harvest_id,
        "restore_id": "0",
        "name": "none.js",
        "folder": "none",
    }


@pytest.mark.parametrize("route", [f"{route.verb} {route.path}" for route in public_routes()])
def test_route(cast, route):
    verb, path = route.split()
    path = "/ui/" if path == "/ui" else path.format(**things(cast))
    sent = {"json": {"rdi": cast.rdi, "arc": crate(), "status": "FAILED", "id": "0"}}
    if verb == "GET":
        sent = {"params": {"rdi": cast.rdi}}
    elif verb == "PUT":
        sent = {"json": {"values": {}, "reason": "None is needed"}}
    elif path == "/public/oai":
        sent = {"data": {"verb": "Identify"}}
    elif path.endswith("batch"):
        sent = {"content": crate_bytes(), "headers": NDJSON}
    elif path.startswith("/v3/checks/"):
        sent = {"content": crate_bytes(), "headers": {"content-type": "application/octet-stream"}}
    reads = verb == "GET" or path.startswith(("/v3/checks", "/v3/matches", "/public"))
    for role in READERS:
        status = cast.clients[role].request(verb, path, **sent).status_code
        assert status == (ROUTES[route][1] if reads else 403), role
    status = cast.clients["revoked"].request(verb, path, **sent).status_code
    assert status == ROUTES[route][3]
    # The owner goes last, so that the others meet a harvest that still runs.
    statuses = [cast.clients[role].request(verb, path, **sent).status_code for role in ROLES[::-1]]
    assert tuple(statuses[::-1]) == ROUTES[route]


@pytest.mark.parametrize(
    "method", [one for service in services() for one in service.methods], ids=lambda m: m.name
)
def test_method(tls_stack, cast, method):
    service = method.containing_service
    known = {**things(cast), "crate": crate_bytes(), "outcome": "new"}
    known |= {
        "EndHarvest": {"status": "FAILED"},
        "CorrectArc": {"reason": "None is needed"},
        "DiffRevisions": {"harvest_id": ""},
        "ListUnseen": {"status": "ACTIVE", "since": {}},
    }.get(method.name, {})
    fields = {name: known[name] for name in known.keys() & method.input_type.fields_by_name.keys()}
    request = GetMessageClass(method.input_type)(**fields).SerializeToString()

    def status_for(role):
        with tls_stack.channel(process_of(service), cast.internal.get(role)) as channel:
            replies = channel.stream_stream(f"/{service.full_name}/{method.name}")(iter([request]))
            try:
                list(replies)
            except grpc.RpcError as error:
                return STATUS_OF_CODE.get(error.code().name, error.code())
            return 200

    expected = OPERATOR_ONLY if "Internal" in service.name else METHODS[method.name]
    for role in READERS:
        assert status_for(role) == (expected[1] if method.name in READING_METHODS else 403), role
    assert status_for("revoked") == (
        expected[0] if method.name in (*PROBES, *PUBLIC) else "revoked"
    )
    assert tuple([status_for(role) for role in ROLES[::-1]][::-1]) == expected


@pytest.mark.parametrize(
    "route", [f"{route.verb} {route.path}" for route in public_routes() if "_id}" in route.path]
)
def test_a_stranger_is_never_told_the_rdi_and_finds_no_arc(cast, route):
    verb, path = route.split()
    stranger, body = cast.clients["stranger"], {"arc": crate(), "status": "FAILED"}
    body |= {"values": {}, "reason": "None is needed"}
    made = things(cast)
    real, absent = (
        stranger.request(verb, path.format(**known), json=None if verb == "GET" else body)
        for known in (made, made | {"arc_id": "0" * 64, "harvest_id": "harvest-0"})
    )
    assert cast.rdi not in real.text
    # Only a change to another client's harvest is a 403, as at the peer.
    if ROUTES[route] == OPERATOR_ONLY:
        assert (real.status_code, real.text) == (403, absent.text)
    elif verb == "GET" or "{arc_id}" in path:
        assert (real.status_code, real.text) == (404, absent.text)


def test_lists_show_only_the_callers_rdis(cast):
    things(cast)
    for role, expected in [("colleague", {cast.rdi}), ("reader", {cast.rdi}), ("stranger", set())]:
        get = cast.clients[role].get
        lists = [
            ok(get("/v3/harvests")),
            ok(get("/v3/arcs"))["arcs"],
            ok(get("/v3/status"))["rdis"],
        ]
        assert [{row["rdi"] for row in found} for found in lists] == [expected] * 3


def test_a_provider_who_may_read_all_writes_only_its_own(tls_stack, cast, rdi):
    with tls_stack.client(tls_stack.certificate("both", rdi, "read:*")) as client:
        ok(upload(client, rdi, crate_bytes()))
        ok(client.get(f"/v3/arcs/{cast.arc_id}"))
        assert {rdi, cast.rdi} <= {row["rdi"] for row in ok(client.get("/v3/status"))["rdis"]}
        assert upload(client, cast.rdi, crate_bytes()).status_code == 403
        assert client.post(f"/v3/arcs/{cast.arc_id}/sync").status_code == 404
        assert ok(client.post("/v3/syncs", json={}))["scheduled"] == 1
        rights = {"client_id": "both", "operator": False, "rdis": [rdi], "read_only_rdis": ["*"]}
        assert ok(client.get("/v3/rights")) == rights | {"signed_in": False}


def test_a_refused_caller_leaves_no_trace_in_a_harvest(cast):
    harvest = open_harvest(cast.clients["owner"], cast.rdi)
    assert submit(cast.clients["colleague"], harvest, b"{").status_code == 403
    assert ok(cast.clients["owner"].get(harvest))["statistics"]["errors"] == 0


def test_a_header_is_never_an_identity(tls_stack, cast):
    pem = tls_stack.certificate("operator", "*").certificate.read_text()
    quoted = quote(pem)
    names = ["x-arcdock-certificate", "ssl-client-cert", "x-forwarded-client-cert"]
    headers = dict.fromkeys(names, quoted) | {"ssl-client-verify": "SUCCESS"}
    path = f"/v3/arcs/{cast.arc_id}"
    statuses = [cast.clients[role].get(path, headers=headers).status_code for role in ROLES[2:]]
    assert statuses == [404, 401]

    def forwarded_by(certificate):
        with tls_stack.channel("ingest", certificate) as channel:
            request = ingest_pb2.GetArcRequest(arc_id=cast.arc_id)
            twin = channel.unary_unary("/arcdock.v1.IngestHttpService/GetArc")
            reply = twin(request.SerializeToString(), metadata=[(names[0], quoted)])
            return HttpBody.FromString(reply).data

    assert cast.arc_id.encode() in forwarded_by(tls_stack.service_certificate)
    assert forwarded_by(cast.internal["stranger"]) == b'{"detail":"Only an operator may do this."}'


def test_expired_and_foreign_certificates_are_turned_away(tls_stack, tmp_path):
    foreign = Authority(tmp_path).issue_client(Pair.at(tmp_path, "client"), "operator", ["*"])
    for certificate in (foreign, tls_stack.certificate("operator", "*", days=-1)):
        with (
            tls_stack.client(certificate) as client,
            pytest.raises((httpx.TransportError, OSError)),
        ):
            client.get("/v3/status")
