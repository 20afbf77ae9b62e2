"""Turns a dataset's text into tokens, and a typed text into an FTS5 query for them.

Both sides are cut up here, so SQLite only splits at spaces, and nothing typed is ever syntax.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from arcdock.dataset.identifiers import doi_cited_in, doi_in
from arcdock.dataset.summary import Summary
from arcdock.kernel.ids import ARC_ID

# Raise it when `tokens_of` gives other tokens, so that the index is built anew.
TOKENS_VERSION = 2

_ACCENTS = re.compile("[\u0300-\u036f]+")
_WITHOUT_STROKE = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
# Chinese and Japanese are written without spaces, so each of their characters counts as a word.
_SIGNS = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_SIGNS}]|[^\W_{_SIGNS}]+")
_TERM = re.compile(r'(?<!\S)["“„«»]([^"“”«»]*)["“”«»]|(\S+)')
_DOI_LABEL = re.compile(r"(?<!\S)doi:?\s+(?=(?:\S*doi\.org/)?10\.\d{4})", re.IGNORECASE)
# No word has these characters. The gap keeps a phrase from running into the next value; the others
# are prefixes that tell pieces, ARC ids and place names from words.
_GAP, _PIECE, _ID, _PLACE = " ¶ ", "§", "¤", "¦"
# SQLite would split a piece at ASCII punctuation, so that becomes private-use characters.
_AS_LETTERS = {code: 0xE000 + code for code in range(128) if not chr(code).isalnum()}
_PIECE_LENGTH = 3
_SHORTEST_PREFIX = 3
# Searching inside identifiers and names costs a pass through the index for each character. So a
# longer term is looked for only as words.
_LONGEST_PART = 100


class Tokens(NamedTuple):
    """The columns of the text index."""

    # The words of its identifier, DOI and title.
    names: str
    rest: str
    # Runs of up to three characters, by which any part of its identifier or name is found.
    pieces: str


class TextQuery(NamedTuple):
    in_names: str
    anywhere: str


def tokens_of(
    arc_id: str, identifier: str, name: str | None, dataset: Summary, more: Iterable[str] = ()
) -> Tokens:
    """`more` are further texts by which the dataset is found."""
    rest = (
        *dataset.other_titles,
        *(doi_in(one) or one for one in dataset.other_identifiers),
        dataset.description,
        *dataset.keywords,
        *(one.name for one in dataset.people),
        *(one.name for one in dataset.places),
        *more,
    )
    names = _words_of((identifier, dataset.doi, dataset.title))
    parts = set(" ".join(_spellings(f"{identifier} {name or ''}")).split())
    places = _words_of(one.name for one in dataset.places).split()
    others = _GAP.join((_words_of(rest), " ".join(_PLACE + word for word in places)))
    return Tokens(f"{names}{_GAP}{_ID}{arc_id}", others, " ".join(_all_pieces(parts)))


def text_query(typed: str, place: str = "") -> TextQuery | None:
    """Each term must be found, and each word of `place` in a place's name. None if all is empty."""
    terms = dict.fromkeys(_TERM.findall(_DOI_LABEL.sub("", typed)))
    # A dash between words asks for nothing. On its own it can still be part of a name.
    worded = [term for term in terms if _WORD.search(_spellings("".join(term))[0])]
    queries = [query for term in worded or terms if (query := _term_query(*term))]
    if named := _place_query(place):
        queries.append(TextQuery(named, named))
    return TextQuery(*map(" AND ".join, zip(*queries, strict=True))) if queries else None


def _place_query(name: str) -> str | None:
    """The last word may be unfinished."""
    if not name.strip():
        return None
    spellings = (_WORD.findall(spelling) or [_GAP.strip() * 2] for spelling in _spellings(name))
    each = (" AND ".join(_phrase([_PLACE + word]) for word in words) for words in spellings)
    return f"({' OR '.join(f'({words}*)' for words in each)})"


def _term_query(quoted: str, bare: str) -> TextQuery | None:
    text = (quoted or bare).strip()
    doi = doi_cited_in(f" {doi_in(text) or text}")
    phrases = [_WORD.findall(spelling) for spelling in _spellings(doi or text)]
    # The last word may be unfinished.
    is_open = bare and not doi and len("".join(phrases[0][-1:])) >= _SHORTEST_PREFIX
    words = [_phrase(one) + "*" * bool(is_open) for one in phrases if one]
    if ARC_ID.fullmatch(text):
        words.append(_phrase([_ID + text]))
    parts = [one.split() for one in _spellings(text)] if bare or not words else []
    parts = [one for one in parts if sum(map(len, one)) <= _LONGEST_PART or not words]
    pieces = [f"({' AND '.join(map(_phrase, map(_pieces, one)))})" for one in parts if one]
    if not words and not pieces:
        return None
    in_names = [*pieces, *(f"names: {one}" for one in words)]
    return TextQuery(*(f"({' OR '.join(one)})" for one in (in_names, pieces + words)))


def _spellings(text: str) -> list[str]:
    """Without case and accents: `Böden` gives `boden` and `boeden`."""
    if text.isascii():
        return [text.lower()]
    folded = unicodedata.normalize("NFKC", text).casefold()
    decomposed = (
        unicodedata.normalize("NFD", one) for one in (folded, folded.translate(_SPELLED_OUT))
    )
    return list(
        dict.fromkeys(_ACCENTS.sub("", one).translate(_WITHOUT_STROKE) for one in decomposed)
    )


def _words_of(values: Iterable[str | None]) -> str:
    texts = (text for value in values if value for text in _spellings(value))
    return _GAP.join(" ".join(_WORD.findall(text)) for text in texts)


def _all_pieces(parts: Iterable[str]) -> Iterator[str]:
    """The pieces of the parts.

    Those of full length stay in order, so a phrase finds longer text.
    """
    short = set[str]()
    for part in parts:
        letters = part.translate(_AS_LETTERS)
        short.update(letters, map(str.__add__, letters, letters[1:]))
        if len(part) >= _PIECE_LENGTH:
            yield from _pieces(part)
            yield _GAP.strip()
    yield from (_PIECE + piece for piece in short)


def _pieces(part: str) -> list[str]:
    letters = part.translate(_AS_LETTERS)
    starts = range(max(1, len(letters) - _PIECE_LENGTH + 1))
    return [_PIECE + letters[start : start + _PIECE_LENGTH] for start in starts]


def _phrase(tokens: list[str]) -> str:
    return f'"{" ".join(tokens)}"'
