"""A revoked certificate is refused everywhere, and nobody is locked out by accident."""

import asyncio
import queue
import ssl
import subprocess

import grpc
import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import utils

from arcdock.ingest.access.model import revoked
from arcdock.kernel.errors import ConflictError, InvalidError, UnavailableError
from arcdock.local.certificates import Authority, Pair
from arcdock.rpc.identity import client_certificate, direct_caller
from arcdock.rpc.revocations import Revocations
from arcdock.v1 import harvest_pb2, harvest_pb2_grpc
from tests.cli.conftest import Commands
from tests.crate.samples import crate_bytes
from tests.e2e.api import ok
from tests.support.waiting import wait_until

# Served by ingest, harvest and gitsync.
PATHS = ("/v3/arcs", "/v3/harvests", "/v3/converter", "/ui/")
P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551


@pytest.fixture
def operator(tls_stack, tmp_path):
    commands = Commands(tmp_path, tls_stack.url)
    commands.own = tls_stack.certificate("ada", "*")
    files = {"CERT": commands.own.certificate, "KEY": commands.own.key}
    files["CACERT"] = tls_stack.tls_dir / "ca.crt"
    commands.env |= {f"ARCDOCK_{name}": str(file) for name, file in files.items()}
    return commands


def statuses(client):
    """Several times each, to reach every replica."""
    return {client.get(path).status_code for path in PATHS * 4}


def test_every_replica_and_open_connection_refuses_it(tls_stack, operator, rdi):
    leaked, renewed = (tls_stack.certificate("provider", rdi) for _ in range(2))
    internal = tls_stack.internal_certificate("provider", rdi)
    with tls_stack.client(leaked) as client, tls_stack.channel("harvest", internal) as channel:
        assert statuses(client) == {200}
        stub = harvest_pb2_grpc.HarvestServiceStub(channel)
        harvest_id = stub.OpenHarvest(harvest_pb2.OpenHarvestRequest(rdi=rdi)).harvest_id
        batches = queue.Queue()
        replies = stub.SubmitArcs(iter(batches.get, None))

        def stream_ends():
            sent = [{"crate": crate_bytes()}]
            batches.put(harvest_pb2.SubmitArcsRequest(harvest_id=harvest_id, submissions=sent))
            try:
                next(replies)
            except grpc.RpcError as error:
                return error.code()

        assert not stream_ends()
        for pair in (internal, leaked, leaked):
            done = operator.json("certs", "revoke", pair.certificate, "--reason", f"Lost by {rdi}")
        wait_until(lambda: statuses(client) == {401}, timeout=30)
        assert wait_until(stream_ends, timeout=30) is grpc.StatusCode.UNAUTHENTICATED
        batches.put(None)
        assert client.get("/v3/arcs").json() == {"detail": "This certificate has been revoked."}
    with tls_stack.client(renewed) as client:
        assert statuses(client) == {200}

    shown = ["openssl", "x509", "-noout", "-serial", "-in", leaked.certificate]
    assert subprocess.check_output(shown, text=True) == f"serial={done['serial']}\n"
    listed = [one for one in operator.json("actions", "--kind", "revoke") if rdi in one["reason"]]
    assert [(one["client_id"], one["state"]) for one in listed] == [("ada", "DONE")] * 2
    assert listed[0]["subject"] == f"provider {done['serial']}"
    with tls_stack.client(operator.own) as client:
        first = ok(client.get("/v3/actions?kind=revoke&page_size=1"))
        query = {"kind": "revoke", "page_size": 1, "page_token": first["next_page_token"]}
        assert first["actions"] + ok(client.get("/v3/actions", params=query))["actions"] == listed


def test_it_lasts_through_a_restart_and_an_outage(make_stack):
    stack = make_stack(tls=True, sync_workers=0)
    leaked = stack.certificate("provider", "edal")
    with stack.client(stack.certificate("ada", "*")) as ada, stack.client(leaked) as client:
        ok(ada.post("/v3/revocations", json={"certificate": leaked.certificate.read_text()}))
        for name in ("couchdb", "ingest", "harvest", "gitsync"):
            stack[name].kill()
        stack["gitsync"].start()
        wait_until(lambda: "cannot be checked" in client.get("/v3/converter").text)
        for name in ("couchdb", "ingest", "harvest"):
            stack[name].start()
        wait_until(lambda: statuses(ada) == {200})
        assert statuses(client) == {401}


def test_what_would_lock_everyone_out_is_refused(tls_stack, operator):
    before = operator.json("actions")
    refusals = {
        operator.own.certificate: "your own certificate",
        tls_stack.tls_dir / "ca.crt": "not a client's",
        tls_stack.tls_dir / "tls.crt": "not a client's",
        tls_stack.service_certificate.certificate: "not a client's",
        operator.own.key: "Expected a certificate",
    }
    for file, words in refusals.items():
        assert words in operator("certs", "revoke", file, code=2).stderr
    assert operator.json("actions") == before


def test_of_two_operators_who_revoke_each_other_one_remains():
    first = revoked(None, {"bo"}, by="ada").document
    with pytest.raises(ConflictError):
        revoked(first, {"ada"}, by="bo")


def test_a_certificate_is_known_in_every_form(tmp_path):
    authority = Authority(tmp_path)
    pair, other = (authority.issue_client(Pair.at(tmp_path, name), name, ["x"]) for name in "ab")
    pem = pair.certificate.read_bytes()
    der = ssl.PEM_cert_to_DER_cert(pem.decode())
    bundle = pair.key.read_bytes() + authority.files.certificate.read_bytes() + pem
    for file in (der, bundle, b"\xef\xbb\xbf" + pem.replace(b"\n", b"\r\n")):
        assert client_certificate(file).pem == pem.decode()
    with pytest.raises(InvalidError, match="one client's"):
        client_certificate(pem + other.certificate.read_bytes())

    # ECDSA's (r, -s) is as valid a signature as (r, s).
    signature = x509.load_pem_x509_certificate(pem).signature
    r, s = utils.decode_dss_signature(signature)
    twin = utils.encode_dss_signature(r, P256_ORDER - s)
    body = der[4 : -len(signature) - 3] + bytes([3, len(twin) + 1, 0]) + twin
    resigned = ssl.DER_cert_to_PEM_cert(der[:2] + len(body).to_bytes(2) + body).encode()
    assert direct_caller(resigned).fingerprint == client_certificate(pem).fingerprint


async def test_a_call_waits_only_for_a_list_that_is_too_old_to_trust():
    now, answers = 0, asyncio.Queue()

    async def read():
        if isinstance(answer := await answers.get(), Exception):
            raise answer
        return answer

    revocations = Revocations(read, lambda: now)
    answers.put_nowait(["a"])
    await revocations.require_current()
    now = 20
    await asyncio.wait_for(revocations.require_current(), 5)  # Its reading hangs.
    now = 30
    answers.put_nowait(UnavailableError("Down."))
    with pytest.raises(UnavailableError, match="cannot be checked"):
        await revocations.require_current()
    answers.put_nowait(["b"])
    await revocations.require_current()
    assert [name in revocations for name in "abc"] == [True, True, False]
