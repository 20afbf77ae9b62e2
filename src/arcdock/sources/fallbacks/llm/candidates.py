"""The places on a page that hold a value of a field's kind. A model chooses among these."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from arcdock.dataset.dates import iso_date
from arcdock.dataset.identifiers import doi_cited_in
from arcdock.dataset.names import name_parts, names_in
from arcdock.dataset.organisations import reads_like_organisation
from arcdock.sources.formats.main_text import Line

_MOST = 50
_NAME_LENGTH = 150
_MOST_NAME_WORDS = 6
_TITLE_LENGTH = 400
_LEAST_WORDS_OF_PROSE = 5
_MOST_WORDS_OF_A_KEYWORD = 8
PROSE_LENGTH = 120
_CAPTION_LENGTH = 40
_CAPTION_WORDS = 3

_DOI = re.compile(r'\b10\.\d{4,9}/[^\s"]{1,200}')
_DATE = re.compile(
    r"(?<![\w./-])(?:\d{4}-\d\d(?:-\d\d)?(?=T|\b)|\d\d?\. ?\d\d?\. ?\d{4}|\d\d?/\d\d?/\d{4}"
    r"|\d\d?\.? [^\W\d]{3,9}\.? \d{4}|[^\W\d]{3,9}\.? \d\d?, \d{4}|(?:19|20)\d\d(?![\w/–-]))"
)
_LICENCE = re.compile(
    r"https?://(?:www\.)?(?:creativecommons\.org/(?:licenses|publicdomain)|spdx\.org/licenses"
    r"|opendatacommons\.org/licenses|opensource\.org/licenses|govdata\.de/dl-de)/[\w./-]*[\w/]"
    r"|\bCC[ -]?(?:0|Zero|BY(?:[ -](?:NC|SA|ND))*)\b(?:[ -]\d\.\d)?"
    r"|Creative Commons(?:[ –-]+(?:Attribution|Namensnennung|Zero|Non-?Commercial|Share-? ?Alike"
    r"|No-?Deriv\w+|\d\.\d|International|Universal))+"
    r"|\b(?:ODbL|PDDL|ODC-By|[AL]?GPL|EUPL)\b(?:[ -]?v?\d(?:\.\d)?)?|\bdl-de[/-][\w-]*\w(?:\.0)?"
    r"|\b(?:MIT|Apache|Open Government|Open Database) Licen[cs]e(?:,? (?:Version |v)?\d\.\d)?"
    r"|Datenlizenz Deutschland[ –-]+(?:Namensnennung|Zero)(?:[ –-]+Version \d\.\d)?",
    re.IGNORECASE,
)
_OF_A_TITLE = re.compile(r"\A(?:data ?set )?(?:tit(?:le|el)|name)", re.IGNORECASE)
_OF_A_DESCRIPTION = re.compile(r"descr|abstract|summary|beschreib|zusammenfass", re.IGNORECASE)
_OF_KEYWORDS = re.compile(r"key ?word|\btags?\b|subject|topic|schlagw|stichw", re.IGNORECASE)
_OF_CREATORS = re.compile(r"auth?or|creat|urheber|ersteller|originator", re.IGNORECASE)
_OF_ITS_CITATION = re.compile(r"\bcit[ea]|zitier", re.IGNORECASE)
_OF_ANOTHER_ROLE = re.compile(
    r"[ck]onta[ck]t|publisher|herausgeb|contribut|mitwirk|fund|editor|curator|maintain|affiliat",
    re.IGNORECASE,
)
_NOT_IN_A_NAME = re.compile(r"[\d:?!@]")
_BYLINE = re.compile(r"\A(?:(?:created |data )?by|von) ", re.IGNORECASE)
_AFTER_A_NAME = re.compile(r"\s*\([^()]*\)|[⁰¹²³⁴⁵⁶⁷⁸⁹*†]+|\^\w+(?:,\w\b)*")
# Captions over other works. Narrow, since "Reference genome" or "Supplementary data" is a title.
_OF_ANOTHER_WORK = re.compile(
    r"\b(?:references?|referenzen|literature?|bibliography|publications|articles?|papers?)\W*\Z"
    r"|\A(?:is )?(?:related|similar|cited by|see also|part of|supplement to|based on|verwandte"
    r"|zugehörige)\b",
    re.IGNORECASE,
)
_BEFORE_ANOTHER_DOI = re.compile(
    r"\b(?:parent|child|part of|supplement to|based on|derived from|see also|described in)\b",
    re.IGNORECASE,
)
_OF_ANOTHER_EVENT = re.compile(
    r"modif|updat|chang|geändert|aktualis|coverage|period|zeitraum|embargo|©|copyright",
    re.IGNORECASE,
)


class Span(NamedTuple):
    line: int
    start: int
    end: int

    def text_in(self, lines: Sequence[Line]) -> str:
        return lines[self.line].text[self.start : self.end]


def candidates_in(lines: Sequence[Line]) -> dict[str, list[Span]]:
    finders: dict[str, Callable[[Line, str], Iterator[tuple[int, int]]]] = {
        "title": _titles,
        "creators": _first_names,
        "doi": _dois,
        "published": _dates,
        "license": _licences,
        "description": _descriptions,
        "keywords": _keywords,
    }
    own = list(own_lines(lines))
    return {
        field: list(
            islice((Span(n, *at) for n, caption in own for at in find(lines[n], caption)), _MOST)
        )
        for field, find in finders.items()
    }


def own_lines(lines: Sequence[Line]) -> Iterator[tuple[int, str]]:
    """The number and the caption of each line, but for those that are about another work."""
    heading = ""
    for number, line in enumerate(lines):
        if line.is_heading:
            heading = line.text if len(line.text.split()) <= _CAPTION_WORDS else ""
        label = line.text[: line.start]
        if not (_OF_ANOTHER_WORK.search(heading) or _OF_ANOTHER_WORK.search(label)):
            yield number, label or heading


def is_prose(line: Line) -> bool:
    return sum(map(str.islower, line.text[line.start :].split())) >= _LEAST_WORDS_OF_PROSE


def _titles(line: Line, caption: str) -> Iterator[tuple[int, int]]:
    """Offers whole lines or values only, so a sentence cannot make some of its words the title."""
    start = line.start if _OF_A_TITLE.search(caption) else 0
    if len(line.text) - start <= _TITLE_LENGTH and (start or not line.is_labelled):
        yield start, len(line.text)


def _first_names(line: Line, caption: str) -> Iterator[tuple[int, int]]:
    """The first name of each list of names. An organisation counts only under a caption such as
    "Authors": elsewhere it is mostly the site's own, or an affiliation."""
    if line.is_heading or _OF_ANOTHER_ROLE.search(caption) or _OF_KEYWORDS.search(caption):
        return
    for names in readings_of(line):
        is_other = line.is_labelled or all(map(reads_like_organisation, names))
        start = line.text.find(names[0], line.start)
        if start >= 0 and (_OF_CREATORS.search(caption) or not is_other):
            yield start, start + len(names[0])


