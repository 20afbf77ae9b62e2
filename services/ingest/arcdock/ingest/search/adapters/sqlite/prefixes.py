"""Replaces a query's unfinished words by the few words of the index that begin with them.

For a prefix, FTS5 reads the list of all its matches before it gives the first. For whole words it
reads only as far as is needed.
"""

import re
from functools import cache

from arcdock.ingest.search.model.words import TextQuery
from arcdock.store.index_file import Connection

# A phrase whose last word is unfinished, or else a whole one, which must be passed over.
_PHRASE = re.compile(r'"((?:[^" ]* )*)([^" ]*)"(\*?)')
_MOST_WORDS = 8
_TERMS = "CREATE VIRTUAL TABLE IF NOT EXISTS temp.terms USING fts5vocab(main, texts, instance)"


def with_whole_words(db: Connection, query: TextQuery) -> TextQuery:
    """The result matches the same texts."""
    db.execute(_TERMS)

    @cache
    def words_from(prefix: str) -> list[str]:
        """Empty also if there are too many."""
        words, start = list[str](), prefix
        while len(words) <= _MOST_WORDS:
            row = db.execute("SELECT term FROM terms WHERE term >= ? LIMIT 1", [start]).fetchone()
            if not (row and row[0].startswith(prefix)):
                return words
            words.append(row[0])
            start = f"{row[0]}\x01"  # With ">", SQLite would step through each use of that word.
        return []

    def spelled_out(phrase: re.Match[str]) -> str:
        before, last, is_prefix = phrase.groups()
        if not (is_prefix and (words := words_from(last))):
            return phrase[0]
        return "(" + " OR ".join(f'"{before}{word}"' for word in words) + ")"

    return TextQuery(*(_PHRASE.sub(spelled_out, match) for match in query))
