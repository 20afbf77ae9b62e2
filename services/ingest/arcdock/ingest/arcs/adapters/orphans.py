"""Matches listed repositories with stored ARCs. An orphan is a repository that no ARC has."""

from collections.abc import Sequence

from arcdock.contracts.syncs import ListedRepository
from arcdock.ingest.arcs.model.arc import Arc
from arcdock.store.documents import Documents
from arcdock.store.mirror import json_list

_IDS = "SELECT id FROM documents WHERE id IN (SELECT value FROM json_each(?))"
_PROJECT_IDS = (
    "SELECT project_id FROM projects WHERE project_id IN (SELECT value FROM json_each(?))"
)
_OWNERS = (
    "SELECT id FROM documents WHERE id IN (SELECT value FROM json_each(?)) UNION "
    "SELECT arc_id FROM projects WHERE project_id IN (SELECT value FROM json_each(?))"
)


async def owners_of(arcs: Documents[Arc], repositories: Sequence[ListedRepository]) -> list[Arc]:
    """The ARCs whose id is a repository's name, or that were last synced to its project."""
    names, ids = [one.name for one in repositories], [one.project_id for one in repositories]
    return await arcs.find(_OWNERS, [json_list(names), json_list(ids)])


async def orphans_among(arcs: Documents[Arc], repositories: Sequence[tuple[str, str]]) -> list[int]:
    """Takes pairs of name and project id, and returns the positions of those that are no ARC's."""

    async def known(sql: str, wanted: list[str]) -> set[str]:
        rows = await arcs.query(sql, [json_list(wanted)]) if wanted else []
        return {id for (id,) in rows}

    named = await known(_IDS, [name for name, _ in repositories])
    others = {place: id for place, (name, id) in enumerate(repositories) if name not in named}
    renamed = await known(_PROJECT_IDS, list(filter(None, others.values())))
    return [place for place, id in others.items() if id not in renamed]
