"""Tells what differs between two crates. The diff is empty exactly if their fingerprints agree."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, takewhile, zip_longest
from operator import eq

from msgspec import Struct

from arcdock.crate.content import content_of
from arcdock.crate.graph import canonical
from arcdock.crate.nodes import ROOT_ID, Node
from arcdock.crate.payload import RoCratePayload

CHANGES_LISTED = 1000

_VALUE_LENGTH = 10_000
_CONTEXT_LENGTH = 100
# An entity's id is shortened to this, since each of its changes repeats it.
_NAME_LENGTH = 250


class Change(Struct, frozen=True):
    """One property's change. Text is shown as it is, other values as JSON, and absence as None."""

    entity: str
    property: str
    before: str | None
    after: str | None


class Diff(Struct, frozen=True):
    changes: tuple[Change, ...] = ()
    # How many changes there are beyond the first CHANGES_LISTED.
    omitted: int = 0


def diff(before: RoCratePayload | None, after: RoCratePayload) -> Diff:
    """The root comes first. The entity "" stands for the file itself, and for nodes with no id."""
    changes = _changes(before, after)
    return Diff(tuple(islice(changes, CHANGES_LISTED)), sum(1 for _ in changes))


def _changes(before: RoCratePayload | None, after: RoCratePayload) -> Iterator[Change]:
    old, new = _by_id(before), _by_id(after)
    for entity in sorted(old.keys() | new.keys(), key=lambda id: (id != ROOT_ID, id)):
        for gone, come in zip_longest(*_unmatched(old[entity], new[entity])):
            found = list(_between(_short(entity), gone or {}, come or {}))
            # Only an empty node has no property to show.
            yield from found or [
                Change(_short(entity), "", *(_braces(one) for one in (gone, come)))
            ]
    yield from _between("", _envelope(before), _envelope(after))


def _by_id(crate: RoCratePayload | None) -> defaultdict[str, list[Node]]:
    nodes = defaultdict(list)
    for node in content_of(crate) if crate else ():
        id = node.get("@id")
        nodes[id if type(id) is str else ""].append(node)
    return nodes


def _envelope(crate: RoCratePayload | None) -> Node:
    return {"@context": crate.context, **(crate.model_extra or {})} if crate else {}


def _unmatched(old: list[Node], new: list[Node]) -> tuple[list[Node], list[Node]]:
    """Of the nodes with one id, those that have no equal on the other side."""
    left: defaultdict[bytes, list[Node]] = defaultdict(list)
    for node in old:
        left[canonical(node)].append(node)
    come = []
    for text, node in sorted(((canonical(node), node) for node in new), key=lambda one: one[0]):
        if left[text]:
            left[text].pop()
        else:
            come.append(node)
    return [node for text in sorted(left) for node in left[text]], come


def _between(entity: str, old: Node, new: Node) -> Iterator[Change]:
    for key in sorted(old.keys() | new.keys()):
        texts = [_json_of(node, key) for node in (old, new)]
        if texts[0] == texts[1]:
            continue
        plain = [
            value if type(value := node.get(key)) is str else text
            for node, text in zip((old, new), texts, strict=True)
        ]
        # Where plain texts are alike, as for 1 and "1", only JSON shows the difference.
        yield Change(entity, _short(key), *_cut(*(texts if plain[0] == plain[1] else plain)))


def _json_of(node: Node, key: str) -> str | None:
    """A property's canonical JSON. The key is encoded too, as it decides whether order counts."""
    if key not in node:
        return None
    return canonical({key: node[key]})[len(canonical(key)) + 2 : -1].decode()


def _cut(before: str | None, after: str | None) -> tuple[str | None, str | None]:
    """Long values are shown from shortly before their first difference."""
    if max(len(before or ""), len(after or "")) <= _VALUE_LENGTH:
        return before, after
    alike = takewhile(bool, map(eq, before or "", after or ""))
    start = max(sum(alike) - _CONTEXT_LENGTH, 0)
    end = start + _VALUE_LENGTH

    def part(text: str | None) -> str | None:
        return text and "…" * bool(start) + text[start:end] + "…" * (len(text) > end)

    return part(before), part(after)


def _short(name: str) -> str:
    half = _NAME_LENGTH // 2
    return name if len(name) <= _NAME_LENGTH else f"{name[:half]}…{name[1 - half :]}"


def _braces(node: Node | None) -> str | None:
    return None if node is None else "{}"
