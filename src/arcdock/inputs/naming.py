"""Gives an identifier to a crate whose root has none, as most lab notebooks export it."""

from collections.abc import Iterable
from itertools import islice

import msgspec
from msgspec.structs import replace

from arcdock.contracts.submission import Item
from arcdock.crate.nodes import ROOT_ID
from arcdock.crate.payload import InvalidCrateError, read_crate
from arcdock.crate.text import as_utf8
from arcdock.kernel.errors import ArcdockError, InvalidError


def with_identifier(items: Iterable[Item], identifier: str) -> Item:
    """The one item, with the identifier in its root. Raises InvalidError if it cannot take one.

    An item that is wrong in another way stays as it is, so that its own fault is reported.
    """
    found = list(islice(items, 2))
    if len(found) != 1:
        raise InvalidError("--identifier is for exactly one crate.")
    [item] = found
    try:
        own = read_crate(as_utf8(item.crate)).identifier
    except InvalidCrateError as refusal:
        if any(problem.type == "identifier_missing" for problem in refusal.problems):
            return replace(item, crate=_named(as_utf8(item.crate), identifier))
        return item
    except ArcdockError:
        return item
    if own != identifier.strip():
        raise InvalidError(f'{item.place} has an identifier, "{own}". Leave --identifier out.')
    return item


def _named(crate: bytes, identifier: str) -> bytes:
    """The crate with the identifier in its root. All other values stay byte for byte."""
    document = msgspec.json.decode(crate, type=dict[str, msgspec.Raw])
    graph = msgspec.json.decode(document["@graph"], type=list[msgspec.Raw])
    nodes = list(map(msgspec.json.decode, graph))
    at = next(at for at, one in enumerate(nodes) if type(one) is dict and one.get("@id") == ROOT_ID)
    root = msgspec.json.decode(graph[at], type=dict[str, msgspec.Raw])
    named = [*graph[:at], {**root, "identifier": identifier.strip()}, *graph[at + 1 :]]
    return msgspec.json.encode({**document, "@graph": named})
