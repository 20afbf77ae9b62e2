"""Overwritten text leaves CouchDB's files and the mirror's."""

import asyncio
import random
import time
from contextlib import aclosing, closing

import pytest
from msgspec import Struct

from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import UnavailableError
from arcdock.store import rewriting
from arcdock.store.couchdb import Couch, Database
from arcdock.store.documents import Documents, Schema, keep_highest
from arcdock.store.mirror import Table
from tests.support.files import files_with
from tests.support.waiting import wait_until

NAMES = Table("names", key=("name",), values=())


class Named(Struct):
    name: str
    padding: str = ""


SCHEMA = Schema(Named, keep_highest(repr), (NAMES,), lambda one: [(NAMES, (one.name,))])


def store(client, database, names, padding=""):
    """By id. It overwrites what is there."""
    rows = client.get(f"/{database.name}/_all_docs").json()["rows"]
    revs = {row["id"]: {"_rev": row["value"]["rev"]} for row in rows}
    docs = [
        {"_id": id, "format": 1, "data": {"name": name, "padding": padding}, **revs.get(id, {})}
        for id, name in names.items()
    ]
    client.post(f"/{database.name}/_bulk_docs", json={"docs": docs}).raise_for_status()


@pytest.mark.parametrize("crashes", [False, True])
async def test_an_earlier_compaction_keeps_no_text(make_stack, crashes):
    stack = make_stack(only=["couchdb"])
    async with aclosing(Couch(stack.couch_settings())) as couch:
        database, data = Database(couch, "names"), stack.path / "couchdb/data"
        with closing(Documents(database, SCHEMA, None)) as documents, stack.couch_client() as admin:
            for name in ("doc_buffer_size", "checkpoint_after"):  # Slows it, and saves its place.
                admin.put(f"/_node/_local/_config/database_compaction/{name}", json="1")
            await documents.change("a", lambda _: Edit(None, Named("Erika")))
            store(admin, database, {f"n{number}": "" for number in range(300)})
            admin.post(f"/{database.name}/_compact", json={})
            wait_until(lambda: any(".compact" in f.name for f in files_with(b"Erika", data)))
            if crashes:
                stack["couchdb"].kill()
                await asyncio.to_thread(stack["couchdb"].start)
            await documents.change("a", lambda _: Edit(None, Named("")))
            await documents.compact()
            wait_until(lambda: not list(data.glob(".delete/*")))
            assert not files_with(b"Erika", data)


async def test_a_mirror_is_rewritten_and_a_large_one_after_a_pause(couchdb, tmp_path, monkeypatch):
    numbers = random.Random(1).sample(range(10**6), 3000)
    names = {f"{place:04}": f"secret-{number:06}" for place, number in enumerate(numbers)}
    async with aclosing(Couch(couchdb.couch_settings())) as couch:
        database = Database(couch, "names")
        with closing(Documents(database, SCHEMA, tmp_path)) as documents:
            await documents.refresh()
            with couchdb.couch_client() as admin:
                store(admin, database, names)
                await documents.refresh()
                store(admin, database, {id: id for id in list(names)[::2]})
            monkeypatch.setattr(rewriting, "_SMALL_BYTES", 0)
            asked = time.monotonic()
            await documents.purge_index(asked)
            left = b"".join(file.read_bytes() for file in tmp_path.iterdir())
            assert [name for name in names.values() if name.encode() in left] == [*names.values()][
                1::2
            ]
            assert await documents.query("SELECT count(*) FROM names") == [(len(names),)]
            await documents.purge_index(asked)
            with pytest.raises(UnavailableError, match="several erasures at once"):
                await documents.purge_index(time.monotonic())
