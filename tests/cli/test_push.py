import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import pytest

from arcdock.cli.options import Server
from arcdock.cli.sending import harvesting
from arcdock.client.api import Client
from arcdock.client.batches import Item
from arcdock.local.ports import Ports
from tests.cli.samples import counts, crate, ndjson
from tests.support.processes import ARCDOCK, environment
from tests.support.stacks import running
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def idle(tmp_path_factory):
    """A stack that syncs nothing."""
    only = ["couchdb", "nats", "ingest", "harvest", "gateway"]
    with running(tmp_path_factory.mktemp("idle"), only=only) as started:
        yield started


def test_wait_returns_once_each_is_in_git(cli, stack, rdi):
    cli.write({"a.json": crate("a")})
    harvest = cli.json("push", "a.json", "-", "--rdi", rdi, "--wait", stdin=ndjson("b", "c"))
    assert (harvest["status"], harvest["partial"]) == ("COMPLETED", True)
    assert counts(harvest) == (3, 0, 0, 0, 0)
    for arc in cli.json("arcs", "list", "--rdi", rdi):
        repository = stack.git_dir / f"{arc['arc_id']}.git"
        stored = subprocess.check_output(
            ["git", "-C", repository, "show", "main:ro-crate-metadata.json"]
        )
        assert json.loads(stored) == json.loads(crate(arc["identifier"]))


def test_the_stored_crate_is_the_file_byte_for_byte(cli, rdi):
    sent = crate("a", "ä\nb", size="N").replace(b'"N"', b"1.10e2")
    cli("push", "-", "--rdi", rdi, stdin=sent)
    assert cli("arcs", "crate", "a", "--rdi", rdi).stdout_bytes == sent


@pytest.mark.parametrize("broken", [2, 30])
def test_the_suggested_command_sends_the_failures_alone(cli, rdi, broken, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(cli.folder))
    names = [f"in/it's {number}.json" for number in range(broken)]
    cli.write({"in/sound.json": crate("sound")} | dict.fromkeys(names, b"{"))
    first = cli("push", "in", "--rdi", rdi, code=1)
    cli.write({name: crate(name if broken == 2 else "same") for name in names})
    again = cli.suggested(first, "alone with").stdout
    assert f"{2 if broken == 2 else 1} new, 0 changed, 0 unchanged, 0 rejected" in again


@pytest.mark.parametrize("name", [b"caf\xe9.json", b"two\nlines.json"])
def test_the_suggested_command_runs_for_a_name_that_cannot_be_typed(cli, rdi, name, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(cli.folder))
    cli.write({f"in/{os.fsdecode(name)}": b"{"})
    first = cli("push", "in", "--rdi", rdi, code=1)
    cli.write({f"in/{os.fsdecode(name)}": crate("a")})
    assert "1 new" in cli.suggested(first, "alone with").stdout


def test_a_dead_link_holds_the_removals_of_what_lay_behind_it(cli, rdi):
    cli.write({"in/a.json": crate("a"), "disk/b.json": crate("b")})
    (cli.folder / "in/more").symlink_to("../disk")
    cli("push", "in", "--rdi", rdi, "--full")
    (cli.folder / "disk").rename("unmounted")
    text = cli("push", "in", "--rdi", rdi, "--full", code=1).stdout
    assert "in/more: Cannot be read: It is a link to ../disk" in text
    assert "Marking 1 ARC as missing is held" in text


def test_full_marks_what_is_gone_but_never_what_is_unreadable(cli, rdi):
    cli.write({f"in/{name}.json": crate(name) for name in "abc"})
    harvest = cli.json("push", "in", "--rdi", rdi, "--full")
    assert (harvest["partial"], harvest["statistics"]["expected_datasets"]) == (False, 3)

    def missing():
        arcs = cli.json("arcs", "list", "--rdi", rdi, "--status", "missing")
        return [arc["identifier"] for arc in arcs]

    cli.write({"in/a.json": b""})
    assert (
        "Marking 1 ARC as missing is held"
        in cli("push", "in", "--rdi", rdi, "--full", code=1).stdout
    )
    assert "in/a.json" in cli("harvests", "rows", "--rdi", rdi).stdout
    assert missing() == []

    (cli.folder / "in/a.json").unlink()
    cli("push", "in", "--rdi", rdi)
    assert missing() == []
    cli("push", "in", "--rdi", rdi, "--full")
    wait_until(lambda: missing() == ["a"])


def test_mistakes_open_no_harvest(cli, rdi):
    cli.write({"a.json": crate("a"), "empty/notes.txt": b""})
    assert "typo" in cli("push", "a.json", "typo", "--rdi", rdi, "--full", code=2).stderr
    assert "No crates" in cli("push", "empty", "--rdi", rdi, "--full", code=2).stderr
    assert "letters" in cli("push", "a.json", "--rdi", "a b", code=2).stderr
    assert cli.json("harvests", "list", "--rdi", rdi) == []


