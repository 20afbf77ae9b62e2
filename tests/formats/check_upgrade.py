"""`make upgrade`: the upgrade as docs/reliability.md describes it, from each earlier release.

That release's own programs write the data. They are installed from the repository's history.
"""

import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from arcdock.kernel.ids import arc_id_of
from arcdock.local.stack import SERVICES
from tests.crate.samples import crate_bytes
from tests.e2e.api import batch, ok, open_harvest, rows, upload
from tests.support.waiting import wait_until

ROOT = Path(__file__).parents[2]
# By the format that each stores.
RELEASES = {
    1: "9323e0fddd0a14c6e25f936dcdb0c48b3e1a9f42",
    2: "2bfb5b18209ff69c5a93e99f35797aed538631cf",
}


def installed(commit):
    """The Python of that release."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", commit], capture_output=True)
    if archive.returncode:
        pytest.skip(f"This clone lacks the commit {commit[:7]}; a shallow one does")
    folder, uv = ROOT / "build" / commit[:7], ROOT / ".bootstrap/bin/uv"
    folder.mkdir(parents=True, exist_ok=True)
    run = partial(subprocess.run, cwd=folder, check=True)
    run(["tar", "--extract"], input=archive.stdout)
    run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, ".venv"])
    python = folder / ".venv/bin/python"
    run([uv, "pip", "install", "--quiet", "--python", python, "-c", "requirements.lock", "."])
    return python


def crate(name, version=0):
    return crate_bytes(name, description=f"Version {version}")


@pytest.mark.parametrize("format", RELEASES)
def test_all_work_goes_on_and_an_old_replica_damages_nothing(make_stack, format):
    previous = installed(RELEASES[format])
    stack = make_stack(only=["couchdb", "nats"], settings={"ARCDOCK_SWEEP_SECONDS": "1"})
    commands = {part: part.command for part in stack.replicas(*SERVICES, "gateway")}

    def replace_all(python=None):
        for part in commands:
            part.stop()
        for part, command in commands.items():
            part.command = [python, *command[1:]] if python else command
            part.start(wait=False)
        wait_until(stack.is_healthy, timeout=120)
        wait_until(lambda: client.get("/v3/status").is_success)

    def wait_for_git():
        wait_until(lambda: not list(rows(client, "/v3/arcs", sync="PENDING")), timeout=120)

    revised, erased = (f"/v3/arcs/{arc_id_of(name, 'history')}" for name in ("revised", "erased"))
    with stack.client() as client, stack.couch_client() as couch:
        replace_all(previous)
        for names in ("abcdef", "a"):
            batch(client, held := open_harvest(client, "edal"), map(crate, names))
            ok(client.post(f"{held}/complete"))
        for sent in (crate("erased"), *(crate("revised", version) for version in range(6))):
            ok(upload(client, "history", sent))
        if format > 1:
            ok(client.delete(f"{erased}?reason=On request"))
        wait_for_git()
        stack["gitsync"].stop()
        batch(client, running := open_harvest(client, "bonares"), [crate("x")])
        repositories = sorted(stack.git_dir.glob("*.git"))

        replace_all()
        assert client.get(f"{revised}/crate").content == crate("revised", 5)
        if format > 1:
            for version in range(6):
                reply = client.get(f"{revised}/crate?revision={version + 1}")
                assert reply.content == crate("revised", version)
            assert upload(client, "history", crate("erased")).status_code == 422
            wait_until(lambda: ok(client.get(erased))["erasure"]["complete"], timeout=120)
        assert ok(client.post(f"{held}/approve"))["removals"]["count"] == 5
        batch(client, running, [crate("y")])
        assert ok(client.post(f"{running}/complete"))["statistics"]["arcs_new"] == 2
        night = open_harvest(client, "edal")
        results = batch(client, night, [crate_bytes("a"), *map(crate, "bcdef")])
        assert [result["outcome"] for result in results] == ["changed", *["unchanged"] * 5]
        assert ok(client.post(f"{night}/complete"))["losses"][0]["property"] == "description"
        assert ok(client.post(f"{night}/revert"))["reverted"] == 1
        wait_for_git()
        assert {arc["sync"]["state"] for arc in rows(client, "/v3/arcs")} == {"SYNCED"}
        added = {path.stem for path in stack.git_dir.glob("*.git") if path not in repositories}
        assert added == {arc_id_of(name, "bonares") for name in "xy"}

        # Stopped first, since ingest may still be archiving the ARC's revisions.
        stack["ingest"].stop()
        document = f"/arcdock_arcs/{arc_id_of('a', 'edal')}"
        before = couch.get(document).json()
        replace_all(previous)
        assert upload(client, "edal", crate("a", 1)).status_code == 500
        assert couch.get(document).json() == before
