"""`arcdock pull` is killed halfway through its harvest, or its source keeps changing."""

import asyncio
import json

from tests.faults.injections.scene import Fault, holding, until_held
from tests.faults.rdis import PULLED
from tests.sources.shapes import simple
from tests.sources.website import serving

_KEPT = [f"kept-{number}" for number in range(3)]
# More than the server stores in one go.
_NEW = [f"new-{number:03}" for number in range(130)]


async def kill_pull(scene):
    """A pull that did not end marks nothing, and the next one counts each dataset once."""
    note = scene.api.history.note
    links = scene.rig.links["ingest", "couchdb"]

    async def stored():
        return await scene.api.rows(f"/v3/arcs?rdi={PULLED}")

    with serving() as website:
        website.pages |= {f"/{name}": _page(name) for name in ["gone", *_KEPT, *_NEW]}
        website.list(*(f"/{name}" for name in ["gone", *_KEPT]))
        await _pulled(scene, website)

        listed = [*_KEPT, *_NEW]
        website.list(*(f"/{name}" for name in listed))
        with holding(links, _NEW[-10]):
            pull = asyncio.create_task(scene.rig.pull(website, PULLED))
            assert await until_held(links), "The pull sent nothing: see pull.log."
            pull.cancel()
            await asyncio.wait([pull])
        await scene.linger(2)  # What was under way has been stored, and upkeep has had a turn.
        before = await stored()
        if any(arc["metadata"]["status"] != "ACTIVE" for arc in before):
            note(5, f"a pull of {PULLED} that was killed left an ARC missing")

        report = await _pulled(scene, website, "--wait")
    unchanged = len(before) - 1
    wanted = {
        "arcs_submitted": len(listed),
        "arcs_new": len(listed) - unchanged,
        "arcs_unchanged": unchanged,
        "arcs_missing": 1,
        "errors": 0,
    }
    if report["statistics"] | wanted != report["statistics"]:
        note(5, f"the pull after a killed one counts {report['statistics']}, not {wanted}")
    in_git = scene.rig.repositories.has
    synced = [
        arc["identifier"]
        for arc in await stored()
        if arc["revision"] == 1
        and await asyncio.to_thread(in_git, arc["arc_id"], arc["sync"]["commit"] or "none")
    ]
    if differing := set(synced) ^ {"gone", *listed}:
        note(2, f"after a killed pull, {sorted(differing)} are not in git at revision 1")


def _page(name):
    return f'<script type="application/ld+json">{json.dumps(simple(name))}</script>'


async def _pulled(scene, website, *options):
    report = await scene.rig.pull(website, PULLED, *options)
    assert report, "The pull failed: see pull.log."
    return report


async def shuffle_source(scene):
    for _ in range(3):
        await scene.nights.pass_one()


FAULTS = {
    # On the stand-in for GitLab, so many new projects would take most of a run's time.
    "kill-pull": Fault(kill_pull, None, lambda layout: not layout.gitlab),
    "shuffle-source": Fault(shuffle_source, {"source"}),
}
