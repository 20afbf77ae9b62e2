"""Tells whether two crates have the same content, and roughly where they differ."""

import hashlib
import re
from collections import defaultdict
from itertools import batched, compress, count
from typing import Any

import msgspec

from arcdock.crate.graph import unwrapped
from arcdock.crate.nodes import ROOT_ID, Node
from arcdock.crate.payload import RoCratePayload, text_of
from arcdock.crate.stamps import without_made_up_dates
from arcdock.crate.terms import term_of

# Raise it with any change to what counts as the same content. Ingest then fingerprints a stored
# crate again before it compares, so that no ARC looks changed.
RULE_VERSION = 2

_MAX_PARTS = 40
_MAX_PART_NAME = 60
_MAX_FILLED = 100
_has_parts = re.compile(rb'hasPart":\[').search
_encode = msgspec.json.Encoder(order="sorted", decimal_format="number").encode


class Fingerprint(msgspec.Struct, frozen=True):
    hash: str
    rule: int
    # A checksum for each property of the root and for each type of entity.
    parts: dict[str, int]
    # The properties of the root that have a value.
    filled: tuple[str, ...] = ()
    # The digest of the latest text that had this content, by which the next is known unparsed.
    text: str = ""

    def differences(self, other: "Fingerprint") -> list[str]:
        names = self.parts.keys() | other.parts.keys()
        return sorted(name for name in names if self.parts.get(name) != other.parts.get(name))


def fingerprint(crate: RoCratePayload) -> Fingerprint:
    by_type: defaultdict[str, list[Node]] = defaultdict(list)
    roots = []
    for node in without_made_up_dates(crate):
        kind = node.get("@type")
        if node.get("@id") == ROOT_ID:
            roots.append(node)
        else:
            by_type[kind if type(kind) is str else text_of(kind) or "untyped"].append(node)
    parts = [(f"{kind} entities", _digest(nodes)) for kind, nodes in by_type.items()]
    parts.append(("@context", _digest([{"@context": crate.context, **(crate.model_extra or {})}])))
    whole = hashlib.sha256(_digest(roots))
    for _, digest in sorted(parts):
        whole.update(digest)
    for root in roots:
        parts += [(key, _digest([{key: value}])) for key, value in root.items() if key != "@id"]
    return Fingerprint(whole.hexdigest(), RULE_VERSION, _checksums(parts), _filled(roots))


def _filled(roots: list[Node]) -> tuple[str, ...]:
    names = {
        term_of(key)[:_MAX_PART_NAME]
        for root in roots
        for key, value in root.items()
        if not key.startswith("@") and any(map(_is_value, unwrapped(value)))
    }
    return tuple(sorted(names)[:_MAX_FILLED])


def _is_value(value: Any) -> bool:
    return bool(value.strip()) if type(value) is str else value != {}


def _digest(nodes: list[Node]) -> bytes:
    """Does not depend on the order of the nodes, of their keys, or of any `hasPart`."""
    texts = list(map(_encode, nodes))
    for index in compress(count(), map(_has_parts, texts)):
        texts[index] = _encode(_sorted_parts(nodes[index]))
    texts.sort()
    digest = hashlib.sha256()
    for some in batched(texts, 1000):
        digest.update(b"".join(some))
    return digest.digest()


def _sorted_parts(value: Any) -> Any:
    """A copy with each `hasPart` in order. It descends only where there is one."""

    def within(item: Any) -> Any:
        return _sorted_parts(item) if type(item) is not str and _has_parts(_encode(item)) else item

    if type(value) is list:
        return [within(item) for item in value]
    copy = {key: within(item) for key, item in value.items()}
    if type(copy.get("hasPart")) is list:
        copy["hasPart"] = sorted(copy["hasPart"], key=_encode)
    return copy


def _checksums(parts: list[tuple[str, bytes]]) -> dict[str, int]:
    kept: dict[str, int] = {}
    for name, digest in sorted(parts):
        key = name[:_MAX_PART_NAME] if len(kept) < _MAX_PARTS else "other parts"
        kept[key] = (kept.get(key, 0) + int.from_bytes(digest[:3])) & 0xFFFFFF
    return kept
