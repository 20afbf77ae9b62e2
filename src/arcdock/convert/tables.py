"""An annotation table in arctrl's layout. arctrl's own takes ten times as long to fill."""

from typing import Any, NamedTuple

from arcdock.convert import isa
from arcdock.convert.xlsx import Row, Sheet


class Header(NamedTuple):
    # "Input", "Parameter", "Protocol REF" and so on.
    kind: str
    name: str | None = None
    term: Any = None

    @property
    def title(self) -> str:
        return self.kind if self.name is None else f"{self.kind} [{self.name}]"


class Cell(NamedTuple):
    text: str = ""
    # The value as a term, or else its unit.
    term: Any = None
    has_unit: bool = False
    # A file's format, and that of its selector.
    formats: tuple[str, ...] = ()

    def texts(self, unit_column: bool) -> tuple[str, ...]:
        if self.term is None:
            return self.text, *self.formats
        unit = [self.term.NameText if self.has_unit else ""] * unit_column
        return self.text, *unit, self.term.TermSourceREF or "", self.term.TermAccessionOntobeeUrl

    def as_component(self, kind: Any) -> Any:
        if self.has_unit:
            return isa.Component(isa.Value.from_string(self.text), self.term, kind)
        return isa.Component(isa.ValueOfTerm(self.term or isa.Term()), None, kind)


type Cells = list[tuple[Header, Cell]]

PROTOCOL_TYPE = Header("Protocol Type", term=isa.Term(tan="DPBO:1000161"))
PROTOCOL_TEXTS = {
    "name": Header("Protocol REF"),
    "description": Header("Protocol Description"),
    "url": Header("Protocol Uri"),
    "version": Header("Protocol Version"),
}
_PLACES = {"Input": 0, "Protocol": 1, "Output": 3}


class Table:
    def __init__(self, name: str, rows: list[Cells]) -> None:
        self.Name = name
        self._height = len(rows)
        self._columns = _aligned(rows)

    @property
    def width(self) -> int:
        return sum(1 if header.term is None else 3 for header, _ in self._columns)

    def join_protocol_types(self) -> bool:
        """Rows of different shapes can each get this column, and arctrl cannot read a second."""
        places = [at for at, (header, _) in enumerate(self._columns) if header is PROTOCOL_TYPE]
        for place in reversed(places[1:]):
            self._columns[places[0]][1].update(self._columns.pop(place)[1])
        return len(places) > 1

    def sheet(self, index: int) -> Sheet:
        if not self._columns:
            return Sheet(self.Name)
        rows: list[Row] = [{} for _ in range(self._height + 1)]
        for header, cells in sorted(
            self._columns, key=lambda column: _PLACES.get(column[0].kind.split()[0], 2)
        ):
            start, has_unit = len(rows[0]), any(cell.has_unit for cell in cells.values())
            rows[0].update(enumerate(_titles(header, has_unit), start))
            for row, cell in cells.items():
                texts = enumerate(cell.texts(has_unit), start)
                rows[row + 1] |= {at: text for at, text in texts if text}
        return Sheet(self.Name, rows, f"annotationTable{index}")

    def factors(self) -> list[Any]:
        headers = dict.fromkeys(header for header, _ in self._columns if header.kind == "Factor")
        return [isa.Factor(header.title, header.term, None) for header in headers]

    def protocols(self) -> list[Any]:
        """One for each row that differs from the others in its protocol."""
        headers = [header for header, _ in self._columns if header.kind == "Parameter"]
        parameters = isa.as_list([isa.ProtocolParameter(None, header.term) for header in headers])
        columns = [
            (header, cells, Cell(term=isa.Term(), has_unit=cells[max(cells)].has_unit))
            for header, cells in self._columns
            if header.kind.startswith(("Protocol", "Component"))
        ]
        protocols = []
        for row in dict.fromkeys(
            tuple(cells.get(row, blank) for _, cells, blank in columns)
            for row in range(self._height)
        ):
            held = [(header, cell) for (header, *_), cell in zip(columns, row, strict=True)]
            said = dict(held)
            name, *texts = (said.get(one, Cell()).text for one in PROTOCOL_TEXTS.values())
            name = name if PROTOCOL_TEXTS["name"] in said else self.Name
            parts = [cell.as_component(h.term) for h, cell in held if h.kind == "Component"]
            kind = said.get(PROTOCOL_TYPE, Cell()).term
            protocols.append(
                isa.Protocol(None, name, kind, *texts, parameters, isa.as_list(parts), None)
            )
        return protocols


def _titles(header: Header, has_unit: bool) -> list[str]:
    if header.term is None:
        is_data = header.name == "Data" and header.kind != "Comment"
        return [header.title, *["Data Format", "Data Selector Format"] * is_data]
    code = header.term.TermAccessionShort
    references = f"Term Source REF ({code})", f"Term Accession Number ({code})"
    return [header.title, *["Unit"] * has_unit, *references]


def _aligned(rows: list[Cells]) -> list[tuple[Header, dict[int, Cell]]]:
    """The next column is the next one of the first unfinished row; rows that have it next join."""
    shapes: dict[tuple[Any, ...], list[int]] = {}
    for index, row in enumerate(rows):
        shapes.setdefault(tuple([header[:2] for header, _ in row]), []).append(index)
    # The shapes of row that wait for each title, with how far they have come.
    waiting: dict[Any, list[tuple[Any, ...]]] = {}
    done = dict.fromkeys(shapes, 0)
    for shape in filter(None, shapes):
        waiting.setdefault(shape[0], []).append(shape)
    columns = []
    for first, (first_row, *_) in shapes.items():
        while (place := done[first]) < len(first):
            column: dict[int, Cell] = {}
            for shape in waiting.pop(first[place]):
                column |= {index: rows[index][done[shape]][1] for index in shapes[shape]}
                done[shape] += 1
                if done[shape] < len(shape):
                    waiting.setdefault(shape[done[shape]], []).append(shape)
            columns.append((rows[first_row][place][0], column))
    return columns