def test_an_absent_server_is_named_without_the_password(offline):
    with closing(Ports()) as ports:
        address = f"127.0.0.1:{ports.reserve()}"
        error = offline("arcs", "list", "--url", f"http://me:secret@{address}", code=2).stderr
    assert f"Cannot reach http://{address}: Connection refused" in error


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_push_cancels_its_harvest_and_tells_what_is_stored(
    idle, rdi, tmp_path, stop
):
    (tmp_path / "many.ndjson").write_bytes(ndjson(*map(str, range(10_000))))
    command = [ARCDOCK, "push", tmp_path, "--rdi", rdi, "--full", "--url", idle.url]
    with (
        Client(idle.url) as client,
        subprocess.Popen(
            command,
            env=environment(),
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),  # A parent may ignore it.
        ) as push,
    ):
        wait_until(lambda: next(client.arcs(rdi=rdi), None))
        push.send_signal(stop)
        said = push.stderr.read()
        assert push.wait() == 130
        [harvest] = client.harvests(rdi=rdi)
        stored = sum(1 for _ in client.arcs(rdi=rdi))
        assert (harvest.status, harvest.statistics.arcs_new) == ("CANCELLED", stored)
        assert f"stopped after {stored:,} new" in said


def test_an_interrupt_that_cuts_off_the_opening_leaves_no_harvest_running(idle, rdi, monkeypatch):
    opening = Client.open_harvest

    def cut_off(*arguments, **options):
        harvest = opening(*arguments, **options)
        if options.get("once"):
            return harvest
        raise KeyboardInterrupt

    monkeypatch.setattr(Client, "open_harvest", cut_off)
    with Client(idle.url) as client:
        with pytest.raises(KeyboardInterrupt), client.harvesting(rdi):
            pass
        assert [harvest.status for harvest in client.harvests(rdi=rdi)] == ["CANCELLED"]


@pytest.mark.parametrize(("content", "code"), [(crate("a"), 0), (b"{", 1)], ids=["sound", "broken"])
def test_a_reader_that_leaves_changes_neither_the_work_nor_the_exit_code(idle, rdi, content, code):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as unread:
        run = partial(subprocess.run, env=environment(ARCDOCK_URL=idle.url), stdout=unread)
        push = run([ARCDOCK, "push", "-", "--rdi", rdi, "--json"], input=content, stderr=unread)
        listing = run([ARCDOCK, "harvests", "list", "--rdi", rdi], stderr=subprocess.PIPE)
    assert (push.returncode, listing.returncode, listing.stderr) == (code, 0, b"")
    with Client(idle.url) as client:
        assert [harvest.status for harvest in client.harvests(rdi=rdi)] == ["COMPLETED"]


def test_a_source_that_breaks_fails_the_harvest(idle, rdi):
    def items():
        yield Item(crate("a"))
        raise ConnectionError

    server = Server(idle.url)
    with pytest.raises(ConnectionError):
        harvesting.run_harvest(server, items(), harvesting.Plan(rdi, full=True))
    assert [harvest.status for harvest in server.client.harvests(rdi=rdi)] == ["FAILED"]


def test_wait_follows_arcs_that_a_later_harvest_took_over(offline, idle, rdi, monkeypatch):
    asked = Client.harvest_sync

    def after_later_harvests(client, harvest_id):
        while not asked(client, harvest_id).superseded:
            with client.harvesting(rdi) as later:
                list(client.send(later, [Item(crate("a"))]))
        return asked(client, harvest_id)

    monkeypatch.setattr(Client, "harvest_sync", after_later_harvests)
    words = ("push", "-", "--rdi", rdi, "--url", idle.url, "--timeout", "0")
    assert "1 still waiting" in offline(*words, stdin=crate("a"), code=1).stdout


def test_push_outlasts_a_restart_of_the_gateway(idle, rdi):
    with Client(idle.url) as client, client.harvesting(rdi) as harvest_id:
        idle["gateway"].kill()
        with ThreadPoolExecutor() as pool:
            sending = pool.submit(lambda: list(client.send(harvest_id, [Item(crate("a"))])))
            idle["gateway"].start()
        assert [result.outcome for _, result in sending.result()] == ["new"]


def test_a_stalled_wait_says_why_and_an_interrupted_one_still_reports(
    offline, idle, rdi, monkeypatch
):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(harvesting, "_STALLED_SECONDS", -1)
    monkeypatch.setattr(harvesting, "time", SimpleNamespace(monotonic=float, sleep=interrupt))
    words = ("push", "-", "--rdi", rdi, "--url", idle.url, "--wait")
    text = offline(*words, stdin=ndjson("a", " "), code=130).stderr
    assert "gitsync" in text
    assert "1 new, 0 changed, 0 unchanged, 1 rejected" in text


def test_status_says_what_is_down(offline, idle):
    text = offline("status", "--url", idle.url, code=1).stdout
    assert "gitsync" in text
    assert "Uploads are stored, and syncs wait" in text


def test_certificates_come_from_options_or_variables(offline, tls_stack, rdi):
    files = tls_stack.certificate("provider", rdi)
    offline.write({"a.json": crate("a", description="long " * 2000)})
    push = ("push", "a.json", "--url", tls_stack.url, "--rdi")
    trust = {"ARCDOCK_CACERT": str(tls_stack.tls_dir / "ca.crt")}
    identity = ("--cert", files.certificate, "--key", files.key)
    assert "--cacert" in offline(*push, rdi, code=2).stderr
    assert "--cert and --key" in offline(*push, rdi, code=2, **trust).stderr
    assert "with its key" in offline(*push, rdi, *identity[:2], code=2, **trust).stderr
    offline(*push, "another", *identity, code=2, **trust)
    pushed = offline(*push, rdi, *identity, **trust)
    assert "provider" in offline.suggested(pushed, "Next:", **trust).stdout
