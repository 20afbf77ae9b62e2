"""What scenarios share while one server runs."""

import itertools
import secrets
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path

from arcdock.kernel.ids import arc_id_of
from benchmarks.meter import metered
from benchmarks.results import Result
from benchmarks.servers import Server
from benchmarks.sources import Source

CONNECTIONS = 10
# The ARCs of the small store that features are also timed in.
FEW = 100


@dataclass(frozen=True)
class Plan:
    """How much work a run does."""

    sources: Sequence[Source]
    # The aim for each timed part. Counts follow from it, so a slow server gets fewer ARCs.
    seconds: float
    idle_seconds: float
    rdi_size: int
    # The biggest crate of `huge`, as a share of 3 MB.
    huge_share: float
    # Files or folders of records, how many of each to take, the program that pushes and
    # pulls, and its arguments if they are served elsewhere.
    records: Sequence[Path] = ()
    sample: int | None = None
    # For `fidelity`: what the records of one folder say of seven fields.
    labels: Path | None = None
    program: str = "arcdock"
    pull: str = ""
    # For `night`: the command that pulls those records into the peer.
    harvester: str = ""


@dataclass(frozen=True)
class Arcs:
    """ARCs of one RDI, by identifier and seed."""

    rdi: str
    source: Source
    seeds: dict[str, int]

    def __len__(self) -> int:
        return len(self.seeds)

    def ids(self) -> list[str]:
        return [arc_id_of(identifier, self.rdi) for identifier in self.seeds]

    def crates(self, visit: int = 0, one_line: bool = False) -> list[bytes]:
        return [self.source.crate(*arc, visit, one_line) for arc in self.seeds.items()]


class Session:
    def __init__(self, server: Server, plan: Plan) -> None:
        self.server = server
        self.plan = plan
        # The ARCs that the public RDI has so far.
        self.public_seeds: dict[str, int] = {}
        self._rdis = itertools.count()
        self._seeds = itertools.count()
        # Keeps identifiers new on a server that has been measured before.
        self._token = secrets.token_hex(3)

    def new_rdi(self) -> str:
        return f"bench-{next(self._rdis)}"

    def new_arcs(self, source: Source, count: int, rdi: str | None = None) -> Arcs:
        """No seed is used twice, so that no cache in the server meets a crate again."""
        seeds = {f"arc-{self._token}-{seed}": seed for seed in itertools.islice(self._seeds, count)}
        return Arcs(rdi or self.new_rdi(), source, seeds)

    def result(self, scenario: str, case: str) -> Result:
        return Result(self.server.name, scenario, case)

    def metered(self, result: Result) -> AbstractAsyncContextManager[None]:
        return metered(result, self.server.pid)

    async def sized(
        self, run: Callable[[int], Awaitable[Result]], least: int, most: int, stretch: float = 1
    ) -> Result:
        """Runs with more ARCs until a round lasts long enough. The rounds before it warm up."""
        aim, count = self.plan.seconds * stretch, least
        while True:
            result = await run(count)
            if result.faults or result.seconds >= 0.6 * aim or count == most:
                return result
            count = min(most, round(count * aim / result.seconds))
