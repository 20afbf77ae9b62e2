"""Compares a record with its ARC's cells. It uses none of arcdock's code."""

import calendar
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchmarks.fidelity.cells import Cell, words_in
from benchmarks.fidelity.records import NO_VALUE, Field, Record, as_read

OUTCOMES = WHOLE, CUT, LOST, FALSE = "whole", "cut", "lost", "false"

# Where ISA has a cell for a schema.org property, no other cell will do.
_DATASET_ROWS = {
    "name": "Investigation Title",
    "description": "Investigation Description",
    "datePublished": "Investigation Public Release Date",
    "dateCreated": "Investigation Submission Date",
}
_PERSON_ROWS = {
    "givenName": "Investigation Person First Name",
    "familyName": "Investigation Person Last Name",
    "affiliation": "Investigation Person Affiliation",
}
# What the cells of some rows must look like.
_KINDS = {
    r"PubMed ID$": r"\d+",
    r"Publication DOI$|\[DOI\]": r"10\.\d+[\d.]*/\S+",
    r" Date$": r"\d{4}(-\d\d(-\d\d([T ].*)?)?)?",
    r"\[(In l|L)anguage\]": r"[a-z]{2,3}(-\w+)*(; [a-z]{2,3}(-\w+)*)*",
    r"Person Email$": r"\S+@\S+",
    r"\[ORCID\]": r"(https://orcid.org/)?(\d{4}-){3}\d{3}[\dX]",
    r"(First|Last) Name$": r"(?s)(?!.*@).*",
}
# The ARC's own structure, the names of the roles, and what is configured of the RDI.
_NOT_FROM_THE_RECORD = re.compile(r"(?<!\[)Identifier$|File Name$|Roles$|^(Study )?Assay |\[RDI")
# The words by which a comment says what its parts are.
_CONNECTING = frozenset(
    {"box", "polygon", "geo", "line", "latitude", "longitude", "identifier", "url", "organization"}
)
_PART_LABEL = re.compile(r"(?:\(|; |: )[A-Z][A-Za-z ]*(?=: )")
_NAMES = ("name", "preflabel")
_JSON = re.compile(r'[{\[]\s*"[^"]*"\s*[:,\]]')
_URL = re.compile(r"https?://[^\s;,()]+")
_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
_RARE = 25


@dataclass(frozen=True)
class Arc:
    cells: list[Cell]
    adjustments: Sequence[str] = ()


@dataclass(frozen=True)
class Verdict:
    # A field's path, or the label of a false cell.
    subject: str
    outcome: str
    example: str
    reported: bool = False


def paired(records: list[Record], arcs: list[Arc]) -> list[tuple[Record, Arc]]:
    """By the rare words that they share, so that no protocol's identifiers need be known."""
    holders = defaultdict(list)
    for number, arc in enumerate(arcs):
        for word in {word for cell in arc.cells for word in cell.words.split()}:
            holders[word].append(number)
    scores: defaultdict[tuple[int, int], float] = defaultdict(float)
    for number, record in enumerate(records):
        for word in set(words_in(record.source)):
            if len(numbers := holders.get(word, [])) <= _RARE:
                for other in numbers:
                    scores[number, other] += 1 / len(numbers) ** 2
    chosen: dict[int, Arc] = {}
    free = set(range(len(arcs)))
    for number, other in sorted(scores, key=lambda pair: (-scores[pair], pair)):
        if number not in chosen and other in free:
            chosen[number] = arcs[other]
            free.remove(other)
    return [(record, chosen.get(number, Arc([]))) for number, record in enumerate(records)]


def judge(record: Record, arc: Arc, given_besides: str = "") -> Iterator[Verdict]:
    """A verdict on each field, and on each false cell. The ARC may also use `given_besides`."""
    by_person = defaultdict(list)
    for field in record.fields:
        by_person[field.person].append(field)
    columns = defaultdict(list)
    for cell in arc.cells:
        columns[cell.contact].append(cell)
    rest = columns.pop(None, [])
    knows_people = any(by_person)
    outcomes = [(f, _outcome(f, rest if knows_people else arc.cells)) for f in by_person[None]]
    # Two entries of one list cannot share a column, unless they have an address in common.
    free: dict[str, list[list[Cell]]] = defaultdict(lambda: list(columns.values()))
    for person, fields in by_person.items():
        if person:
            has_address = any(re.search("email|address", field.path) for field in fields)
            choice = list(columns.values()) if has_address else free[person[0]]
            outcomes += zip(fields, _as_a_contact(fields, choice), strict=True)
    for field, outcome in outcomes:
        reported = outcome != WHOLE and _is_reported(field, arc.adjustments)
        yield Verdict(field.path, outcome, f"{record.name}: {field.text}", reported)
    source = " ".join([record.source, given_besides, *(field.text for field in record.fields)])
    said = {*words_in(source), *words_in(re.sub("(?<=[a-z])(?=[A-Z])", " ", source)), *_CONNECTING}
    for cell in arc.cells:
        if fault := _fault_of(cell, source, said):
            yield Verdict(cell.label, FALSE, f"{record.name}: {fault}: {cell.text}")


