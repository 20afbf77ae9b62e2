"""What a scenario reports."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

LOAD_GENERATOR = "load generator"


@dataclass
class Result:
    """One timed piece of work. `count` is its ARCs or reads; the latencies are per request."""

    server: str
    scenario: str
    case: str
    count: int = 0
    seconds: float = 0
    p50_ms: float | None = None
    p99_ms: float | None = None
    cpu_seconds: dict[str, float] = field(default_factory=dict)
    # By process, at the moment when their sum was highest.
    memory_mb: dict[str, float] = field(default_factory=dict)
    # Cores that other programs kept busy meanwhile. Above a tenth or so, rates are too low.
    foreign_cores: float = 0
    # Figures that only this scenario has.
    figures: dict[str, float] = field(default_factory=dict)
    # What only this scenario has to show, as text.
    table: str = ""
    # Wrong results. With any of them, the times do not stand for the work that was asked.
    faults: list[str] = field(default_factory=list)

    @property
    def rate(self) -> float | None:
        return self.count / self.seconds if self.count and self.seconds else None

    @property
    def peak_mb(self) -> float | None:
        return sum(self.memory_mb.values()) or None

    @property
    def spent_seconds(self) -> float:
        """The CPU time of the server and its command."""
        return sum(used for name, used in self.cpu_seconds.items() if name != LOAD_GENERATOR)

    @property
    def is_disturbed(self) -> bool:
        # CPU time is counted in ticks, which are too coarse for a short part.
        return self.foreign_cores > 0.2 and self.seconds > 0.5

    @property
    def cpu_ms_each(self) -> dict[str, float]:
        if not self.count:
            return {}
        return {name: 1000 * seconds / self.count for name, seconds in self.cpu_seconds.items()}

    def note_latencies(self, seconds: Iterable[float]) -> None:
        ordered = sorted(seconds)
        self.p50_ms = 1000 * _percentile(ordered, 50)
        self.p99_ms = 1000 * _percentile(ordered, 99)

    def note_faults(self, faults: Iterable[str | None]) -> None:
        """Takes the verdict on each item, None for a right one, and keeps the commonest faults."""
        counts = Counter(fault for fault in faults if fault)
        commonest = counts.most_common(3)
        self.faults += [f"{count} x {fault}" if count > 1 else fault for fault, count in commonest]
        if others := counts.total() - sum(count for _, count in commonest):
            self.faults.append(f"{others} more")


def _percentile(ordered: Sequence[float], percent: int) -> float:
    return ordered[math.ceil(len(ordered) * percent / 100) - 1]
