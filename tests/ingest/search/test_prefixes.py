"""Spelling out an unfinished word must not change what a query finds."""

import sqlite3
from contextlib import closing
from random import Random

from arcdock.ingest.search.adapters.sqlite.prefixes import with_whole_words
from arcdock.ingest.search.model.words import text_query


def test_whole_words_find_what_the_prefix_finds():
    dice = Random(1)

    def words(count, between=" "):
        return between.join(
            "".join(dice.choices("abя", k=dice.randint(2, 6))) for _ in range(count)
        )

    def found(match):
        return db.execute("SELECT rowid FROM texts(?)", [match]).fetchall()

    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE texts USING fts5(names, rest, pieces, tokenize = ascii)")
        rows = [(words(3), f"{words(20)} ¦{words(1)}") for _ in range(300)]
        db.executemany("INSERT INTO texts VALUES (?, ?, '')", rows)
        db.execute("DELETE FROM texts WHERE rowid % 7 = 0")
        rewritten = 0
        for _ in range(300):
            typed = dice.choice([words(1), words(2), words(2, "-"), f'"{words(1)}" {words(1)}'])
            query = text_query(typed, dice.choice(["", "", words(1)]))
            spelled_out = with_whole_words(db, query)
            assert [*map(found, spelled_out)] == [*map(found, query)], typed
            rewritten += spelled_out != query and bool(found(query.anywhere))
    assert rewritten > 30  # Or the comparison would show little.
