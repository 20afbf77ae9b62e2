"""Tells whether two crates have the same content, and roughly where they differ."""

import hashlib
import zlib
from collections import defaultdict
from typing import Any

import msgspec

from arcdock.crate.payload import ROOT_ID, RoCratePayload, text_of
from arcdock.crate.stamps import without_made_up_dates

# Raise it with any change to what counts as the same content. Ingest then fingerprints a stored
# crate again before it compares, so that no ARC looks changed.
RULE_VERSION = 1

_MAX_PARTS = 40
_MAX_PART_NAME = 60
_encode = msgspec.json.Encoder(order="sorted", decimal_format="number").encode


class Fingerprint(msgspec.Struct, frozen=True):
    hash: str
    rule: int
    # A checksum for each property of the root and for each type of entity.
    parts: dict[str, int]

    def differences(self, other: "Fingerprint") -> list[str]:
        names = self.parts.keys() | other.parts.keys()
        return sorted(name for name in names if self.parts.get(name) != other.parts.get(name))


def fingerprint(crate: RoCratePayload) -> Fingerprint:
    # Sums do not depend on order, and spare joining the nodes of each type.
    parts: defaultdict[str, int] = defaultdict(int)
    nodes = []
    for node in without_made_up_dates(crate):
        text = _canonical(node)
        nodes.append(text)
        if node.get("@id") == ROOT_ID:
            for key in node.keys() - {"@id"}:
                parts[key] += zlib.crc32(_canonical({key: node[key]}))
        else:
            kind = node.get("@type")
            kind = kind if type(kind) is str else text_of(kind) or "untyped"
            parts[kind + " entities"] += zlib.crc32(text)
    frame = _canonical({"@context": crate.context, **(crate.model_extra or {})})
    parts["@context"] += zlib.crc32(frame)
    nodes.sort()
    digest = hashlib.sha256(frame)
    for start in range(0, len(nodes), 1000):
        digest.update(b"".join(nodes[start : start + 1000]))
    return Fingerprint(digest.hexdigest(), RULE_VERSION, _bounded(parts))


def _canonical(node: dict[str, Any]) -> bytes:
    text = _encode(node)
    return _encode(_with_sorted_parts(node)) if b'"hasPart":[' in text else text


def _with_sorted_parts(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_sorted_parts(item) for item in value]
    if not isinstance(value, dict):
        return value
    copy = {key: _with_sorted_parts(item) for key, item in value.items()}
    if isinstance(copy.get("hasPart"), list):
        copy["hasPart"].sort(key=_encode)
    return copy


def _bounded(parts: dict[str, int]) -> dict[str, int]:
    kept: dict[str, int] = {}
    for rank, name in enumerate(sorted(parts)):
        key = name[:_MAX_PART_NAME] if rank < _MAX_PARTS else "other parts"
        kept[key] = (kept.get(key, 0) + parts[name]) & 0xFFFFFF
    return kept
