"""The change feed on the real CouchDB, without a stack."""

import random
from contextlib import aclosing, closing
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from arcdock.ingest.arcs.adapters.documents import ARC_DOCUMENTS
from arcdock.ingest.history.adapters import (
    CHANGE_DOCUMENTS,
    Batch,
    LoggedChanges,
    with_state_table,
)
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.edits import Edit
from arcdock.kernel.parameters import page_token
from arcdock.store.couchdb import Couch, Database
from arcdock.store.documents import Documents
from tests.crate.samples import crate_bytes
from tests.ingest.fakes import IngestWorld


@pytest.fixture
async def feed(couchdb, tmp_path):
    world = IngestWorld()

    async def put(rdi, identifier, version=0):
        crate = crate_bytes(identifier, version=version)
        arc = (await world.ingestion.upload(OPERATOR, rdi, crate)).arc
        await arcs.change(arc.arc_id, lambda _: Edit(None, replace(arc, past=()), crate))
        return arc

    async def follow(copy, cursor, rdi=None):
        while True:
            found, cursor = await changes.page(rdi and frozenset({rdi}), cursor, 3)
            copy.update({arc.identifier: arc.revision for arc in found})
            if not found:
                return cursor

    async with aclosing(Couch(couchdb.couch_settings())) as couch:
        arcs = Documents(Database(couch, "arcs"), with_state_table(ARC_DOCUMENTS), tmp_path)
        log = Documents(Database(couch, "changes"), CHANGE_DOCUMENTS, tmp_path)
        changes = LoggedChanges(arcs, log)
        with closing(arcs), closing(log):
            yield SimpleNamespace(put=put, follow=follow, log=log, arcs=arcs)


async def test_a_cursor_does_not_move_with_other_rdis(feed):
    await feed.put("own", "a")
    cursor = await feed.follow({}, "", "own")
    for number in range(3):
        await feed.put("other", f"b{number}")
        await feed.follow({}, "")
    assert await feed.follow({}, cursor, "own") == cursor


async def test_the_log_stays_small_and_each_old_cursor_still_leads_to_the_stores_state(feed):
    dice, state, copy, cursor, followers = random.Random(3), {}, {}, "", []
    for night in range(30):
        for name in dice.sample("abcdef", 3):
            state[name] = (await feed.put("own", name, night)).revision
        cursor = await feed.follow(copy, cursor)
        followers.append((dict(copy), cursor))
    [(entries,)] = await feed.log.query("SELECT count(*) FROM entries")
    assert entries < 30  # Of the 90 that were written.
    for copy, cursor in followers[::3]:
        await feed.follow(copy, cursor)
        assert copy == state


@pytest.mark.parametrize("shows", ["nothing", "an earlier revision"])
async def test_a_follower_misses_nothing_that_the_index_lacks_for_a_moment(feed, shows):
    """That can happen in a cluster while shards move, after another replica has logged the ARC."""
    earlier = await feed.put("own", "a")
    cursor = await feed.follow(copy := {}, "")
    await feed.put("own", "a", 1)
    await feed.follow({}, "")
    mirrored, lagging = feed.arcs.mirrored, iter([None if shows == "nothing" else earlier])
    feed.arcs.mirrored = lambda id: next(lagging, mirrored(id))
    await feed.follow(copy, await feed.follow(copy, cursor))
    assert copy == {"a": 2}


async def test_an_entry_whose_arc_a_restore_has_lost_holds_no_follower_up(feed):
    await feed.log.change("0" * 12, lambda _: Edit(None, Batch(0, "t" * 12, [("a", "own", "1A")])))
    await feed.put("own", "b")
    await feed.follow(copy := {}, "")
    assert copy == {"b": 1}


async def test_a_cursor_of_format_2_goes_on(feed):
    for name in "ab":
        await feed.put("own", name)
    await feed.follow({}, "")
    seal = f"{(await feed.log.get('0' * 12)).token}0"
    await feed.put("own", "c")
    for position, expected in ((1, "c"), (0, "abc")):
        await feed.follow(copy := {}, page_token((position, seal)))
        assert copy.keys() == set(expected)


def test_two_replicas_that_prune_one_batch_do_not_contest_it():
    batch = Batch(0, "token", [("a", "own", "1A")])
    pruned = replace(batch, entries=[], pruned=1)
    assert CHANGE_DOCUMENTS.merge([batch, pruned])[1] == pruned
    assert CHANGE_DOCUMENTS.merge([batch, replace(batch, token="rival")])[1].contested
