"""Where a scenario's crates come from: the generator, or a file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from benchmarks.crates import generate

SIZES = {"tiny": "1.5 KB", "small": "9 KB", "medium": "30 KB", "large": "480 KB"}


class Source(Protocol):
    @property
    def label(self) -> str: ...

    def crate(self, identifier: str, seed: int, visit: int = 0, one_line: bool = False) -> bytes:
        """The crate as the RDI sends it on its first `visit`, again unchanged, and then edited."""


@dataclass(frozen=True)
class Generated:
    shape: str
    scale: float = 1

    @property
    def label(self) -> str:
        return SIZES[self.shape]

    def crate(self, identifier: str, seed: int, visit: int = 0, one_line: bool = False) -> bytes:
        return generate(
            self.shape,
            seed,
            identifier=identifier,
            revision=visit // 2,
            serialisation=visit,
            scale=self.scale,
            one_line=one_line,
        )


class FromFile:
    """One crate under many identifiers. An edit changes its description."""

    def __init__(self, path: Path) -> None:
        text = path.read_bytes()
        self.label = path.stem
        self._indent = 2 if b"\n" in text.strip() else None
        self._crate = json.loads(text)
        roots = [node for node in self._crate["@graph"] if node.get("@id") == "./"]
        if not roots:
            raise ValueError('it has no node with "@id": "./"')
        self._root = roots[0]
        self._description = self._root.get("description", "")

    def crate(self, identifier: str, seed: int, visit: int = 0, one_line: bool = False) -> bytes:
        self._root["identifier"] = identifier
        self._root["description"] = "Edited." if visit // 2 else self._description
        indent = None if one_line else self._indent
        separators = (",", ": " if indent else ":")
        return json.dumps(self._crate, indent=indent, separators=separators).encode()
