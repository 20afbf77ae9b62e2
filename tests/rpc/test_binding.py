"""What follows from a declaration, for a sample service behind a real Envoy."""

import asyncio
import socket
import subprocess
import sys
import sysconfig
import threading
from contextlib import ExitStack, closing
from pathlib import Path

import grpc
import httpx
import pytest
from google.api.httpbody_pb2 import HttpBody
from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.message_factory import GetMessageClass

from arcdock.crate.text import MAX_BYTES
from arcdock.gateway.envoy import write_config
from arcdock.gateway.settings import GatewaySettings
from arcdock.kernel.errors import NotFoundError
from arcdock.local.ports import HOST, Ports, is_listening
from arcdock.local.programs import envoy
from arcdock.rpc import binding, operations
from arcdock.rpc.options import ServerOptions
from arcdock.rpc.revocations import Revocations
from tests.support.waiting import wait_until

HERE = Path(__file__).parent


def message(kind, **fields):
    found = descriptor_pool.Default().FindMessageTypeByName(f"arcdock.v1.{kind}")
    return GetMessageClass(found)(**fields)


class SampleRpc:
    async def GetUndeclared(self, call, request):
        return request

    async def Echo(self, call, request):
        return request

    async def Upload(self, call, pieces):
        found = [(piece.name, len(piece.data)) async for piece in pieces]
        return message("Sample", name=found[0][0], count=sum(size for _, size in found))

    async def Download(self, call, request):
        if request.name == "absent":
            raise NotFoundError("There is no such file.")
        for data in (b"one", b"two"):
            yield message("SamplePiece", data=data)

    async def Ask(self, call, request):
        call.reply_headers["link"] = '<https://example.org/>; rel="canonical"'
        if not request.arguments:
            call.status = 410
        return HttpBody(content_type="text/xml", data=f"<a>{request.arguments}</a>".encode())


def compiled(folder):
    includes = (HERE, HERE.parents[1] / "protos", sysconfig.get_path("purelib"))
    protoc = [sys.executable, "-m", "grpc_tools.protoc", *(f"-I{path}" for path in includes)]
    subprocess.run([*protoc, f"-o{folder / 'set'}", "sample.proto"], check=True)
    [file] = descriptor_pb2.FileDescriptorSet.FromString((folder / "set").read_bytes()).file
    return descriptor_pool.Default().AddSerializedFile(file.SerializeToString())


async def serve(bound, port, stopped):
    server = grpc.aio.server()
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler(*service) for service in bound.items()]
    )
    server.add_insecure_port(f"{HOST}:{port}")
    await server.start()
    await asyncio.to_thread(stopped.wait)
    await server.stop(None)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """A client of the gateway, with the service's own address as `grpc_address`."""
    folder = tmp_path_factory.mktemp("sample")
    services = list(compiled(folder).services_by_name.values())
    with ExitStack() as stack:
        ports = stack.enter_context(closing(Ports()))
        outer, inner, silent = ports.reserve(), ports.reserve(), ports.reserve()
        served = {"ingest": inner, "harvest": silent, "gitsync": silent}
        endpoints = {f"{name}_endpoints": [f"{HOST}:{port}"] for name, port in served.items()}
        with pytest.MonkeyPatch.context() as patch:
            for module in (operations, binding):
                patch.setattr(module, "services", lambda: services)
            config = write_config(GatewaySettings(gateway_port=outer, **endpoints), folder)
            binder = binding.Binder(ServerOptions(require_certificates=False), Revocations(None))
            bound = binder.services_of("ingest", [SampleRpc()])
        stopped = threading.Event()
        thread = threading.Thread(target=asyncio.run, args=[serve(bound, inner, stopped)])
        thread.start()
        stack.callback(thread.join)
        stack.callback(stopped.set)
        options = ["--disable-hot-restart", "--log-level", "error", "--concurrency", "1"]
        gateway = stack.enter_context(subprocess.Popen([envoy(), "-c", config, *options]))
        stack.callback(gateway.kill)
        client = stack.enter_context(httpx.Client(base_url=f"http://{HOST}:{outer}", timeout=60))
        wait_until(lambda: is_listening(outer) and client.get("/files/a").is_success)
        client.grpc_address = f"{HOST}:{inner}"
        yield client


