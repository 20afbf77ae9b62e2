"""The part of a crate's graph that counts as its content."""

from typing import Any

from arcdock.crate.nodes import ROOT_ID, Node
from arcdock.crate.payload import RoCratePayload
from arcdock.crate.stamps import without_made_up_dates

# The peer adds these to each crate that it stores, and arcdock writes them from its settings.
_ON_THE_RDI = ("RDI", "RDI Description", "RDI URL")


def content_of(crate: RoCratePayload) -> list[Node]:
    """The graph without made-up dates, and without the root's comments on its RDI.

    Since the peer makes the root's `comment` a list, here it is one too, or else absent.
    """
    nodes = without_made_up_dates(crate)
    if "comment" not in crate.root:
        return nodes
    root = next(node for node in nodes if node.get("@id") == ROOT_ID)
    ids = {_id_of(node) for node in nodes if _is_on_the_rdi(node)} - {None}
    comments = _comments_of(root)
    left = [one for one in comments if not (_is_on_the_rdi(one) or _id_of(one) in ids)]
    bare = {key: value for key, value in root.items() if key != "comment"}
    bare |= {"comment": left} if left else {}
    nodes = [bare if node is root else node for node in nodes]
    if unlinked := ids.intersection(map(_id_of, comments)):
        unlinked -= {_id_of(one) for node in nodes for one in _comments_of(node)}
        return [node for node in nodes if _id_of(node) not in unlinked]
    return nodes


def _is_on_the_rdi(node: Any) -> bool:
    if type(node) is not dict or node.get("name") not in _ON_THE_RDI:
        return False
    kind = node.get("@type")
    return "Comment" in (kind if type(kind) is list else [kind])


def _comments_of(node: Node) -> list[Any]:
    comments = node.get("comment")
    return comments if type(comments) is list else [] if comments is None else [comments]


def _id_of(node: Any) -> str | None:
    id = node.get("@id") if type(node) is dict else None
    return id if type(id) is str else None
