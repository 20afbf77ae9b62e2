"""Looks up the projects of many waiting ARCs in one GraphQL request.

GitLab allows 400 REST reads of single projects a minute. A list of the group's projects is no
substitute: it takes minutes to read, and a push follows a project that has moved in the meantime.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

type Json = dict[str, Any]
# Takes ARC ids, and gives the projects at their paths by ARC id, or None if the query failed.
type LookUp = Callable[[list[str]], dict[str, Json] | None]

QUERY = """query($paths: [String!]) {
  projects(fullPaths: $paths, archived: INCLUDE, first: 50) {
    nodes {
      id fullPath webUrl name description topics visibility archived markedForDeletionOn
      maxAccessLevel { integerValue }
    }
  }
}"""
_MAX_PATHS = 50
_FRESH_SECONDS = 5


def projects_in(answer: Json) -> dict[str, Json] | None:
    """The answer's projects by the last step of their paths, with the REST API's field names."""
    try:
        found = {
            node["fullPath"].rpartition("/")[2].lower(): {
                **node,
                "id": node["id"].rpartition("/")[2],
                "path_with_namespace": node["fullPath"],
                "web_url": node["webUrl"],
                "marked_for_deletion_on": node["markedForDeletionOn"],
                "permissions": {"any": {"access_level": node["maxAccessLevel"]["integerValue"]}},
            }
            for node in answer["data"]["projects"]["nodes"]
        }
    except (KeyError, TypeError, AttributeError):
        return None
    return None if answer.get("errors") else found


@dataclass
class _Entry:
    fresh_until: float = 0
    projects: dict[str, Json] | None = None

    @property
    def is_fresh(self) -> bool:
        return time.monotonic() < self.fresh_until


class Lookahead:
    """Looks up the projects of all expected ARCs as soon as the first of them is needed.

    So that no answer is stale, it is used once, within a few seconds, and only by work that was
    expected before the request.
    """

    def __init__(self, look_up: LookUp) -> None:
        self._look_up = look_up
        self._expected: dict[str, _Entry] = {}
        self._asking = threading.Lock()

    @contextmanager
    def expecting(self, arc_id: str) -> Iterator[None]:
        self._expected[arc_id] = _Entry()
        try:
            yield
        finally:
            self._expected.pop(arc_id, None)

    def answer_for(self, arc_id: str) -> dict[str, Json] | None:
        entry = self._expected.get(arc_id) or _Entry()
        if not entry.is_fresh:
            with self._asking:
                if not entry.is_fresh:
                    self._ask({arc_id: entry})
        self._expected.pop(arc_id, None)
        return entry.projects

    def _ask(self, entries: dict[str, _Entry]) -> None:
        for arc_id, entry in self._expected.copy().items():
            if len(entries) < _MAX_PATHS and not entry.is_fresh:
                entries.setdefault(arc_id, entry)
        projects = self._look_up(list(entries))
        for entry in entries.values():
            entry.projects, entry.fresh_until = projects, time.monotonic() + _FRESH_SECONDS
