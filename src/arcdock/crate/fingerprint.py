"""Tells whether two crates have the same content, and roughly where they differ."""

import hashlib
import re
from collections import defaultdict
from itertools import batched, compress, count
from typing import Any

import msgspec

from arcdock.crate.content import content_of
from arcdock.crate.graph import unwrapped
from arcdock.crate.nodes import ROOT_ID, UNORDERED, Node
from arcdock.crate.payload import RoCratePayload, text_of
from arcdock.crate.stamps import stamped_dates, without
from arcdock.crate.terms import term_of

# Raise it with any change to what counts as the same content. Ingest then fingerprints a stored
# crate again before it compares, so that no ARC looks changed.
RULE_VERSION = 3

_MAX_PARTS = 40
_MAX_PART_NAME = 60
_MAX_FILLED = 100
_encode = msgspec.json.Encoder(order="sorted", decimal_format="number").encode


class Fingerprint(msgspec.Struct, frozen=True):
    hash: str
    rule: int
    # A checksum for each property of the root and for each type of entity.
    parts: dict[str, int]
    # The properties of the root that have a value.
    filled: tuple[str, ...] = ()
    # The digest of the latest text with this content, by which a repeat is known without parsing.
    text: str = ""

    def differences(self, other: "Fingerprint") -> list[str]:
        names = self.parts.keys() | other.parts.keys()
        return sorted(name for name in names if self.parts.get(name) != other.parts.get(name))


def fingerprint(crate: RoCratePayload) -> Fingerprint:
    return _fingerprint(crate, content_of(crate), _ORDER)


def hash_by_rule_2(crate: RoCratePayload) -> str:
    """The hash under rule 2, by which stored ARCs still block content that was reverted then."""
    return _fingerprint(crate, without(crate, stamped_dates(crate)), _Order(("hasPart",))).hash


def _fingerprint(crate: RoCratePayload, content: list[Node], order: "_Order") -> Fingerprint:
    by_type: defaultdict[str, list[Node]] = defaultdict(list)
    roots = []
    for node in content:
        kind = node.get("@type")
        if node.get("@id") == ROOT_ID:
            roots.append(node)
        else:
            by_type[kind if type(kind) is str else text_of(kind) or "untyped"].append(node)
    parts = [(f"{kind} entities", order.digest(nodes)) for kind, nodes in by_type.items()]
    parts.append(
        ("@context", order.digest([{"@context": crate.context, **(crate.model_extra or {})}]))
    )
    whole = hashlib.sha256(order.digest(roots))
    for _, digest in sorted(parts):
        whole.update(digest)
    for root in roots:
        parts += [
            (key, order.digest([{key: value}])) for key, value in root.items() if key != "@id"
        ]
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


class _Order:
    """Digests nodes, ignoring the order of the nodes, their keys and the `unordered` arrays."""

    def __init__(self, unordered: tuple[str, ...]) -> None:
        self._unordered = unordered
        # The pattern finds a bracket and looks back for the key, since brackets are rare and found
        # fast.
        keys = "|".join(rf'(?<="{key}":\[)' for key in unordered)
        self._has_unordered = re.compile(rf"\[(?:{keys})".encode()).search

    def digest(self, nodes: list[Node]) -> bytes:
        texts = list(map(_encode, nodes))
        for index in compress(count(), map(self._has_unordered, texts)):
            texts[index] = _encode(self._sorted(nodes[index]))
        texts.sort()
        digest = hashlib.sha256()
        for some in batched(texts, 1000):
            digest.update(b"".join(some))
        return digest.digest()

    def _sorted(self, value: Any) -> Any:
        """A copy with the `unordered` arrays sorted. It descends only into values that have one."""

        def within(item: Any) -> Any:
            is_plain = type(item) is str or not self._has_unordered(_encode(item))
            return item if is_plain else self._sorted(item)

        if type(value) is list:
            return [within(item) for item in value]
        copy = {key: within(item) for key, item in value.items()}
        for key in self._unordered:
            if type(copy.get(key)) is list:
                copy[key] = sorted(copy[key], key=_encode)
        return copy


_ORDER = _Order(UNORDERED)


def _checksums(parts: list[tuple[str, bytes]]) -> dict[str, int]:
    kept: dict[str, int] = {}
    for name, digest in sorted(parts):
        key = name[:_MAX_PART_NAME] if len(kept) < _MAX_PARTS else "other parts"
        kept[key] = (kept.get(key, 0) + int.from_bytes(digest[:3])) & 0xFFFFFF
    return kept