def _as_a_contact(fields: list[Field], columns: list[list[Cell]]) -> list[str]:
    """The outcomes in the column that fits best, which is then used up."""
    best, chosen = [LOST] * len(fields), None
    names = [at for at, field in enumerate(fields) if field.path.lower().endswith(_NAMES)]
    names = names or list(range(len(fields)))
    for number, column in enumerate(columns):
        outcomes = [_outcome(field, column) for field in fields]
        is_named = any(outcomes[at] == WHOLE for at in names)
        if is_named and outcomes.count(WHOLE) > best.count(WHOLE):
            best, chosen = outcomes, number
        if best.count(WHOLE) == len(fields):
            break
    if chosen is not None:
        del columns[chosen]
    return best


def _outcome(field: Field, cells: list[Cell]) -> str:
    words = words_in(field.text)
    key = field.path.partition(".")[2] if field.person else field.path
    row = (_PERSON_ROWS if field.person else _DATASET_ROWS).get(key)
    # An organisation's whole name is a last name, even where a record gave it a person's parts.
    if key.endswith("Name") and any(c.text == "Organization" for c in cells):
        row = _PERSON_ROWS["familyName"]
    if row and not (field.is_one_of_several and key != "description"):
        cells = [cell for cell in cells if cell.label == row]
    phrase = f" {' '.join(words)} "
    if any(phrase in cell.words or _is_date_of(cell.text, field.text) for cell in cells):
        return WHOLE
    if key.endswith("propertyID") and any(phrase.strip() in c.label.casefold() for c in cells):
        return WHOLE
    if key.lower().endswith(_NAMES):
        parts = "".join(cell.words for cell in cells if cell.label.endswith("st Name"))
        if parts and set(words) <= set(parts.split()):
            return WHOLE
    shares = ((Counter(words) & Counter(cell.words.split())).total() for cell in cells)
    return CUT if 2 * max(shares, default=0) > len(words) else LOST


def _is_date_of(cell: str, text: str) -> bool:
    """Whether an ISO date has the year, the month and the day that a text has."""
    if len(text) > 60 or not (date := _DATE.fullmatch(cell)) or not 0 < int(date[2]) <= 12:
        return False
    year, month, day = map(int, date.groups())
    numbers = set(map(int, re.findall(r"(?<![\d:])\d+(?![\d:])", text.replace("T", " "))))
    has_month = month in numbers or calendar.month_abbr[month] in text
    return {year, day} <= numbers and has_month


def _is_reported(field: Field, adjustments: Sequence[str]) -> bool:
    """Adjustments quote the value, or name its property as the one that was cut or left out."""
    key = re.escape(re.split("[./]", field.path)[-1])
    quoted = re.escape(field.text[:40]) if len(field.text) > 40 else f'"{re.escape(field.text)}"'
    report = re.compile(rf'{quoted}|(The|the|") ?{key}\b.*\b(left out|no place|cut)\b')
    return any(map(report.search, adjustments))


def _fault_of(cell: Cell, source: str, said: set[str]) -> str | None:
    # ISA separates the terms of a list with semicolons, even where they are all empty.
    if _NOT_FROM_THE_RECORD.search(cell.label) or (
        " Term " in cell.label and not cell.words.strip()
    ):
        return None
    if _JSON.search(cell.text):
        return "JSON"
    if as_read(cell.text) != cell.text.strip():
        return "markup"
    if NO_VALUE.fullmatch(cell.text.strip()):
        return "no value"
    for label, kind in _KINDS.items():
        if re.search(label, cell.label) and not re.fullmatch(kind, cell.text):
            return "another kind of value"
    if cell.label.lower().endswith("language]"):  # Its tag, where the record has a code or a name.
        return None
    if _DATE.fullmatch(cell.text) and cell.text not in source:
        texts = re.findall(r"""[">]([^"<>]{6,60})(?=["<])""", source)
        return None if any(_is_date_of(cell.text, text) for text in texts) else "another date"
    # A record's address may hold a space or a tab, which an IRI can have only in encoded form.
    is_encoded = any(url.rstrip(".") not in source for url in _URL.findall(cell.text))
    text = re.sub("%20|%09", " ", cell.text) if is_encoded else cell.text
    if any(url.rstrip(".") not in source for url in _URL.findall(text)):
        return "an IRI that was not given"
    values = words_in(_PART_LABEL.sub(" ", text))
    invented = [word for word in values if word not in said]
    return f"{invented[0]!r} was not said" if invented else None
