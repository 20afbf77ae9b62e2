"""`make upgrade`: the upgrade from 0.1.0 as docs/reliability.md describes it, with the programs
of that release, which are installed from the repository's history."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path
from threading import Event

import pytest

from arcdock.kernel.ids import arc_id_of
from arcdock.local.stack import SERVICES
from tests.crate.samples import crate_bytes
from tests.e2e.api import batch, ok, open_harvest, rows, upload
from tests.support.waiting import wait_until

ROOT = Path(__file__).parents[2]
RELEASE = "9323e0fddd0a14c6e25f936dcdb0c48b3e1a9f42"


@pytest.fixture(scope="module")
def previous():
    """The Python of an installed 0.1.0."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True)
    if archive.returncode:
        pytest.skip(f"This clone lacks 0.1.0's commit {RELEASE[:7]}; a shallow one does")
    folder, uv = ROOT / "build/0.1.0", ROOT / ".bootstrap/bin/uv"
    folder.mkdir(parents=True, exist_ok=True)
    run = partial(subprocess.run, cwd=folder, check=True)
    run(["tar", "--extract"], input=archive.stdout)
    run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, ".venv"])
    python = folder / ".venv/bin/python"
    run([uv, "pip", "install", "--quiet", "--python", python, "-c", "requirements.lock", "."])
    return python


def crate(name, version=0):
    return crate_bytes(name, description=f"Version {version}")


def test_replicas_are_replaced_one_by_one_and_an_old_one_damages_nothing(make_stack, previous):
    stack = make_stack(
        only=["couchdb", "nats"], replicas=2, settings={"ARCDOCK_SWEEP_SECONDS": "1"}
    )
    commands = {part: part.command for part in stack.replicas(*SERVICES)}

    def run(part, *, old=False, **settings):
        part.stop()
        part.command = [previous, *commands[part][1:]] if old else commands[part]
        part.environment |= settings
        part.start()

    def wait_until_all_answer():
        """The gateway and harvest reach a restarted replica only after a pause."""
        wait_until(lambda: all(client.get("/v3/status").is_success for _ in range(6)))

    def send_until(stopping):
        """As the published client, which repeats an upload after a 503 and not after a 500."""
        for version in count():
            reply = wait_until(lambda: answer_to(crate("busy", version)))  # noqa: B023
            assert reply.status_code == 200, reply.text
            if stopping.wait(0.1):
                break
        return version

    def answer_to(sent):
        reply = upload(client, "busy", sent)
        return reply.status_code != 503 and reply

    for part in commands:
        run(part, old=True)
    stack["gateway"].start()
    with stack.client() as client, stack.couch_client() as couch, ThreadPoolExecutor() as pool:
        wait_until(stack.is_healthy)
        wait_until_all_answer()
        for names in ("abcdef", "a"):
            batch(client, held := open_harvest(client, "edal"), map(crate, names))
            ok(client.post(f"{held}/complete"))
        wait_until(lambda: not list(rows(client, "/v3/arcs", sync="PENDING")))
        stack["gitsync"].stop()
        batch(client, running := open_harvest(client, "bonares"), [crate("x")])

        sending = pool.submit(send_until, stopping := Event())
        try:
            for part in stack.replicas("ingest", "harvest"):
                run(part, ARCDOCK_KEEP_HISTORY="false")
            for part in stack.replicas("ingest"):
                run(part, ARCDOCK_KEEP_HISTORY="true")
        finally:
            stopping.set()
        last = sending.result()
        wait_until_all_answer()
        busy = client.get(f"/v3/arcs/{arc_id_of('busy', 'busy')}/crate")
        assert busy.content == crate("busy", last)

        assert ok(client.post(f"{held}/approve"))["removals"]["count"] == 5
        batch(client, running, [crate("y")])
        assert ok(client.post(f"{running}/complete"))["statistics"]["arcs_new"] == 2
        run(stack["gitsync"])
        wait_until(lambda: not list(rows(client, "/v3/arcs", sync="PENDING")))
        assert {arc["sync"]["state"] for arc in rows(client, "/v3/arcs")} == {"SYNCED"}
        night = open_harvest(client, "edal")
        results = batch(client, night, [crate_bytes("a"), *map(crate, "bcdef")])
        assert [result["outcome"] for result in results] == ["changed", *["unchanged"] * 5]
        assert ok(client.post(f"{night}/complete"))["losses"][0]["property"] == "description"
        assert ok(client.post(f"{night}/revert"))["reverted"] == 1
        wait_until(lambda: not list(rows(client, "/v3/arcs", sync="PENDING")))

        # Stopped first, since they may still be archiving its revisions.
        for part in stack.replicas("ingest"):
            part.stop()
        document = f"/arcdock_arcs/{arc_id_of('a', 'edal')}"
        before = couch.get(document).json()
        for part in stack.replicas("ingest"):
            run(part, old=True)
        assert wait_until(lambda: upload(client, "edal", crate("a", 1)).status_code == 500)
        assert (
            wait_until(lambda: upload(client, "edal", crate("b")).json().get("outcome"))
            == "unchanged"
        )
        assert couch.get(document).json() == before