def _descriptions(line: Line, caption: str) -> Iterator[tuple[int, int]]:
    if line.is_heading:
        return
    if _OF_A_DESCRIPTION.search(caption):
        yield line.start, len(line.text)
    elif is_prose(line) and not (line.is_labelled or _is_licence_notice(line)):
        yield 0, len(line.text)


def _is_licence_notice(line: Line) -> bool:
    return len(line.text) <= PROSE_LENGTH and _LICENCE.search(line.text) is not None


def _keywords(line: Line, caption: str) -> Iterator[tuple[int, int]]:
    """Offers lists under a caption such as "Keywords". Nothing else tells them from other lists."""
    first = re.split("[,;]", line.text[line.start :])[0]
    is_list = not line.is_heading and len(first.split()) <= _MOST_WORDS_OF_A_KEYWORD
    if is_list and _OF_KEYWORDS.search(caption):
        yield line.start, len(line.text)


def _dois(line: Line, caption: str) -> Iterator[tuple[int, int]]:
    """A DOI within a description is mostly another work's, so it is no candidate."""
    is_description = is_prose(line) and (
        len(line.text) > PROSE_LENGTH or _OF_A_DESCRIPTION.search(caption)
    )
    if is_description and not _OF_ITS_CITATION.search(f"{caption} {line.text[:_CAPTION_LENGTH]}"):
        return
    for found in _DOI.finditer(line.text):
        doi = doi_cited_in(f" {found[0]}")
        before = line.text[max(0, found.start() - 2 * _CAPTION_LENGTH) : found.start()]
        if doi and found[0].startswith(doi) and not _BEFORE_ANOTHER_DOI.search(before):
            yield found.start(), found.start() + len(doi)


def _dates(line: Line, caption: str) -> Iterator[tuple[int, int]]:
    """A year in a title or in prose is what the data is about, and no date of publication."""
    if line.is_heading or len(line.text) > PROSE_LENGTH or _OF_ANOTHER_EVENT.search(caption):
        return
    for found in _DATE.finditer(line.text):
        before = line.text[line.start : found.start()]
        is_bare_year = found[0].isdigit() and len(before.split()) > 2
        is_other = _OF_ANOTHER_EVENT.search(before[-_CAPTION_LENGTH:])
        if iso_date(found[0]) and not (is_bare_year or is_other):
            yield found.span()


def _licences(line: Line, caption: str) -> Iterator[tuple[int, int]]:
    return (found.span() for found in _LICENCE.finditer(line.text))


def readings_of(line: Line) -> list[list[str]]:
    """The ways to read a line as names. "Ida Berg, Tom Okafor" may be one name or two."""
    names = names_of(line.text[line.start :])
    parts = names[0].split(", ") if len(names) == 1 else []
    is_unclear = len(parts) == 2 and not all(name_parts(names[0]))
    if is_unclear and all(all(name_parts(part)) for part in parts):
        return [names, parts]
    return [names] if names else []


def names_of(text: str) -> list[str]:
    """The names in a text that has nothing else. A name within a sentence does not count."""
    text = _BYLINE.sub("", _AFTER_A_NAME.sub("", text))
    parts = (part.strip().strip(", ") for part in text.split(";"))
    names = [name for part in parts if part for name in names_in(part)]
    return names if all(map(_is_name, names)) else []


def _is_name(text: str) -> bool:
    words = text.split()
    if len(text) > _NAME_LENGTH or _NOT_IN_A_NAME.search(text) or words[-1].islower():
        return False
    is_capitalised = 2 * sum(map(str.islower, words)) <= len(words)
    is_person = all(name_parts(text)) or (text.count(",") == 1 and len(words) <= _MOST_NAME_WORDS)
    return is_capitalised and (is_person or reads_like_organisation(text))
