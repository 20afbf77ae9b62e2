"""What `DocumentStore` promises. The use cases' fake must keep it as the real store does."""

import asyncio
from contextlib import aclosing, closing

import pytest
from msgspec import Struct

from arcdock.kernel.compression import unpack
from arcdock.kernel.edits import Edit, unless_stored
from arcdock.store.couchdb import Couch, Database
from arcdock.store.documents import Documents, Schema, keep_highest
from tests.support.fakes import FakeDocuments


class Note(Struct, frozen=True):
    count: int = 0
    # The main one first.
    attached: tuple[str, ...] = ()


NOTES = Schema(
    Note,
    keep_highest(lambda note: note.count),
    attachments_of=lambda note: {name: name for name in note.attached},
)


@pytest.fixture(params=["fake", "couchdb", "couchdb with an index"])
async def store(request, stack, tmp_path):
    if request.param == "fake":
        yield FakeDocuments(lambda note: note.attached)
        return
    work_dir = tmp_path if "index" in request.param else None
    async with aclosing(Couch(stack.couch_settings())) as couch:
        with closing(Documents(Database(couch, "notes"), NOTES, work_dir)) as real:
            yield real


def put(store, id, note, attachment=None):
    return store.change(id, lambda _: Edit(None, note, attachment))


def count_up(note):
    count = note.count + 1 if note else 1
    return Edit(count, Note(count))


async def test_a_change_is_read_back_and_an_unknown_id_is_none(store):
    await put(store, "a/#1 ö", Note(7))
    assert await store.get("a/#1 ö") == Note(7)
    assert await store.get("a/") is None
    assert not await store.is_replicated()


async def test_changes_apply_in_the_order_of_the_calls(store):
    assert await asyncio.gather(*(store.change("a", count_up) for _ in range(5))) == [1, 2, 3, 4, 5]
    assert await store.get("a") == Note(5)


async def test_a_refusal_writes_nothing_and_spoils_no_other_change(store):
    def refuse(_):
        raise LookupError("No.")

    changes = [store.change("a", decide) for decide in (count_up, refuse, count_up)]
    first, refused, last = await asyncio.gather(*changes, return_exceptions=True)
    assert (first, type(refused), last) == (1, LookupError, 2)


async def test_an_edit_without_a_document_writes_nothing(store):
    assert await store.change("a", lambda note: Edit(note)) is None
    assert await store.get("a") is None
    assert await store.change("a", unless_stored(Note(1))) == Note(1)
    assert await store.change("a", unless_stored(Note(2))) == Note(1)


async def test_an_attachment_stays_until_it_is_replaced_or_no_longer_named(store):
    async def main_attachments(**options):
        return list(await store.with_attachments(["a", "unknown"], **options))

    await put(store, "a", Note(1, ("x",)), b"first")
    await put(store, "a", Note(2, ("x",)))
    assert await main_attachments() == [(Note(2, ("x",)), b"first")]

    await put(store, "a", Note(3, ("y", "x")), b"second")
    [(_, packed)] = await main_attachments(packed=True)
    assert unpack(packed) == b"second"
    [(_, named)] = await store.with_named_attachments(["a", "unknown"])
    assert (named("x"), named("y")) == (b"first", b"second")

    await put(store, "a", Note(4, ("y",)))
    [(_, named)] = await store.with_named_attachments(["a"])
    with pytest.raises(KeyError):
        named("x")

    await put(store, "a", Note(5))
    assert await main_attachments() == await main_attachments(packed=True) == [(Note(5), b"")]


async def test_a_guess_is_none_or_a_version_that_was_stored(store):
    assert store.guess("a") is None
    await put(store, "a", Note(1))
    await put(store, "a", Note(2))
    assert store.guess("a") in (None, Note(1), Note(2))
