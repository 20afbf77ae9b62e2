import contextlib
import socket
import sys

import psutil
import pytest

from arcdock.local import part as part_module
from arcdock.local.errors import LocalError
from arcdock.local.part import Part
from arcdock.local.ports import HOST, Ports, is_listening
from tests.support.processes import descendants, is_alive
from tests.support.waiting import wait_until

SERVER = """
import signal, socket, subprocess, sys
subprocess.Popen(["sleep", "300"])
signal.signal(signal.SIGTERM, lambda *_: sys.exit("wound up"))
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
while True:
    server.accept()[0].close()
"""


@pytest.fixture
def part(tmp_path):
    with contextlib.closing(Ports()) as ports:
        port = ports.reserve()
        part = Part("server", [sys.executable, "-c", SERVER, str(port)], port=port, logs=tmp_path)
        yield part
        part.kill()


@pytest.mark.parametrize("ending", ["stop", "kill", "crash"])
def test_its_children_end_with_it(part, ending):
    part.start()
    [child] = descendants(part.pid)
    getattr(part, ending)()
    assert part.pid is None
    wait_until(lambda: not is_alive(child))
    assert ("wound up" in part.log_end()) == (ending == "stop")


def test_only_an_accident_is_followed_by_a_restart(part):
    part.start()
    part.crash()
    part.revive()
    part.wait_until_ready()
    part.kill()
    part.revive()
    assert (part.pid, part.starts) == (None, 2)


def test_one_that_keeps_dying_is_restarted_ever_later(part, monkeypatch):
    now = 100.0
    monkeypatch.setattr(part_module.time, "monotonic", lambda: now)
    part.start(wait=False)
    for _ in range(60):
        part.crash()
        part.revive()
        now += 1
    assert 5 <= part.starts <= 10


def test_a_frozen_one_can_be_thawed_and_stopped(part):
    part.start()
    process = psutil.Process(part.pid)
    for wake in (part.thaw, part.stop):
        part.freeze()
        wait_until(lambda: process.status() == psutil.STATUS_STOPPED)
        wake()
        wait_until(lambda: not part.pid or process.status() != psutil.STATUS_STOPPED)
    assert "wound up" in part.log_end()


def test_one_that_ignores_sigterm_is_killed(part, monkeypatch):
    monkeypatch.setattr(part_module, "STOP_SECONDS", 0.1)
    part.command[2] = SERVER.replace('sys.exit("wound up")', "None")
    part.start()
    part.stop()
    assert not is_listening(part.port)


def test_a_failed_start_shows_what_it_wrote_this_time(part):
    part.log.write_text("an old complaint\n")
    part.command[2] = "raise SystemExit('no such setting')"
    with pytest.raises(LocalError, match=r"server could not start.*\nno such setting$"):
        part.start()


def test_the_callers_settings_are_not_inherited(part, monkeypatch):
    monkeypatch.setenv("ARCDOCK_GITLAB_TOKEN", "real")
    part.environment["ARCDOCK_RDIS"] = "edal"
    part.start()
    variables = psutil.Process(part.pid).environ()
    assert [name for name in variables if name.startswith("ARCDOCK_")] == ["ARCDOCK_RDIS"]


def test_a_long_log_is_set_aside(part, monkeypatch):
    monkeypatch.setattr(part_module, "_LOG_BYTES", 3)
    part.log.write_text("long")
    part.trim_log()
    assert (part.log.read_text(), part.log.with_suffix(".log.1").read_text()) == ("", "long")


def test_its_port_stays_taken_while_it_is_down(part):
    with socket.socket() as other, pytest.raises(OSError, match="in use"):
        other.bind((HOST, part.port))
    with contextlib.closing(Ports()) as others, pytest.raises(LocalError, match="in use"):
        others.reserve(part.port)
