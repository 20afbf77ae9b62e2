"""When a comparison holds what has vanished. tests/gitsync has it on the real stack."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from arcdock.contracts.syncs import ListedRepository
from arcdock.crate.fingerprint import RULE_VERSION, Fingerprint
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus, EventType, Sync, SyncState
from arcdock.ingest.comparison.model import Comparison
from arcdock.ingest.comparison.use_cases import Comparing
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.rdis import KnownRdis

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def synced(rdi, count):
    rest = Fingerprint("", RULE_VERSION, {}), 0, ArcStatus.ACTIVE, NOW, NOW, NOW
    return [Arc(rdi, f"{n:04}", None, 1, *rest, Sync(SyncState.SYNCED)) for n in range(count)]


async def compare(kept, gone):
    arcs = {arc.arc_id: arc for arc in sorted(kept + gone, key=lambda a: (a.rdi, a.identifier))}

    async def listing():
        yield [ListedRepository(arc.arc_id, "") for arc in kept]

    async def owners_of(listed):
        return [arcs[one.name] for one in listed]

    async def page(_, after, limit):
        return [arc for arc in arcs.values() if (arc.rdi, arc.identifier) > after][:limit]

    async def apply(steps):
        return [changed for arc_id, step in steps if (changed := step(arcs[arc_id]))]

    index, outbox = SimpleNamespace(page=page), SimpleNamespace(apply=apply)
    comparing = Comparing(listing, owners_of, index, outbox, KnownRdis(), lambda: NOW)
    return await comparing.compare(OPERATOR)


@pytest.mark.parametrize(
    ("total", "gone", "holds"),
    [(3, 3, False), (20, 4, False), (19, 4, True), (1000, 100, False), (1000, 101, True)],
)
async def test_a_large_share_or_number_is_held(total, gone, holds):
    arcs = synced("edal", total)
    expected = Comparison(held=gone) if holds else Comparison(vanished=gone)
    assert await compare(arcs[gone:], arcs[:gone]) == expected


async def test_a_share_counts_in_one_rdi_and_in_all():
    assert await compare(synced("large", 100), synced("small", 4)) == Comparison(held=4)
    assert await compare([], synced("a", 2) + synced("b", 2)) == Comparison(held=4)


async def test_what_was_synced_during_the_listing_or_was_never_synced_is_not_missed():
    late = [arc.noting(EventType.GIT_PUSH_SUCCESS, "", NOW) for arc in synced("late", 5)]
    imported = [replace(arc, sync=Sync(SyncState.UNVERIFIED)) for arc in synced("imported", 5)]
    assert await compare([], late + imported) == Comparison()
