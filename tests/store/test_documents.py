"""The store on one CouchDB, when its process stalls or its own index is damaged or outdated."""

import asyncio
import time
from contextlib import aclosing, asynccontextmanager, closing, suppress

import pytest

from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import UnavailableError
from arcdock.store import pauses
from arcdock.store.couchdb import Couch, Database
from arcdock.store.documents import Documents, Schema
from arcdock.store.mirror import Mirror, Table
from arcdock.store.revisions import Position, Revision

NUMBERS = Table("numbers", key=("number",), values=())
SCHEMA = Schema(int, lambda found: (max(found),) * 2, (NUMBERS,), lambda n: [(NUMBERS, (n,))])


@pytest.fixture
def opened(stack, tmp_path):
    settings = stack.couch_settings()

    @asynccontextmanager
    async def open_store(folder=tmp_path):
        async with aclosing(Couch(settings)) as couch:
            with closing(Documents(Database(couch, "numbers"), SCHEMA, folder)) as store:
                yield store

    return open_store


def put(store, id, number):
    return store.change(id, lambda _: Edit(None, number))


async def numbers(store):
    return [number for (number,) in await store.query("SELECT number FROM numbers")]


async def test_a_change_that_waited_through_a_stall_is_refused(opened, monkeypatch):
    async with opened() as store:
        await put(store, "a", 1)
        with monkeypatch.context() as patch:
            patch.setattr(pauses, "_PAUSE_SECONDS", 0.05)
            patch.setattr(pauses, "_RECOVERY_SECONDS", 0)
            late = put(store, "a", 2)
            time.sleep(0.06)
            with pytest.raises(UnavailableError):
                await late
        assert await store.get("a") == 1
        await put(store, "a", 3)
        assert await store.get("a") == 3


async def test_a_damaged_index_is_rebuilt(opened, tmp_path):
    async with opened() as store:
        await asyncio.gather(*(put(store, str(number), number) for number in range(600)))
        await store.refresh()
    [file] = tmp_path.glob("*.sqlite")
    # Its first pages, which are read at the start, stay sound.
    file.write_bytes(file.read_bytes()[: 4 << 12].ljust(file.stat().st_size, b"\xff"))
    async with opened() as store:
        with pytest.raises(UnavailableError):
            await numbers(store)
        assert await numbers(store) == list(range(600))


async def test_writes_need_no_index(opened, tmp_path):
    async with opened(tmp_path / "absent") as store:
        await put(store, "a", 1)
        with pytest.raises(UnavailableError):
            await numbers(store)
        (tmp_path / "absent").mkdir()
        assert await numbers(store) == [1]


async def test_a_busy_document_is_not_taken_for_a_restore(opened, caplog):
    async with opened() as store:
        for number in range(12):
            await put(store, "a", number)
            if not number:
                await store.refresh()
        assert await numbers(store) == [11]
    assert "rebuilt" not in caplog.text


async def test_an_index_is_built_from_many_pages_and_tells_its_progress(opened, tmp_path):
    async with opened(None) as store:
        await asyncio.gather(*(put(store, str(number), number) for number in range(1600)))
    async with opened() as store:
        building, seen = asyncio.create_task(numbers(store)), []
        while not building.done():
            with suppress(UnavailableError):
                seen.append(await store.percent_indexed())
            await asyncio.sleep(0)
        assert building.result() == list(range(1600))
        assert {31, 62, 93} & set(seen)
        assert await store.percent_indexed() is None
    async with opened() as store:  # The next start keeps it.
        assert store.local("SELECT count(*) FROM numbers") == [(1600,)]
        assert store.local("PRAGMA journal_mode") == [("wal",)]


@pytest.mark.parametrize(
    ("read", "whole"),
    [
        (lambda store: store.local("SELECT count(*) FROM numbers")[0][0], 1600),
        (lambda store: store.mirrored("7"), 7),
    ],
)
async def test_a_reader_never_takes_a_half_rebuilt_index_for_the_store(opened, read, whole):
    """A reader refreshes and then reads. In between, another one may find the index outdated."""
    async with opened() as store:
        await asyncio.gather(*(put(store, str(number), number) for number in range(1600)))
        await store.refresh()
        store._mirror.reset()
        rebuilding, seen = asyncio.create_task(store.refresh()), set()
        while not rebuilding.done():
            with suppress(UnavailableError):
                seen.add(read(store))
            await asyncio.sleep(0)
        assert seen | {read(store)} == {whole}


def test_an_index_whose_first_filling_broke_off_is_discarded(tmp_path):
    def index():
        return closing(Mirror(tmp_path / "index", [NUMBERS], lambda _: [(NUMBERS, (1,))]))

    with index() as first:
        first.begin_filling()
        first.apply({"a": Revision("a", "1-a")}, {}, {"copy": Position(1, "a", "1-a")})
        assert first.count() == 1
    with index() as second:
        assert (second.count(), second.positions()) == (0, {})


def test_a_page_is_not_stored_in_an_index_that_was_emptied_since(tmp_path):
    first, second = ({"copy": Position(number, "a", "1-a")} for number in (1, 2))
    with closing(Mirror(tmp_path / "index", [], lambda _: [])) as index:
        index.apply({}, {}, first)
        index.reset()
        with pytest.raises(UnavailableError):
            index.apply({}, first, second)


async def test_work_that_outlasts_the_closing_leaves_the_index_as_it_is(opened):
    async with opened() as store:
        await put(store, "a", 1)
        await store.refresh()
    with pytest.raises(UnavailableError):
        store.local("SELECT number FROM numbers")
    async with opened() as store:
        assert store.local("SELECT number FROM numbers") == [(1,)]
