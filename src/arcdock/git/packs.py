"""Builds a commit as one pack."""

import io
import stat
import time
import zlib
from collections import defaultdict
from collections.abc import Mapping

from dulwich import objects
from dulwich.object_format import SHA1
from dulwich.pack import UnpackedObject, pack_object_header, write_pack_data, write_pack_index_v2

from arcdock.git.errors import RefusedError
from arcdock.git.model import NewCommit

_FILE_MODE = 0o100644


class CommitPack:
    """The commit, the trees that it changes, and the blobs that its parent lacks."""

    def __init__(
        self, commit: NewCommit, old_trees: Mapping[bytes, objects.Tree], identity: str
    ) -> None:
        self._objects: dict[str, UnpackedObject] = {}
        self._old_trees = old_trees
        # For each folder, the names to set or (with None) remove; a subfolder's ends in "/".
        self._edits: defaultdict[bytes, dict[bytes, str | None]] = defaultdict(dict)
        for path in commit.replaced:
            self._edit(path, None)
        present = set(commit.replaced.values())
        for path, blob in commit.blobs.items():
            self._edit(path, blob.id)
            if blob.id not in present:
                self._put(blob.id, objects.Blob.type_num, blob.size, blob.deflated)
        tree = self._tree(b"") or self._add(objects.Tree())
        self.id = self._add(_commit_object(commit, tree, identity))
        # The pack stays in chunks (the blobs' own bytes and the headers between), to avoid a copy.
        self.chunks: list[bytes] = []
        self._places, self._checksum = write_pack_data(
            self.chunks.append, iter(self._objects.values()), SHA1, num_records=len(self._objects)
        )

    def index(self) -> bytes:
        data, rows = io.BytesIO(), sorted((id, *place) for id, place in self._places.items())
        write_pack_index_v2(data, rows, self._checksum)
        return data.getvalue()

    def _edit(self, path: str, blob: str | None) -> None:
        *folders, name = path.encode().split(b"/")
        folder = b""
        for step in folders:
            self._edits[folder][step + b"/"] = None
            folder += step + b"/"
        self._edits[folder][name] = blob

    def _tree(self, folder: bytes) -> str | None:
        tree = self._old_trees[folder].copy() if folder in self._old_trees else objects.Tree()
        assert isinstance(tree, objects.Tree)
        for name, id in self._edits[folder].items():
            mode = _FILE_MODE
            if name.endswith(b"/"):
                name, mode, id = name[:-1], stat.S_IFDIR, self._tree(folder + name)
            if name in tree and stat.S_ISDIR(tree[name][0]) != stat.S_ISDIR(mode):
                raise RefusedError(
                    f"'{(folder + name).decode()}' was added to the repository by hand, and is "
                    "in the way of arcdock's files. Move it, then sync again."
                )
            if id:
                tree.add(name, mode, objects.ObjectID(id.encode()))
            elif name in tree:
                del tree[name]
        return self._add(tree) if len(tree) else None

    def _add(self, made: objects.ShaFile) -> str:
        data = made.as_raw_string()
        self._put(id := made.id.decode(), made.type_num, len(data), zlib.compress(data, 0))
        return id

    def _put(self, id: str, kind: int, size: int, deflated: bytes) -> None:
        record = self._objects[id] = UnpackedObject(kind, sha=bytes.fromhex(id))
        record.comp_chunks = [bytes(pack_object_header(kind, None, size, SHA1)), deflated]


def _commit_object(commit: NewCommit, tree: str, identity: str) -> objects.Commit:
    made = objects.Commit()
    made.tree = objects.ObjectID(tree.encode())
    made.parents = [objects.ObjectID(commit.parent.encode())] if commit.parent else []
    made.author = made.committer = identity.encode()
    made.author_time = commit.author_time
    made.commit_time = int(time.time())
    made.author_timezone = made.commit_timezone = 0
    made.message = commit.message.encode()
    return made
