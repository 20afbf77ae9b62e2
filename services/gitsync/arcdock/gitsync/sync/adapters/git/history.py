"""Reads a branch's tip, and who wrote its files, from git objects wherever they are kept."""

import re
import stat
from typing import cast

from dulwich.objects import Commit, Tree

from arcdock.convert.result import is_managed
from arcdock.git.branch import ReadObject, Trees
from arcdock.gitsync.sync.adapters.git.trailers import trailers_in
from arcdock.gitsync.sync.model import Head, Trailers
from arcdock.gitsync.sync.use_cases.ownership import head_of, written_by

# No managed file lies deeper than studies/<name>/protocols/, so users' data is never walked.
_DEPTH = 3
# The peer empties the repository for each commit, so all that such a commit holds is the peer's.
_PEERS_MESSAGE = re.compile(rb"(Add/update|Update) ARC [0-9a-f]{64}\b")
_PEERS_ADDRESS = b"<middleware@fairagro.net>"


class Snapshot:
    """A commit's managed files, and the trees that may hold such files, by their paths."""

    def __init__(self, commit: str, read: ReadObject) -> None:
        self.trees: Trees = {}
        self.files: dict[str, str] = {}
        self.has_other_files = False
        waiting = [(b"", cast(Commit, read(commit, None)).tree)]
        while waiting:
            folder, id = waiting.pop()
            tree = self.trees[folder] = cast(Tree, read(id.decode(), commit))
            for name, mode, id in tree.iteritems():
                is_folder = stat.S_ISDIR(mode)
                if is_folder and folder.count(b"/") < _DEPTH:
                    waiting.append((b"%s%s/" % (folder, name), id))
                elif not is_folder and is_managed(path := (folder + name).decode(errors="replace")):
                    self.files[path] = id.decode()
                else:
                    self.has_other_files = True


def read_tip(commit: str, read: ReadObject) -> tuple[Head, Trees]:
    tip = Snapshot(commit, read)
    own, times = _syncs_beneath(commit, read)
    own_commit = max(own, key=lambda id: (own[id].revision, own[id].converter), default=None)
    # The last sync is arcdock's, unless the peer was put back in service and has committed since.
    syncs = [id for id in times if id == own_commit or id not in own]
    last = max(syncs, key=lambda id: (times[id], id == own_commit), default=None)
    synced = {} if last is None else (tip if last == commit else Snapshot(last, read)).files
    head = head_of(
        commit,
        present=tip.files,
        written=written_by(own.get(last or ""), synced),
        trailers=own[own_commit] if own_commit else None,
        own_commit=own_commit,
        has_other_files=tip.has_other_files,
    )
    return head, tip.trees


def _syncs_beneath(tip: str, read: ReadObject) -> tuple[dict[str, Trailers], dict[str, int]]:
    """The trailers of arcdock's latest commits, and the times of those and of the peer's commits.

    Walks down from the tip through hand-made commits, along every parent of a merge.
    """
    own: dict[str, Trailers] = {}
    times: dict[str, int] = {}
    seen = {tip}
    waiting = [tip]
    while waiting:
        commit = cast(Commit, read(id := waiting.pop(), None))
        if trailers := trailers_in(commit):
            own[id], times[id] = trailers, commit.commit_time
            continue
        if _PEERS_MESSAGE.match(commit.message) or commit.committer.endswith(_PEERS_ADDRESS):
            times[id] = commit.commit_time
        parents = [id for id in map(bytes.decode, commit.parents) if id not in seen]
        seen.update(parents)
        waiting += parents
    return own, times
