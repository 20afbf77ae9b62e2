"""Which files of a repository are arcdock's to replace or remove, and which are a curator's."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from arcdock.convert.result import CRATE_PATH, README_PATH
from arcdock.gitsync.sync.model import EMPTY_BLOB, Head, Trailers

# A repository is no ARC without these files, so they never become a curator's.
_ALWAYS_WRITTEN = ("isa.investigation.xlsx", CRATE_PATH)
# A hand edit of these files is undone. Any other file becomes the curator's once it is edited.
_RESTORED = (".xlsx", CRATE_PATH)
# arctrl writes these files empty, so one that has content is a curator's.
_PLACEHOLDERS = ("/README.md", "/.gitkeep")
# The first converter version that wrote such files. Under an earlier one, they are a curator's.
_FIRST_WRITTEN_BY = {"runs/*/run.yml": 2, README_PATH: 3}


def written_by(sync: Trailers | None, files: Mapping[str, str]) -> dict[str, str]:
    """Which of a commit's managed files its sync wrote. `sync` is None for a commit of the peer."""
    if sync is None:
        return {path: id for path, id in files.items() if path != README_PATH}
    unknown = [pattern for pattern, since in _FIRST_WRITTEN_BY.items() if sync.converter < since]
    return {
        path: id
        for path, id in files.items()
        if path not in sync.keeps and not any(fnmatchcase(path, one) for one in unknown)
    }


def head_of(
    commit: str, *, present: Mapping[str, str], written: Mapping[str, str], **fields: Any
) -> Head:
    """Sorts the files at the tip (`present`) by owner, given what the last sync has `written`."""

    def is_curators(path: str, id: str) -> bool:
        if path.endswith(_PLACEHOLDERS) and id != EMPTY_BLOB:
            return True
        if path not in written:
            return path not in _ALWAYS_WRITTEN
        return id != written[path] and not path.endswith(_RESTORED)

    curated = {path: id for path, id in present.items() if is_curators(path, id)}
    files = {path: id for path, id in present.items() if path not in curated}
    edited = frozenset(
        path
        for path, id in written.items()
        if files.get(path) != id and path not in curated and not path.endswith(_PLACEHOLDERS)
    )
    return Head(commit, files, curated=curated, edited=edited, **fields)


def files_to_keep(head: Head | None, wanted: Mapping[str, str]) -> dict[str, str]:
    """A curator's files, and edited ones that the ARC no longer has."""
    if head is None:
        return {}
    orphans = (head.edited & head.files.keys()) - wanted.keys()
    return head.curated | {path: head.files[path] for path in orphans}


def notes_on(kept: Mapping[str, str], wanted: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(
        f"'{path}' was added or changed by hand and is kept, so the crate's version is not written."
        for path in sorted(kept.keys() & wanted.keys())
        if wanted[path] not in (kept[path], EMPTY_BLOB)
    )
