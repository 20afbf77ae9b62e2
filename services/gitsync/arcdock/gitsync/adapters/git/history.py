"""Reads a branch's tip and arcdock's stamps from git objects, wherever they are kept."""

import re
import stat
from collections.abc import Callable
from datetime import datetime

from dulwich.objects import parse_tree

from arcdock.convert.result import is_managed
from arcdock.gitsync.model import EMPTY_BLOB, PLACEHOLDERS, Head, Stamp

BRANCH = "refs/heads/main"
IDENTITY = b"arcdock <arcdock@localhost>"
FILE_MODE = 0o100644

# Gives the content of a commit or tree.
type ReadObject = Callable[[str], bytes]
# By name: the mode and the object's id.
type Entries = dict[bytes, tuple[int, str]]

# No managed file lies deeper than studies/<name>/protocols/, so users' data is never walked.
_DEPTH = 3
_TRAILERS = re.compile(
    rb"""\n\nArcdock-Revision:\ (\d{1,9})
    \nArcdock-Hash:\ ([!-~]+)
    \nArcdock-Changed-At:\ ([!-~]+)
    \nArcdock-Converter:\ (\d{1,9})
    \nArcdock-Files:\ (\w+)\n\Z""",
    re.VERBOSE,
)
_PARENT = re.compile(rb"^parent (\w{40})$", re.MULTILINE)


def trailers_of(stamp: Stamp) -> str:
    return (
        f"Arcdock-Revision: {stamp.revision}\n"
        f"Arcdock-Hash: {stamp.arc_hash}\n"
        f"Arcdock-Changed-At: {stamp.changed_at.isoformat()}\n"
        f"Arcdock-Converter: {stamp.converter}\n"
        f"Arcdock-Files: {stamp.files_digest}\n"
    )


class Tip:
    """A commit, with those of its trees that may hold managed files, by their paths."""

    def __init__(self, commit: str, read: ReadObject) -> None:
        self.trees: dict[bytes, Entries] = {}
        self.files: dict[str, str] = {}
        self._filled: set[str] = set()
        self._visit(b"", read(commit)[5:45].decode(), read)
        stamp, stamped_commit = _latest_stamp(commit, read)
        self.head = Head(commit, self.files, stamp, stamped_commit, frozenset(self._filled))

    def _visit(self, folder: bytes, tree: str, read: ReadObject) -> None:
        entries = {name: (mode, id.decode()) for name, mode, id in parse_tree(read(tree), 20)}
        self.trees[folder] = entries
        for name, (mode, id) in entries.items():
            if stat.S_ISDIR(mode):
                if folder.count(b"/") < _DEPTH:
                    self._visit(b"%s%s/" % (folder, name), id, read)
            elif is_managed(path := (folder + name).decode(errors="replace")):
                if id != EMPTY_BLOB and path.endswith(PLACEHOLDERS):
                    self._filled.add(path)
                else:
                    self.files[path] = id


def _latest_stamp(tip: str, read: ReadObject) -> tuple[Stamp | None, str | None]:
    """Looks beneath hand-made commits, along every parent of a merge."""
    stamped: dict[str, Stamp] = {}
    seen = {tip}
    waiting = [tip]
    while waiting:
        commit = waiting.pop()
        raw = read(commit)
        headers = raw.partition(b"\n\n")[0]
        if stamp := _stamp_in(raw, headers):
            stamped[commit] = stamp
            continue
        parents = [id for id in map(bytes.decode, _PARENT.findall(headers)) if id not in seen]
        seen.update(parents)
        waiting += parents
    latest = max(
        stamped, key=lambda id: (stamped[id].revision, stamped[id].converter), default=None
    )
    return (stamped[latest], latest) if latest else (None, None)


def _stamp_in(raw: bytes, headers: bytes) -> Stamp | None:
    # A cherry-pick copies the trailers of an old commit, but not its committer.
    found = _TRAILERS.search(raw) if b"\ncommitter " + IDENTITY in headers else None
    if found is None:
        return None
    revision, arc_hash, changed_at, converter, files = map(bytes.decode, found.groups())
    try:
        when = datetime.fromisoformat(changed_at)
    except ValueError:
        return None
    return Stamp(int(revision), arc_hash, when, int(converter), files)
