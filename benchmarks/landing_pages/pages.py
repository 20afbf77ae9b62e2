"""Landing pages with no markup, made from schema.org records, and pages that are no datasets."""

import json
import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from html import escape
from itertools import chain, cycle, islice, zip_longest
from pathlib import Path
from typing import Any

from benchmarks.fidelity.records import as_read

# The values of each field, as the page shows them.
type Facts = dict[str, list[str]]
# Gives a page's body, and those of a record's values that it shows.
type Layout = Callable[[Facts], tuple[str, Facts]]

_TEMPLATES = Path(__file__).with_name("templates.txt")
_PLACEHOLDERS = {
    "title": "title",
    "authors": "creators",
    "name": "creators",
    "date": "published",
    "doi": "doi",
    "licence": "license",
    "description": "description",
}
_CC_BY = "https://creativecommons.org/licenses/by/4.0"
_DOI = re.compile(r"(?:https://(?:dx\.)?doi\.org/)?(10\.\d+/\S+)")
_LICENCE = re.compile(r"https?://creativecommons\.org/licenses/([a-z-]+)/(\d\.\d)")
_MOST_KEYWORDS = 8
_MOST_DESCRIBED = 3000
_RELATED = (
    "Meier, K.; Brandt, O. (2016): Soil and yield. Plant Soil 41. https://doi.org/10.5072/ps.41"
)


@dataclass(frozen=True)
class Page:
    layout: str
    html: str
    # Empty if it is no dataset.
    facts: Facts = field(default_factory=dict)


def pages_from(files: Sequence[Path], datasets: int, *, tuning: bool) -> list[Page]:
    """Mixed, so that any start of the list is a fair sample. The pages for tuning share no record
    and no template with the others."""
    pools = [_records(file)[:20] if tuning else _records(file)[20:] for file in files]
    records = cycle(filter(None, chain.from_iterable(zip_longest(*pools))))
    layouts = {one.__name__.strip("_"): one for one in _LAYOUTS}
    layouts |= _templates("dataset", tuning=tuning)
    pages = []
    for name in islice(cycle(layouts), datasets):
        body, facts = layouts[name](next(records))
        pages.append(Page(name, _framed(body), facts))
    for name, layout in _templates("other", tuning=tuning).items():
        pages.append(Page(name, _framed(layout(next(records))[0])))
    random.Random(1).shuffle(pages)
    return pages


def _templates(kind: str, *, tuning: bool) -> dict[str, Layout]:
    """One half of those of a kind, drawn at random."""
    found = re.findall(rf"^== ({kind}.*)\n(.*)", _TEMPLATES.read_text(), re.MULTILINE)
    random.Random(1).shuffle(found)
    return {name: partial(_filled, template) for name, template in found[int(tuning) :: 2]}


def _filled(template: str, facts: Facts) -> tuple[str, Facts]:
    if "{authors}" not in template:
        facts = facts | {"creators": facts["creators"][:1]}
    facts = facts | {"doi": facts["doi"] or ["10.5072/made.1"]}
    facts = _with_licence_named(facts | {"license": facts["license"] or [_CC_BY]})
    values = {name: _each("{}", facts[field], "; ") for name, field in _PLACEHOLDERS.items()}
    values["name"] = escape(facts["creators"][0])
    shown = {field for name, field in _PLACEHOLDERS.items() if f"{{{name}}}" in template}
    body = "".join(map(_element, template.split(" | "))).format(**values)
    return body, {field: texts if field in shown else [] for field, texts in facts.items()}


def _element(line: str) -> str:
    marks, _, heading = line.partition(" ")
    if set(marks) == {"#"}:
        return f"<h{len(marks)}>{heading}</h{len(marks)}>"
    label, is_labelled, value = line.partition(" ::")
    return f"<dl><dt>{label}</dt><dd>{value}</dd></dl>" if is_labelled else f"<div>{line}</div>"


def _records(file: Path) -> list[Facts]:
    nodes = (node for node in json.loads(file.read_bytes()) if node.get("@type") == "Dataset")
    by_title = {facts["title"][0]: facts for facts in map(_facts, nodes) if facts["title"]}
    records = [facts for facts in by_title.values() if facts["creators"]]
    random.Random(1).shuffle(records)
    return records


def _texts(value: Any, key: str = "name") -> Iterator[str]:
    for one in value if isinstance(value, list) else [value]:
        if isinstance(one, dict):
            yield from _texts(one.get("contactPoint") or one.get(key), key)
        elif isinstance(one, str) and (text := " ".join(as_read(one).split())):
            yield text


def _facts(node: dict[str, Any]) -> Facts:
    dois = map(_DOI.fullmatch, _texts(node.get("identifier"), "value"))
    keywords = (word.strip() for text in _texts(node.get("keywords")) for word in text.split(","))
    date = next(_texts(node.get("datePublished")), "")
    return {
        "title": list(_texts(node.get("name")))[:1],
        "creators": list(dict.fromkeys(_texts(node.get("creator") or node.get("author")))),
        "doi": [found[1] for found in dois if found][:1],
        "published": [date if date[0].isdigit() else date[-4:]] if date else [],
        "license": [text for text in _texts(node.get("license")) if _LICENCE.match(text)][:1],
        "description": [text[:_MOST_DESCRIBED].strip() for text in _texts(node.get("description"))][
            :1
        ],
        "keywords": list(filter(None, dict.fromkeys(keywords)))[:_MOST_KEYWORDS],
    }


