"""Builds a commit in memory, as one pack."""

import hashlib
import stat
import struct
import time
import zlib
from collections import defaultdict
from itertools import accumulate

from dulwich.object_format import SHA1
from dulwich.pack import pack_object_header

from arcdock.convert.blobs import object_id
from arcdock.gitsync.adapters.git.history import FILE_MODE, IDENTITY, Entries, Tip, trailers_of
from arcdock.gitsync.errors import RefusedError
from arcdock.gitsync.model import Commit

_COMMIT, _TREE, _BLOB = 1, 2, 3


class CommitPack:
    """The commit, the trees around managed files, and the blobs that its parent lacks."""

    def __init__(self, commit: Commit, parent: Tip | None) -> None:
        self._objects: dict[str, bytes] = {}
        self._old_trees = parent.trees if parent else {}
        old_files = parent.files if parent else {}
        # For each folder, the names to set or (with None) remove; a subfolder's ends in "/".
        self._edits: defaultdict[bytes, dict[bytes, str | None]] = defaultdict(dict)
        for path in old_files:
            self._edit(path, None)
        present = set(old_files.values())
        for path, blob in commit.blobs.items():
            self._edit(path, blob.id)
            if blob.id not in present:
                self._put(blob.id, _BLOB, blob.size, blob.deflated)
        tree = self._tree(b"") or self._add(_TREE, b"tree", b"")
        self.id = self._add(_COMMIT, b"commit", _commit_text(commit, tree))
        header = struct.pack(">4sII", b"PACK", 2, len(self._objects))
        self.data = _sealed(header, *self._objects.values())

    def index(self) -> bytes:
        """Version 2 of git's pack index. dulwich's writer would cost a seventh of a sync."""
        if len(self.data) >= 1 << 31:
            raise RefusedError("The ARC's files take more than 2 GiB.")
        offsets = accumulate(map(len, self._objects.values()), initial=12)
        rows = zip(self._objects, map(zlib.crc32, self._objects.values()), offsets, strict=False)
        ids, checksums, places = zip(*sorted(rows), strict=True)
        by_first_byte = [0] * 256
        for id in ids:
            by_first_byte[int(id[:2], 16)] += 1
        return _sealed(
            struct.pack(">4s257I", b"\xfftOc", 2, *accumulate(by_first_byte)),
            bytes.fromhex("".join(ids)),
            struct.pack(f">{2 * len(ids)}I", *checksums, *places),
            self.data[-20:],
        )

    def _edit(self, path: str, blob: str | None) -> None:
        *folders, name = path.encode().split(b"/")
        folder = b""
        for step in folders:
            self._edits[folder][step + b"/"] = None
            folder += step + b"/"
        self._edits[folder][name] = blob

    def _tree(self, folder: bytes) -> str | None:
        entries: Entries = dict(self._old_trees.get(folder, ()))
        for name, id in self._edits[folder].items():
            mode = FILE_MODE
            if name.endswith(b"/"):
                name, mode, id = name[:-1], stat.S_IFDIR, self._tree(folder + name)
            if name in entries and stat.S_ISDIR(entries[name][0]) != stat.S_ISDIR(mode):
                raise RefusedError(
                    f"'{(folder + name).decode()}' was added to the repository by hand, and is "
                    "in the way of the ARC's files. Move it, then sync again."
                )
            if id:
                entries[name] = (mode, id)
            else:
                entries.pop(name, None)
        if not entries:
            return None
        in_order = sorted(
            (name + b"/" if stat.S_ISDIR(mode) else name, b"%o %s\0" % (mode, name), id)
            for name, (mode, id) in entries.items()
        )
        return self._add(_TREE, b"tree", b"".join(t + bytes.fromhex(id) for _, t, id in in_order))

    def _add(self, number: int, kind: bytes, data: bytes) -> str:
        id = object_id(kind, data)
        self._put(id, number, len(data), zlib.compress(data, 0))
        return id

    def _put(self, id: str, number: int, size: int, deflated: bytes) -> None:
        self._objects[id] = bytes(pack_object_header(number, None, size, SHA1)) + deflated


def _sealed(*parts: bytes) -> bytes:
    body = b"".join(parts)
    return body + hashlib.sha1(body, usedforsecurity=False).digest()


def _commit_text(commit: Commit, tree: str) -> bytes:
    who = IDENTITY.decode()
    parent = f"parent {commit.parent}\n" if commit.parent else ""
    return (
        f"tree {tree}\n{parent}"
        f"author {who} {max(int(commit.stamp.changed_at.timestamp()), 0)} +0000\n"
        f"committer {who} {int(time.time())} +0000\n"
        f"\n{commit.message}\n\n{trailers_of(commit.stamp)}"
    ).encode()
