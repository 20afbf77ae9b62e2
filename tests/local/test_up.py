"""`arcdock up` and `make run`, as a user runs them."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import grpc
import httpx
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from arcdock.local import programs
from arcdock.local.errors import LocalError
from tests.support.processes import ARCDOCK, arcdock, descendants, environment, is_alive
from tests.support.waiting import wait_until

ROOT = Path(__file__).parents[2]


@contextlib.contextmanager
def serving(*command, until, **variables):
    """Gives the process, and what it printed up to the line that starts with `until`."""
    with subprocess.Popen(
        command, env=environment(**variables), stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            lines = []
            while not (line := process.stdout.readline()).startswith(until):
                assert line, f"It ended after printing {lines}"
                lines.append(line.strip())
            yield process, lines
        finally:
            process.kill()


def described(data):
    return json.loads((data / "stack.json").read_text())


def test_the_demo_then_up_on_its_moved_folder(tmp_path):
    data = tmp_path / "my data ;ä"
    demo = (sys.executable, ROOT / "scripts/demo.py", "--data", data, "--port", "0")
    with serving(*demo, until="Serving") as (process, lines):
        examples = len(list(ROOT.glob("examples/crates/*.json")))
        assert lines.count("isa.investigation.xlsx") == examples > 0
        assert lines[-1].endswith(f"{described(data)['url']}/ui/")
        public = httpx.get(lines[-2].split()[-1], trust_env=False)
        assert public.text.count("/public/arcs/") == examples
        upload, read = (line for line in lines if line.startswith("curl "))
        direct = environment(no_proxy="*")
        assert (
            json.loads(subprocess.check_output(upload, shell=True, env=direct))["outcome"] == "new"
        )
        arc = json.loads(subprocess.check_output(read, shell=True, env=direct))

        second = arcdock("up", "--data", data, "--port", "0")
        assert second.returncode == 1
        assert "Another stack is running" in second.stderr

        children = descendants(process.pid)
        process.terminate()
        assert process.wait() == 0
        wait_until(lambda: not any(map(is_alive, children)))
        assert not (data / "stack.json").exists()

    data = data.rename(tmp_path / "moved")
    up = (ARCDOCK, "up", "--data", data, "--port", "0", "--sync-workers", "0")
    with (
        serving(*up, until="arcdock is ready", ARCDOCK_RDIS="demo") as (process, _),
        httpx.Client(base_url=described(data)["url"], trust_env=False) as client,
    ):
        kept = client.get(f"/v3/arcs/{arc['arc_id']}").json()
        assert kept["sync"]["commit"] == arc["sync"]["commit"]
        assert client.post("/v3/harvests", json={"rdi": "other"}).status_code == 400

        dead = described(data)["parts"]["couchdb"]["pid"]
        os.kill(dead, signal.SIGKILL)
        wait_until(lambda: described(data)["parts"]["couchdb"]["pid"] not in (dead, None))
        wait_until(lambda: client.get(f"/v3/arcs/{arc['arc_id']}/crate").is_success)

        children = descendants(process.pid)
        frozen = psutil.Process(described(data)["parts"]["nats"]["pid"])
        os.killpg(os.getpgid(frozen.pid), signal.SIGSTOP)
        # The kernel wakes an orphaned group only if it has stopped by then.
        wait_until(lambda: frozen.status() == psutil.STATUS_STOPPED)
        process.kill()
        wait_until(lambda: not any(map(is_alive, children)))


def test_nothing_is_open_to_other_machines_or_users(stack):
    processes = [
        process
        for part in stack.parts.values()
        for process in (psutil.Process(part.pid), *descendants(part.pid))
    ]
    listening = {
        (connection.laddr.ip.removeprefix("::ffff:"), connection.laddr.port)
        for process in processes
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    assert listening == {("127.0.0.1", part.port) for part in stack.parts.values()}
    commands = " ".join(word for process in processes for word in process.cmdline())
    assert stack.couchdb_password not in commands
    assert stack.nats_token not in commands
    paths = [*stack.path.iterdir(), *stack.path.glob("secrets/*")]
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


def test_with_tls_nobody_gets_round_the_gateway(tls_stack):
    def check(service, certificate):
        with tls_stack.channel(service, certificate) as channel:
            return health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())

    for service in ("ingest", "harvest", "gitsync"):
        reply = check(service, tls_stack.internal_certificate("colleague", "edal"))
        assert reply.status == health_pb2.HealthCheckResponse.SERVING
        for certificate in (None, tls_stack.certificate("operator", "*")):
            with pytest.raises(grpc.RpcError):
                check(service, certificate)


def test_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        result = arcdock("up", "--data", tmp_path, "--port", str(port))
    assert result.returncode == 1
    assert result.stderr.startswith(f"Error: Cannot listen on port {port}: Address already in use")


def test_a_service_that_cannot_start_says_why(make_stack):
    before = set(descendants(os.getpid()))
    with pytest.raises(LocalError, match=r"(?s)ingest could not start.*ARCDOCK_LOG_LEVEL"):
        make_stack(only=["nats", "ingest"], overrides={"ingest": {"ARCDOCK_LOG_LEVEL": "loud"}})
    assert not any(map(is_alive, set(descendants(os.getpid())) - before))


def test_a_missing_program_gets_its_command(monkeypatch):
    monkeypatch.setattr(programs.shutil, "which", lambda *_, **__: None)
    with pytest.raises(LocalError, match=r"apt-get install nats-server$"):
        programs.nats_server()


def test_serve_runs_the_service_on_the_environments_settings():
    result = arcdock("serve", "harvest", ARCDOCK_PORT="none")
    assert result.returncode == 1
    assert "ARCDOCK_PORT" in result.stderr
    assert "Traceback" not in result.stderr


def test_the_command_and_the_supervisor_load_no_heavy_library():
    code = "import sys, arcdock.cli.main, arcdock.local.foreground; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"grpc", "pydantic", "httpx", "aiohttp", "cryptography", "arctrl"} & set(loaded)
