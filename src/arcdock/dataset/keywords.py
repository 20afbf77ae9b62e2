"""Keywords as one text, as a list, or as the terms of a vocabulary."""

import re

from arcdock.crate.graph import id_of, is_local
from arcdock.dataset.identifiers import url_in
from arcdock.dataset.model import DefinedTerm
from arcdock.dataset.properties import Properties
from arcdock.dataset.text import is_placeholder

# Not the comma in "2,4-D", nor one within brackets.
_COMMA = re.compile(r"(?:(?<!\d),|,(?!\d))(?![^()]{0,200}\))")
_SEMICOLON = re.compile(r"(?:;| \| )(?![^()]{0,200}\))")
_BARE = frozenset({"@id", "@type", "name"})


def keywords_of(dataset: Properties) -> tuple[tuple[str, ...], tuple[DefinedTerm, ...]]:
    """All keywords, and those with an IRI or a code. A list's item is not split at commas."""
    is_list = type(dataset.node.get("keywords")) is list
    names, terms, texts = set(), set(), set()
    for value in dataset.take("keywords"):
        if isinstance(value, str):
            text = dataset.as_text(value)
            is_item = is_list and text == value
            names.update(split_at_semicolons(text) if is_item else split_keywords(text))
            continue
        node = dataset.of(value)
        if term := term_in(node):
            terms.add(term)
        if node.rest():
            texts.add(dataset.as_text(value))
    trimmed = {" ".join(name.split()).strip(", ") for name in names}
    keywords = {name for name in trimmed if not is_placeholder(name)} | {t.name for t in terms}
    dataset.keep("Keyword details", *sorted(texts))
    coded = (term for term in terms if term != DefinedTerm(term.name))
    return tuple(sorted(keywords)), tuple(sorted(coded, key=repr))


def split_keywords(text: str) -> list[str]:
    """Splits a text at its semicolons, or at its commas if it has none."""
    return (_SEMICOLON if _SEMICOLON.search(text) else _COMMA).split(text)


def split_at_semicolons(text: str) -> list[str]:
    """A semicolon within brackets does not separate."""
    return [part.strip() for part in _SEMICOLON.split(text)]


def term_in(node: Properties) -> DefinedTerm | None:
    """A term with no name goes by its IRI or its code."""
    if node.node.keys() == _BARE and is_local(id_of(node.node)):  # A fast path for roles.
        return DefinedTerm(name, url_in(name)) if (name := node.take_text("name")) else None
    url = node.take_identifier(url_in, "url", "@id", "identifier", "sameAs")
    code = node.take_text("termCode")
    if not (name := node.take_text("name", "value") or url or code):
        return None
    vocabulary, meaning = node.take_text("inDefinedTermSet"), node.take_text("description")
    return DefinedTerm(name, url or url_in(name), code, vocabulary, meaning)
