"""Seeded ARC RO-Crates in the shapes that RDIs really send. Stock arctrl converts them all."""

import json
import string
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from random import Random
from typing import Any

type Node = dict[str, Any]
type Span = tuple[int, int]


@dataclass(frozen=True)
class Shape:
    """What a crate holds. Each crate draws its own value from every span."""

    studies: Span
    assays: Span
    tables: int
    rows: int
    parameters: Span
    characteristics: Span
    people: Span
    comments: Span
    summary_words: Span
    files_per_result: Span
    indent: int | None


SHAPES = {
    # A catalogue record with no tables: 1.5 KB, 3 nodes.
    "tiny": Shape((0, 0), (0, 0), 0, 0, (0, 0), (0, 0), (0, 0), (0, 0), (2, 12), (0, 0), 2),
    # Harvested metadata in one-row tables: 9 KB, about 50 nodes.
    "small": Shape((1, 1), (1, 1), 4, 1, (2, 3), (0, 0), (3, 5), (5, 10), (15, 70), (0, 0), None),
    # A small experiment: 30 KB, about 80 nodes.
    "medium": Shape((1, 1), (1, 2), 3, 6, (2, 5), (2, 4), (3, 6), (0, 2), (20, 60), (0, 0), 2),
    # A study with its raw data listed: 480 KB, about 1,000 nodes.
    "large": Shape((1, 2), (2, 4), 7, 12, (5, 9), (2, 5), (12, 22), (0, 4), (99, 220), (54, 60), 2),
}
# The `scale` at which a large crate has 3 MB and 6,000 nodes.
HUGE_SCALE = 7.1

_TYPES = ("Sample", "LabProtocol", "LabProcess")
_PROPERTIES = (
    "executesLabProtocol parameterValue intendedUse labEquipment reagent computationalTool"
)
_CONTEXT = [
    "https://w3id.org/ro/crate/1.2/context",
    {name: f"https://bioschemas.org/{name}" for name in _TYPES}
    | {name: f"https://bioschemas.org/properties/{name}" for name in _PROPERTIES.split()}
    | {"columnIndex": "https://w3id.org/ro/terms/arc#columnIndex"},
]


def _vocabulary() -> list[str]:
    random = Random(0)
    syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"] + list("nrst")
    return ["".join(random.choices(syllables, k=random.randint(2, 4))) for _ in range(20_000)]


_WORDS = _vocabulary()
# Zipf's law, so that the text compresses roughly as prose does.
_FREQUENCIES = list(accumulate(1 / (rank + 20) for rank in range(len(_WORDS))))


def generate(
    shape: str,
    seed: int,
    *,
    identifier: str | None = None,
    revision: int = 0,
    serialisation: int = 0,
    scale: float = 1,
    one_line: bool = False,
) -> bytes:
    """A crate of one of `SHAPES`. The same arguments give the same bytes.

    `seed` chooses its text and structure, and the identifier defaults to `<shape>-<seed>`.
    Another `revision` is a real edit. Another `serialisation` changes only the dates that arctrl
    makes up, so the content stays the same. `scale` multiplies the rows of each table.
    """
    form = SHAPES[shape]
    random = Random(f"{shape}:{seed}")
    written = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(
        days=serialisation, milliseconds=random.randrange(10**10)
    )
    builder = _Builder(form, random, scale)
    graph = builder.graph(identifier or f"{shape}-{seed}", revision, written)
    indent = None if one_line else form.indent
    separators = (",", ": " if indent else ":")
    crate = {"@context": _CONTEXT, "@graph": graph}
    return json.dumps(crate, indent=indent, separators=separators).encode()


def _stamp(time: datetime, later_ms: int) -> str:
    return f"{time + timedelta(milliseconds=later_ms):%Y-%m-%dT%H:%M:%S.%f}"[:-3]


