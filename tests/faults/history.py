"""What the clients sent and were told, in the order in which it happened."""

import hashlib
import json
import math
import re
import time
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field

# What a read gives where there is no such ARC.
ABSENT = -1
_VERSION = re.compile(rb"version (\d+)\.")


def arc_id_of(identifier, rdi):
    return hashlib.sha256(f"{identifier}:{rdi}".encode()).hexdigest()


def root_of(crate):
    return next(node for node in crate["@graph"] if node["@id"] == "./")


def version_in(crate):
    """Each generated crate names its version in its description."""
    found = _VERSION.search(crate)
    return int(found[1]) - 1 if found else None


@dataclass
class Upload:
    """One upload with all its retries. Without an answer, it may or may not have taken effect."""

    version: int
    harvest_id: str | None
    began: float = field(default_factory=time.monotonic)
    acknowledged: float = math.inf
    outcome: str | None = None
    # When its client hung up for good.
    given_up: float = math.inf
    # Its one and only attempt got a 409.
    refused: bool = False
    # Of its bytes, and the number of the revision that its reply named.
    digest: int = 0
    revision: int | None = None
    # When a backup that lacks it was restored.
    lost: float = math.inf


@dataclass
class Read:
    """`version` is None where the bytes are not those of any upload."""

    version: int | None
    began: float
    ended: float


@dataclass
class ArcHistory:
    rdi: str
    identifier: str
    # Clients send it different contents at once, so no order of revisions is expected.
    raced: bool = False
    # All its uploads go into one harvest that has no Idempotency-Key.
    sent_twice: bool = False
    uploads: list[Upload] = field(default_factory=list)
    reads: list[Read] = field(default_factory=list)
    digests: set[int] = field(default_factory=set)
    # Each commit at which the API called it synced, with the revision that it named.
    claims: dict[str, int] = field(default_factory=dict)

    @property
    def arc_id(self):
        return arc_id_of(self.identifier, self.rdi)

    @property
    def kept(self):
        return [upload for upload in self.uploads if upload.lost == math.inf]

    @property
    def lost(self):
        return [upload for upload in self.uploads if upload.lost < math.inf]

    def __str__(self):
        return f"{self.identifier} of {self.rdi} ({self.arc_id[:12]})"


@dataclass
class HarvestHistory:
    rdi: str
    # One for each reply to its opening, and to its ending.
    ids: list[str] = field(default_factory=list)
    endings: list[dict] = field(default_factory=list)
    sent: set[str] = field(default_factory=set)
    acknowledged: dict[str, str] = field(default_factory=dict)
    invalid_sent: int = 0
    invalid_refused: int = 0
    began: float = field(default_factory=time.monotonic)


@dataclass(frozen=True)
class Violation:
    """`promise` is its number in the manual, or 0 for a reply that the contract does not allow."""

    promise: int
    text: str


@dataclass
class History:
    arcs: dict[str, ArcHistory] = field(default_factory=dict)
    harvests: dict[str, list[HarvestHistory]] = field(default_factory=lambda: defaultdict(list))
    faults: list[dict] = field(default_factory=list)
    statuses: Counter = field(default_factory=Counter)
    # The ids of ARCs that began after a backup which was then restored.
    lost_arcs: set[str] = field(default_factory=set)
    # What was seen to be wrong at once.
    violations: list[Violation] = field(default_factory=list)

    def arc(self, rdi, identifier, **traits):
        new = ArcHistory(rdi, identifier, **traits)
        return self.arcs.setdefault(new.arc_id, new)

    def roll_back(self, backed_up, restored):
        """Notes a restore. No client was waiting for a reply at either of the two times."""
        for upload in (upload for arc in self.arcs.values() for upload in arc.kept):
            if upload.began > backed_up:
                upload.lost = restored
        for harvests in self.harvests.values():
            harvests[:] = [harvest for harvest in harvests if harvest.began < backed_up]

    def note(self, promise, text):
        self.violations.append(Violation(promise, text))

    def save(self, path):
        document = {
            "violations": [asdict(violation) for violation in self.violations],
            "faults": self.faults,
            "statuses": self.statuses,
            "arcs": {arc_id: asdict(arc) for arc_id, arc in self.arcs.items()},
            "harvests": [asdict(found) for each in self.harvests.values() for found in each],
        }
        path.write_text(json.dumps(document, indent=1, default=sorted))