def test_a_method_that_declares_no_access_is_closed_to_an_operator_too(sample):
    assert sample.get("/undeclared").status_code == 403
    with grpc.insecure_channel(sample.grpc_address) as channel:
        assert channel.unary_unary("/arcdock.v1.SampleService/Echo")(b"") == b""
        with pytest.raises(grpc.RpcError) as refusal:
            channel.unary_unary("/arcdock.v1.SampleService/GetUndeclared")(b"")
    assert refusal.value.code() is grpc.StatusCode.PERMISSION_DENIED


def test_each_of_arcdocks_methods_declares_its_access():
    methods = [method for service in operations.services() for method in service.methods]
    assert methods
    assert [method.name for method in methods if not operations.access_of(method)] == []


@pytest.mark.parametrize("servicers", [[], [SampleRpc(), SampleRpc()]])
def test_a_service_does_not_start_unless_each_method_has_one_servicer(servicers):
    with pytest.raises(LookupError, match="One servicer must have the method"):
        binding.Binder(ServerOptions(), Revocations(None)).services_of("ingest", servicers)


def test_path_header_and_body_fill_the_request_and_the_body_overrides_neither(sample):
    body = {"reason": "Why", "count": 3.0, "values": {"a": "b"}, "forms": [{"arguments": "c"}]}
    ignored = {"name": "other", "idempotency_key": "other", "unknown": 1, "flag": None}
    reply = sample.put("/samples/Böden", json=body | ignored, headers={"idempotency-key": "k"})
    assert reply.json() == body | {"name": "Böden", "idempotency_key": "k", "flag": False}


@pytest.mark.parametrize("count", ["three", 3.5, True, -1, 2**31])
def test_a_body_is_typed_strictly_and_each_fault_is_named(sample, count):
    body = {"flag": "yes", "count": count, "values": {"a": 1}, "forms": [{"arguments": []}]}
    reply = sample.put("/samples/a", json=body)
    assert reply.status_code == 422
    assert [problem["loc"][1:] for problem in reply.json()["detail"]] == [
        *(["reason"], ["flag"], ["count"]),
        *(["values", "a"], ["forms", 0, "arguments"]),
    ]


def test_a_streamed_upload_has_no_limit_on_its_size(sample):
    pieces = [bytes(1 << 20)] * ((MAX_BYTES >> 20) + 1)
    headers = {"content-type": "application/octet-stream"}
    reply = sample.put("/files/big", content=iter(pieces), headers=headers).json()
    assert (reply["name"], reply["count"]) == ("big", MAX_BYTES + (1 << 20))
    assert sample.put("/files/big", json={}).status_code == 415


def test_a_streamed_download_is_one_body_or_an_error(sample):
    reply, absent = sample.get("/files/a"), sample.get("/files/absent")
    assert (reply.content, reply.headers["content-type"]) == (b"onetwo", "application/x-tar")
    assert (absent.status_code, absent.json()) == (404, {"detail": "There is no such file."})


def test_a_form_arrives_whole_by_get_and_by_post(sample):
    form = "verb=a&verb=b&empty=&odd%20name=%FF+x"
    headers = {"content-type": "application/x-www-form-urlencoded"}
    posted = sample.post("/open-form.xml", content=form, headers=headers)
    assert sample.get(f"/open-form.xml?{form}").text == posted.text == f"<a>{form}</a>"


def test_a_reply_has_its_own_status_headers_and_etag(sample):
    gone, fresh = sample.get("/open-form.xml"), sample.get("/open-form.xml?a=1")
    assert (gone.status_code, gone.text, gone.headers["content-type"]) == (
        410,
        "<a></a>",
        "text/xml",
    )
    assert gone.links["canonical"]["url"] == "https://example.org/"
    held = {"if-none-match": fresh.headers["etag"]}
    replies = [sample.get(f"/open-form.xml?a={value}", headers=held) for value in (1, 2)]
    assert [(one.status_code, one.text) for one in replies] == [(304, ""), (200, "<a>a=2</a>")]


@pytest.mark.parametrize("path", ["/open-form.xml?a=1", "/files/a", "/files/absent", "/away"])
def test_head_is_answered_like_get_and_sends_no_body(sample, path):
    with socket.create_connection((HOST, sample.base_url.port)) as connection:
        connection.sendall(
            f"HEAD {path} HTTP/1.1\r\nHost: {HOST}\r\nConnection: close\r\n\r\n".encode()
        )
        with connection.makefile("rb") as stream:
            head, _, body = stream.read().decode().partition("\r\n\r\n")
    got = sample.get(path)
    assert (int(head.split()[1]), body) == (got.status_code, "")
    assert f"content-type: {got.headers['content-type']}" in head
    assert "content-length: 0" not in head
