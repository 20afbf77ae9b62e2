"""Turns a model's answer into places on the page. What it cannot place is dropped."""

from collections.abc import Callable, Sequence

from arcdock.crate.graph import Graph
from arcdock.dataset.dates import iso_date
from arcdock.dataset.identifiers import doi_in
from arcdock.sources.fallbacks.llm.candidates import (
    PROSE_LENGTH,
    Span,
    is_prose,
    names_of,
    readings_of,
)
from arcdock.sources.fallbacks.llm.question import Answer, Question
from arcdock.sources.formats.main_text import Line
from arcdock.sources.records import Document, Linked

# By schema.org property, where its value stands on the page. Empty if the page is not a dataset's.
type Choice = dict[str, list[Span]]

_MOST_POINTERS = 100


def ground(answer: Answer, question: Question) -> Choice:
    title = next(iter(_beginning(question, "title", answer.title)), None)
    if answer.kind != "dataset" or not title:
        return {}
    choice = {
        "creator": _creators(question, answer.creators or [], title),
        "identifier": _among(question, "doi", answer.doi, doi_in),
        "license": _among(question, "license", answer.license, str.strip),
    }
    if not any(choice.values()):  # Any page has a title and some prose.
        return {}
    choice |= {
        "name": [title],
        "datePublished": _among(question, "published", answer.published, iso_date),
        "description": _description(question, answer.description, title),
        "keywords": _beginning(question, "keywords", answer.keywords)[:1],
    }
    return {term: spans for term, spans in choice.items() if spans}


def chosen(choice: Choice, lines: Sequence[Line], model: str, page: Document) -> list[Linked]:
    """The dataset that a choice describes. Each text is cut out of the page, never the model's."""
    texts = {term: [span.text_in(lines) for span in spans] for term, spans in choice.items()}
    values = {term: one if term == "creator" else "\n\n".join(one) for term, one in texts.items()}
    label = {"name": "Fields chosen by", "value": f"the language model {model}"}
    node = {"@type": "Dataset", **values, "additionalProperty": label}
    note = f"The language model {model} chose the fields from the text of the landing page."
    return [Linked(node, Graph([node]), note)]


def _among(
    question: Question, field: str, given: str | None, parse: Callable[[str], str | None]
) -> list[Span]:
    wanted = (parse(given or "") or "").casefold()
    for span in question.candidates[field]:
        if wanted and (parse(span.text_in(question.lines)) or "").casefold() == wanted:
            return [span]
    return []


def _beginning(question: Question, field: str, pointer: str | None) -> list[Span]:
    """The candidates that begin with the words of `pointer`, exact matches first."""
    words, lines = _letters(pointer or ""), question.lines
    texts = {span: _letters(span.text_in(lines)) for span in question.candidates[field]}
    found = [span for span, text in texts.items() if words and text.startswith(words)]
    return sorted(found, key=lambda span: texts[span] != words)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _description(question: Question, pointer: str | None, title: Span) -> list[Span]:
    """The description, with the paragraphs that follow it."""
    spans = [one for one in _beginning(question, "description", pointer) if one.line != title.line][
        :1
    ]
    while spans and (number := spans[-1].line + 1) < len(question.lines):
        line = question.lines[number]
        is_field = line.start and len(line.text) <= PROSE_LENGTH
        if is_field or not (line.continues and is_prose(line)):
            break
        spans.append(Span(number, 0, len(line.text)))
    return spans


def _creators(question: Question, pointers: list[str], title: Span) -> list[Span]:
    """All names in each list of which the model gave one name, in the page's order."""
    wanted = {_letters(one) for text in pointers[:_MOST_POINTERS] for one in names_of(text)}
    spans: dict[str, Span] = {}
    # One label may stand for several lines, each with a name.
    last_under_label = None
    for number in sorted({one.line for one in question.candidates["creators"]} - {title.line}):
        line = question.lines[number]
        follows = last_under_label == number - 1 and line.continues and not line.start
        for names in readings_of(line):
            # A name that was already found, and recurs in a citation, does not bring that list in.
            if follows or not (wanted - spans.keys()).isdisjoint(map(_letters, names)):
                last_under_label = number if follows or line.is_labelled else None
                for name in names:
                    if (start := line.text.find(name, line.start)) >= 0:
                        spans.setdefault(_letters(name), Span(number, start, start + len(name)))
                break
    return list(spans.values())
