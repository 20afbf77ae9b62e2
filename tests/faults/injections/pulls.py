"""`arcdock pull` is killed halfway through a website."""

import asyncio
import contextlib
import json
import threading

from tests.faults.api import PATIENCE
from tests.faults.injections.scene import Fault
from tests.sources.shapes import simple
from tests.sources.website import serving
from tests.support.processes import ARCDOCK, environment
from tests.support.waiting import eventually

_OLD = [f"old-{number}" for number in range(3)]
# More than the command sends in one batch.
_NEW = [f"new-{number}" for number in range(220)]


async def kill_pull(scene):
    """What it had not reached does not go missing, and the next pull counts each dataset once."""
    rdi, note = scene.new_name("pulled"), scene.api.history.note
    released = threading.Event()

    async def stored():
        return await scene.api.rows(f"/v3/arcs?rdi={rdi}")

    async def is_halfway():
        return len(await stored()) > len(_OLD)

    with serving() as website:
        website.pages |= {f"/{name}": _page(name) for name in _OLD + _NEW}
        website.pages["/slow"] = lambda _: _page("slow") * released.wait(PATIENCE)
        website.list(*(f"/{name}" for name in _OLD))
        await _pulled(scene, website, rdi)

        everything = [*_NEW, "slow", *_OLD]
        website.list(*(f"/{name}" for name in everything))
        async with _pulling(scene, website, rdi):
            await eventually(is_halfway, PATIENCE, every=0.2)
        released.set()
        await scene.linger(2)  # Upkeep has had a turn.
        before = await stored()
        if missing := [
            arc["identifier"] for arc in before if arc["metadata"]["status"] != "ACTIVE"
        ]:
            note(5, f"a pull that was killed left {missing} missing")

        report = await _pulled(scene, website, rdi, "--wait")
    counts = {name: number for name, number in report["statistics"].items() if number}
    counts.pop("expected_datasets", None)
    new, unchanged = len(everything) - len(before), len(before)
    if counts != {"arcs_submitted": len(everything), "arcs_new": new, "arcs_unchanged": unchanged}:
        note(5, f"the pull after a killed one counts {counts}, with {unchanged} stored before")
    in_git = scene.rig.repositories.has
    synced = [
        arc["identifier"]
        for arc in await stored()
        if arc["revision"] == 1
        and await asyncio.to_thread(in_git, arc["arc_id"], arc["sync"]["commit"] or "none")
    ]
    if differing := set(synced) ^ set(everything):
        note(2, f"after a killed pull, {sorted(differing)} are not in git at revision 1")


def _page(name):
    return f'<script type="application/ld+json">{json.dumps(simple(name))}</script>'


@contextlib.asynccontextmanager
async def _pulling(scene, website, rdi, *options):
    """Kills the command at the end, unless it has ended."""
    rig = scene.rig
    words = ["pull", website.sitemap, "--rdi", rdi, "--url", rig.url, "--rate", "1000", "--json"]
    if files := rig.certificate:
        words += ["--cert", files.certificate, "--key", files.key]
        words += ["--cacert", rig.stack.tls_dir / "ca.crt"]
    with (rig.path / "pull.log").open("ab") as log:
        command = await asyncio.create_subprocess_exec(
            ARCDOCK, *words, *options, env=environment(), stdout=asyncio.subprocess.PIPE, stderr=log
        )
    try:
        yield command
    finally:
        if command.returncode is None:
            command.kill()
        await command.wait()


async def _pulled(scene, website, rdi, *options):
    async with _pulling(scene, website, rdi, *options) as command, asyncio.timeout(PATIENCE):
        report, _ = await command.communicate()
    assert command.returncode == 0, "The pull failed: see pull.log."
    return json.loads(report)


# On the stand-in for GitLab, so many new projects would take most of a run's time.
FAULTS = {"kill-pull": Fault(kill_pull, None, lambda layout: not layout.gitlab)}
