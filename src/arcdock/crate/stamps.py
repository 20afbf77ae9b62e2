"""Finds the dates that arctrl makes up while it serialises a crate.

A stamp is a time in the form that arctrl writes. The anchor is the root's stamp, which tells when
the crate was serialised; stamps shortly before it are made up too.
"""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # A client that only sends starts faster without the model.
    from arcdock.crate.nodes import Node
    from arcdock.crate.payload import RoCratePayload

# A time on a whole minute was set by a person, or is a date that a program spelt as a time.
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:(?!00\.0+Z?$)\d\d\.(\d{3}|\d{7})Z?", re.ASCII)
_WINDOW = timedelta(seconds=600)
# Each version of arctrl defines these in the `@context` of the crates that it writes.
_ARCTRL_TERMS = frozenset(
    {"Sample", "LabProtocol", "LabProcess", "executesLabProtocol", "parameterValue"}
    | {"computationalTool", "labEquipment", "reagent", "intendedUse"}
)


def made_up_dates(crate: RoCratePayload) -> list[tuple[Node, str]]:
    """Each made-up date as a node and a field's name. Only arctrl's crates have any."""
    return stamped_dates(crate) if _is_by_arctrl(crate) else []


def stamped_dates(crate: RoCratePayload) -> list[tuple[Node, str]]:
    """The dates that are made up if arctrl wrote the crate."""
    root = crate.root
    studies = [n for n in crate.graph if "dateModified" in n and _is_a(n, "Study")]
    made_up = [
        (node, "dateCreated")
        for node in crate.graph
        if "sdPublisher" in node
        and _is_a(node, "WorkflowProtocol")
        and stamp_of(node.get("dateCreated"))
    ]
    if anchor := _anchor(root, studies):
        fields = [(root, "sdDatePublished"), (root, "datePublished")]
        for node, field in fields + [(study, "dateModified") for study in studies]:
            if is_shortly_before(node.get(field), anchor):
                made_up.append((node, field))
    return made_up


def without_made_up_dates(crate: RoCratePayload) -> list[Node]:
    return without(crate, made_up_dates(crate))


def without(crate: RoCratePayload, dates: list[tuple[Node, str]]) -> list[Node]:
    """The graph with those dates left out. Nodes that had one are copies."""
    made_up: dict[int, set[str]] = {}
    for node, field in dates:
        made_up.setdefault(id(node), set()).add(field)
    if not made_up:
        return crate.graph
    return [
        {key: value for key, value in node.items() if key not in made_up[id(node)]}
        if id(node) in made_up
        else node
        for node in crate.graph
    ]


def _is_by_arctrl(crate: RoCratePayload) -> bool:
    parts = crate.context if isinstance(crate.context, list) else [crate.context]
    has_its_terms = any(isinstance(part, dict) and part.keys() >= _ARCTRL_TERMS for part in parts)
    return has_its_terms and _is_a(crate.root, "Investigation")


def _anchor(root: Node, studies: list[Node]) -> datetime | None:
    if "sdDatePublished" in root:
        return stamp_of(root["sdDatePublished"])
    published = stamp_of(root.get("datePublished"))
    earlier = (study["dateModified"] for study in studies)
    if published and any(
        is_shortly_before(date, published) and stamp_of(date) != published for date in earlier
    ):
        return published
    return None


def is_shortly_before(value: object, anchor: datetime) -> bool:
    stamp = stamp_of(value)
    return stamp is not None and timedelta() <= anchor - stamp <= _WINDOW


def stamp_of(value: object) -> datetime | None:
    if not isinstance(value, str) or not _STAMP.fullmatch(value):
        return None
    try:
        return datetime.fromisoformat(value.removesuffix("Z"))
    except ValueError:
        return None


def _is_a(node: Node, kind: str) -> bool:
    declared = node.get("additionalType")
    return declared == kind or (isinstance(declared, list) and kind in declared)
