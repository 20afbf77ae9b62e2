"""GitLab, or one repository, fails."""

import asyncio
import contextlib
import fcntl
from functools import partial

from tests.faults.api import PATIENCE
from tests.faults.injections.scene import Fault, on_gitlab
from tests.support.waiting import eventually


async def lose_gitlab_replies(scene):
    gitlab = scene.rig.gitlab
    for request in ("POST /api/v4/projects", "PUT /api", "POST .*git-receive-pack", "GET .*refs"):
        gitlab.lose_replies(request, times=2)
    await scene.linger(3)


async def take_gitlab_down(scene):
    """For more than twice the longest pause between two tries."""
    scene.rig.gitlab.outage = scene.random.choice((500, 502, 503))
    await asyncio.gather(scene.expect_a_cause(tried=True), asyncio.sleep(7))
    scene.rig.gitlab.outage = None


async def break_repository(scene):
    """One repository refuses every try. Its ARC says why, and no other waits for it."""
    name = scene.new_name("broken")
    arc = await scene.traffic.upload(name, 0)
    await eventually(partial(_is_synced, scene, arc), PATIENCE, every=0.25)
    with _broken(scene, arc):
        await scene.traffic.upload(name, 1)
        await scene.expect_a_cause([arc], tried=True)
        for _ in range(4):
            other = await scene.traffic.upload(scene.new_name("other"), 0)
            await scene.expect(6, partial(_is_synced, scene, other), f"{other} waits as well")
            if "git" in (await scene.api.failing() or ()):
                scene.api.history.note(6, f"git counts as down for the sake of {arc}")
            await scene.linger(0.4)
        if (sync := (await scene.api.arc(arc))["sync"])["state"] != "PENDING":
            scene.api.history.note(6, f"{arc} cannot be pushed just now, yet shows {sync}")


async def _is_synced(scene, arc):
    return (await scene.api.arc(arc))["sync"]["state"] == "SYNCED"


@contextlib.contextmanager
def _broken(scene, arc):
    if gitlab := scene.rig.gitlab:
        gitlab.broken[arc.arc_id] = scene.random.choice((403, 500))
        yield
        del gitlab.broken[arc.arc_id]
        return
    # As if a process had been frozen in the middle of a push.
    folder = scene.rig.repository_of(arc.arc_id)
    with (folder / "HEAD").open() as head:
        fcntl.flock(head, fcntl.LOCK_EX)
        (folder / "refs/heads/main.lock").touch()
        yield
        (folder / "refs/heads/main.lock").unlink()


FAULTS = {
    "lose-gitlab-replies": Fault(lose_gitlab_replies, {"gitlab"}, on_gitlab),
    "gitlab-down": Fault(take_gitlab_down, {"gitlab"}, on_gitlab),
    "break-repository": Fault(break_repository, None),
}