class _Builder:
    def __init__(self, shape: Shape, random: Random, scale: float) -> None:
        self._shape = shape
        self._random = random
        self._rows = max(1, round(shape.rows * scale))
        self._nodes: dict[str, Node] = {}

    def graph(self, identifier: str, revision: int, written: datetime) -> list[Node]:
        shape = self._shape
        fields: Node = {
            "identifier": identifier,
            "name": self._text((3, 9)).capitalize(),
            "description": f"{self._text(shape.summary_words)} – version {revision + 1}.",
            "license": self._add("#LICENSE", "CreativeWork", text=self._text((3, 6))),
            "datePublished": f"20{self._draw((10, 25))}-0{self._draw((1, 9))}-15",
            "sdDatePublished": _stamp(written, 140),
        }
        if shape.tables:
            fields |= {
                "datePublished": _stamp(written, 0),
                "creator": self._people(),
                "hasPart": self._datasets(written),
                "citation": self._article(),
                "comment": [self._comment(n) for n in range(self._draw(shape.comments))],
            }
        root = self._add("./", "Dataset", additionalType="Investigation", **fields)
        profile = {"@id": "https://w3id.org/ro/crate/1.2"}
        self._add("ro-crate-metadata.json", "CreativeWork", conformsTo=profile, about=root)
        return list(self._nodes.values())

    def _datasets(self, written: datetime) -> list[Node]:
        kinds = ["Study"] * self._draw(self._shape.studies)
        kinds += ["Assay"] * self._draw(self._shape.assays)
        owners = [*range(len(kinds))]
        owners += self._random.choices(owners, k=self._shape.tables - len(kinds))
        samples = self._sources()
        parts = []
        for index, kind in enumerate(kinds):
            name = f"{self._name()}{index}"
            folder = f"studies/{name}/" if kind == "Study" else f"assays/{name}/"
            processes: list[Node] = []
            files: list[Node] = []
            for left in reversed(range(owners.count(index))):
                if index == len(kinds) - 1 and not left:
                    results = files = self._data(f"{folder}dataset/")
                else:
                    results = self._samples()
                processes += self._table(f"{kind[0]}_{name}", samples, results)
                samples = results
            fields: Node = {"name": self._text((2, 4)), "hasPart": files, "about": processes}
            if kind == "Study":
                fields |= {"description": self._text((4, 12)), "dateModified": _stamp(written, 70)}
            else:
                fields |= {"measurementMethod": self._term(), "measurementTechnique": self._term()}
            parts.append(
                self._add(folder, "Dataset", additionalType=kind, identifier=name, **fields)
            )
        return parts

    def _table(self, owner: str, inputs: list[Node], outputs: list[Node]) -> list[Node]:
        name = self._name()
        protocol = self._add(f"#Protocol_{name}", "LabProtocol")
        cells = self._cells("ParameterValue", self._shape.parameters)
        return [
            self._add(
                f"#Process_{owner}_{name}_{row}",
                "LabProcess",
                name=f"{name}_{row}" if self._rows > 1 else name,
                object=inputs[row],
                result=outputs[row],
                executesLabProtocol=protocol,
                parameterValue=cells[row],
            )
            for row in range(self._rows)
        ]

    def _cells(self, kind: str, width: Span) -> list[list[Node]]:
        """Rows of values. As in real tables, most columns repeat one value or a few."""
        rows: list[list[Node]] = [[] for _ in range(self._rows)]
        for index in range(self._draw(width)):
            name = self._text((2, 2))
            column: Node = {"additionalType": kind, "name": name, "columnIndex": str(index)}
            if self._rows > 1:
                column["propertyID"] = self._term_url()
            numeric = self._rows > 1 and self._random.random() < 0.3
            if numeric:
                column |= {"unitCode": self._term_url(), "unitText": self._text((1, 1))}
            values = [
                str(self._draw((1, 999))) if numeric else self._text((1, 2))
                for _ in range(self._random.choice((1, 1, 1, 1, 2, 3)))
            ]
            for row in rows:
                value = self._random.choice(values)
                row.append(
                    self._add(f"#{kind}_{name}_{value}", "PropertyValue", **column, value=value)
                )
        return rows

    def _sources(self) -> list[Node]:
        stem = self._text((1, 1))
        return [
            self._sample("Source", f"{stem}{row}", additionalProperty=cells)
            for row, cells in enumerate(
                self._cells("CharacteristicValue", self._shape.characteristics)
            )
        ]

    def _samples(self) -> list[Node]:
        stem = self._name()
        return [self._sample("Sample", f"{stem}-{row}") for row in range(self._rows)]

    def _sample(self, kind: str, name: str, **fields: Any) -> Node:
        return self._add(f"#{kind}_{name}", "Sample", additionalType=kind, name=name, **fields)

    def _data(self, folder: str) -> list[Node]:
        """One result a row: a file, or a folder of an instrument's files."""
        stem = self._name()
        count = self._draw(self._shape.files_per_result)
        if not count:
            path = f"{folder}{stem}.csv"
            return [self._add(path, "File", name=path)] * self._rows
        names = [f"{self._name()}{n}.{self._random.choice(('xml', 'bin'))}" for n in range(count)]
        results = []
        for row in range(self._rows):
            path = f"{folder}{stem}_{row:03}.run"
            parts = [self._file(f"{path}/acquisition/raw/{name}") for name in names]
            results.append(self._add(path, ["File", "Dataset"], name=path, hasPart=parts))
        return results

    def _file(self, path: str) -> Node:
        digest, size = self._random.randbytes(32).hex(), f"{self._draw((1, 999))}kb"
        return self._add(path, "File", name=path, sha256=digest, contentSize=size)

    def _people(self) -> list[Node]:
        name = f"{self._text((1, 2)).title()} Institute"
        employer = self._add(f"#Organization_{name}", "Organization", name=name)
        roles = [self._term(), self._term()]
        people = []
        for index in range(self._draw(self._shape.people)):
            family = self._text((1, 1)).title()
            people.append(
                self._add(
                    f"#Person_{family}_{index}",
                    "Person",
                    givenName=self._random.choice(string.ascii_uppercase),
                    familyName=family,
                    affiliation=employer,
                    jobTitle=self._random.choice(roles),
                )
            )
        return people

    def _article(self) -> Node:
        title, doi = self._text((2, 6)), f"10.5555/{self._draw((1, 10**6))}"
        term = "http://purl.obolibrary.org/obo/OBI_0002110"
        identifier = self._add(doi, "PropertyValue", name="DOI", value=doi, propertyID=term)
        return self._add(f"#{title}", "ScholarlyArticle", headline=title, identifier=identifier)

    def _comment(self, index: int) -> Node:
        name, text = f"{self._text((1, 2)).title()} {index}", self._text((1, 3))
        return self._add(f"#LDComment_{name}_{text}", "Comment", name=name, text=text)

    def _term(self) -> Node:
        name = self._text((1, 3))
        return self._add(f"#OA_{name}", "DefinedTerm", name=name)

    def _term_url(self) -> str:
        return f"http://purl.obolibrary.org/obo/NCIT_C{self._draw((10_000, 199_999))}"

    def _add(self, id_: str, type_: str | list[str], /, **fields: Any) -> Node:
        """Puts a node in the graph, without its empty lists, and gives a reference to it."""
        reference = {"@id": id_.replace(" ", "_")}
        filled = {key: value for key, value in fields.items() if value != []}
        self._nodes[reference["@id"]] = {**reference, "@type": type_, **filled}
        return reference

    def _name(self) -> str:
        return self._text((2, 2)).title().replace(" ", "")

    def _text(self, words: Span) -> str:
        return " ".join(self._random.choices(_WORDS, cum_weights=_FREQUENCIES, k=self._draw(words)))

    def _draw(self, span: Span) -> int:
        return self._random.randint(*span)