def _framed(body: str) -> str:
    return (
        '<!doctype html><html><head><meta charset="utf-8"><title>Institute</title></head><body>'
        '<div class="brand">Institute of Field Research</div>'
        '<nav><a href="/">Home</a> <a href="/data">Data</a> <a href="/team">Team</a></nav>'
        f"{body}<footer>© 2026 Institute of Field Research. Imprint</footer></body></html>"
    )


def _each(form: str, values: Sequence[str], between: str = "") -> str:
    return between.join(form.format(escape(value)) for value in values)


def _labelled(form: str, values: dict[str, str]) -> str:
    return "".join(form.format(label, value) for label, value in values.items() if value)


def _with_licence_named(facts: Facts) -> Facts:
    found = filter(None, map(_LICENCE.match, facts["license"]))
    return facts | {"license": [f"CC {one[1].upper()} {one[2]}" for one in found]}


def _table(facts: Facts) -> tuple[str, Facts]:
    rows = {
        "Title": _each("{}", facts["title"]),
        "Creators": _each("{}", facts["creators"], "; "),
        "Contact": "Petra Lindner",
        "Last updated": "2026-02-11",
        "Published": _each("{}", facts["published"]),
        "Description": _each("{}", facts["description"]),
        "Subjects": _each("{}", facts["keywords"], ", "),
        "DOI": _each("{}", facts["doi"]),
        "License": _each("{}", facts["license"]),
    }
    cells = _labelled("<tr><td>{}</td><td>{}</td></tr>", rows)
    return f"<h1>Dataset details</h1><table>{cells}</table>", facts


def _sidebar(facts: Facts) -> tuple[str, Facts]:
    facts = _with_licence_named(facts)
    side = {
        "Publication date": _each("{}", facts["published"]),
        "DOI": _each('<a href="https://doi.org/{0}">{0}</a>', facts["doi"]),
        "Keywords": _each('<span class="badge">{}</span>', facts["keywords"], " "),
        "Rights": _each("{}", facts["license"]),
    }
    authors = _each('<span class="person">{}<sup>1</sup></span>', facts["creators"], " ")
    return (
        f"<main><span>Dataset</span>{_each('<h1>{}</h1>', facts['title'])}<p>{authors}</p>"
        f"{_each('<div><p>{}</p></div>', facts['description'])}"
        "<h2>Files</h2><p>data.zip (12 MB)</p>"
        f"</main><aside><p>412 views</p>{_labelled('<h3>{}</h3><div>{}</div>', side)}</aside>"
    ), facts


def _german(facts: Facts) -> tuple[str, Facts]:
    terms = {
        "Autor/in": _each("<dd>{}</dd>", facts["creators"]),
        "Dokumenttyp": "<dd>Forschungsdaten</dd>",
        "Erschienen": _each("<dd>{}</dd>", facts["published"]),
        "Zitierlink": _each("<dd>https://doi.org/{}</dd>", facts["doi"]),
        "Schlagwörter": _each("<dd>{}</dd>", facts["keywords"]),
        "Lizenz": _each('<dd><a href="{}"><img src="cc.png"></a></dd>', facts["license"]),
        "Zusammenfassung": _each("<dd>{}</dd>", facts["description"]),
    }
    return (
        f"{_each('<h2>{}</h2>', facts['title'])}<dl>{_labelled('<dt>{}</dt>{}', terms)}</dl>",
        facts,
    )


def _sections(facts: Facts) -> tuple[str, Facts]:
    facts = _with_licence_named(facts)
    sections = {
        "Authors": f"<ul>{_each('<li>{}</li>', facts['creators'])}</ul>",
        "Abstract": _each("<p>{}</p>", facts["description"]),
        "Based on": f"<p>{_RELATED}</p>",
        "Access": _each("<p>Released {}</p>", facts["published"])
        + _each("<p>The data may be used under {}.</p>", facts["license"])
        + _each("<p>Persistent link: https://doi.org/{}</p>", facts["doi"]),
    }
    body = _labelled("<h3>{}</h3>{}", sections)
    return f"<h1>Data archive</h1>{_each('<h2>{}</h2>', facts['title'])}{body}", facts | {
        "keywords": []
    }


def _plain(facts: Facts) -> tuple[str, Facts]:
    lines = [
        _each("<b>{}</b>", facts["title"]),
        f"by {_each('{}', facts['creators'], '; ')}",
        _each("Research data, {}", facts["published"]),
        _each("{}", facts["description"]),
        _each("doi:{}", facts["doi"]),
        _each("Free to use: {}", facts["license"]),
        "Questions? Write to Petra Lindner.",
    ]
    return f"<div>{'<br>'.join(filter(None, lines))}</div>", facts | {"keywords": []}


_LAYOUTS: list[Layout] = [_table, _sidebar, _german, _sections, _plain]
