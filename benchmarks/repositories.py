"""Watches ARCs arrive in local bare repositories."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

from dulwich.object_store import iter_tree_contents
from dulwich.objects import Commit
from dulwich.refs import Ref
from dulwich.repo import Repo

MAIN = "refs/heads/main"
_PATIENCE_SECONDS = 90


async def wait_for_each(arc_ids: list[str], has_arrived: Callable[[str], bool]) -> None:
    """Returns when each has arrived, or when none has for a long time."""
    waiting, progress = deque(arc_ids), time.monotonic()
    while waiting and time.monotonic() - progress < _PATIENCE_SECONDS:
        if has_arrived(waiting[0]):
            waiting.popleft()
            progress = time.monotonic()
        else:
            await asyncio.sleep(0.02)


class Repositories:
    def __init__(self, data: Path) -> None:
        self._folder = data / "git"

    def has_commit(self, arc_id: str) -> bool:
        return Path(self._folder, f"{arc_id}.git", MAIN).exists()

    async def wait_for(self, arc_ids: list[str]) -> None:
        await wait_for_each(arc_ids, self.has_commit)

    def commit_times(self) -> list[float]:
        """When each repository last got a commit."""
        return [ref.stat().st_mtime for ref in self._folder.glob(f"*.git/{MAIN}")]

    def files(self, arc_id: str) -> dict[str, bytes]:
        """Those of the newest commit, if there is one."""
        if not self.has_commit(arc_id):
            return {}
        with Repo(self._folder / f"{arc_id}.git") as repo:
            commit = repo[repo.refs[Ref(MAIN.encode())]]
            assert isinstance(commit, Commit)
            entries = iter_tree_contents(repo.object_store, commit.tree)
            return {one.path.decode(): repo[one.sha].as_raw_string() for one in entries}

    def verdict(self, arc_id: str) -> str | None:
        if not self.has_commit(arc_id):
            return "no commit in git"
        try:
            workbook = self.files(arc_id)["isa.investigation.xlsx"]
        except KeyError:
            workbook = b""
        return None if workbook.startswith(b"PK") else "no investigation workbook in the commit"
