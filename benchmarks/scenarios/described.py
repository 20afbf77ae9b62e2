"""A public RDI of well described datasets. It takes long to fill, so scenarios share it."""

import json
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.crates import Node
from benchmarks.scenarios.scale import fill
from benchmarks.session import Arcs, Session
from benchmarks.sources import Generated

PUBLIC_RDI = "bench-199"


@dataclass(frozen=True)
class Described:
    """The 9 KB crate, with a word that all share, and for most a DOI, a place and a period."""

    label = "9 KB"

    def crate(self, identifier: str, seed: int, visit: int = 0, one_line: bool = False) -> bytes:
        crate = json.loads(Generated("small").crate(identifier, seed, visit, one_line=True))
        root = root_of(crate)
        root["description"] += " Böden."
        if seed % 10:
            dice = Random(seed)
            south, west, year = dice.uniform(-60, 60), dice.uniform(-180, 179), 1980 + seed % 40
            root["sameAs"] = f"https://doi.org/10.5555/{identifier}"
            root["spatialCoverage"] = {"geo": {"box": f"{south} {west} {south + 1} {west + 1}"}}
            root["temporalCoverage"] = f"{year}/{year + 2}"
        return json.dumps(crate, separators=(",", ":")).encode()


def root_of(crate: Node) -> Node:
    graph: list[Node] = crate["@graph"]
    return next(node for node in graph if node["@id"] == "./")


def settings(folder: Path) -> dict[str, str]:
    """They make one RDI public."""
    rdis = [
        {"name": (name := f"bench-{number}"), "public": name == PUBLIC_RDI} for number in range(200)
    ]
    (file := folder / "rdis.yaml").write_text(json.dumps({"rdis": rdis}))
    return {"ARCDOCK_RDIS_FILE": str(file)}


async def fill_public_rdi(session: Session, count: int) -> Arcs:
    """Adds ARCs until it has so many, and gives all of them."""
    if (lacking := count - len(session.public_seeds)) > 0:
        added = await fill(session, Described(), lacking, PUBLIC_RDI, partial=True)
        session.public_seeds |= added.seeds
    return Arcs(PUBLIC_RDI, Described(), session.public_seeds.copy())
