"""Watches ARCs arrive in local bare repositories."""

import asyncio
import time
from collections import deque
from pathlib import Path

from dulwich.object_store import iter_tree_contents
from dulwich.objects import Commit
from dulwich.refs import Ref
from dulwich.repo import Repo

_MAIN = "refs/heads/main"


class Repositories:
    def __init__(self, data: Path) -> None:
        self._folder = data / "git"

    def has_commit(self, arc_id: str) -> bool:
        return Path(self._folder, f"{arc_id}.git", _MAIN).exists()

    async def wait_for(self, arc_ids: list[str], patience: float = 90) -> None:
        """Returns when each has a commit, or when none has come for `patience` seconds."""
        waiting, progress = deque(arc_ids), time.monotonic()
        while waiting and time.monotonic() - progress < patience:
            if self.has_commit(waiting[0]):
                waiting.popleft()
                progress = time.monotonic()
            else:
                await asyncio.sleep(0.02)

    def files(self, arc_id: str) -> dict[str, bytes]:
        """Those of the newest commit, if there is one."""
        if not self.has_commit(arc_id):
            return {}
        with Repo(self._folder / f"{arc_id}.git") as repo:
            commit = repo[repo.refs[Ref(_MAIN.encode())]]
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
