"""An annotation table in arctrl's layout. arctrl's own table is slow, and drops accessions."""

from collections import defaultdict
from typing import Any, NamedTuple

from arcdock.convert import isa
from arcdock.convert.terms import Term
from arcdock.convert.xlsx import Row, Sheet


class Header(NamedTuple):
    # "Input", "Parameter", "Protocol REF" and so on.
    kind: str
    name: str | None = None
    # What the column measures. None for a column without Term Source REF and accession columns.
    term: Term | None = None

    @property
    def title(self) -> str:
        return self.kind if self.name is None else f"{self.kind} [{self.name}]"


class Cell(NamedTuple):
    text: str = ""
    # The value as a term, or else its unit.
    term: Term | None = None
    has_unit: bool = False
    # A file's format, and that of its selector.
    formats: tuple[str, ...] = ()

    def texts(self, unit_column: bool) -> tuple[str, ...]:
        if self.term is None:
            return self.text, *self.formats
        unit = [self.term.Name if self.has_unit else ""] * unit_column
        return self.text, *unit, self.term.TermSourceREF, self.term.TermAccessionNumber

    def as_component(self, kind: Term | None) -> Any:
        term = self.term or Term()
        code = term.TermAccessionShort
        words = (self.text, term.Name if self.has_unit else "", code and f"({code})")
        return isa.Component(isa.Text(" ".join(filter(None, words))), None, kind)


type Cells = list[tuple[Header, Cell]]
type Column = tuple[Header, dict[int, Cell]]

PROTOCOL_TYPE = Header("Protocol Type", term=Term(curie="DPBO:1000161"))
PROTOCOL_TEXTS = {
    "name": Header("Protocol REF"),
    "description": Header("Protocol Description"),
    "url": Header("Protocol Uri"),
    "version": Header("Protocol Version"),
}
_PLACES = {"Input": 0, "Protocol": 1, "Performer": 1, "Date": 1, "Comment": 3, "Output": 4}


class Table:
    def __init__(self, name: str, rows: list[Cells]) -> None:
        self.Name = name
        self._rows = rows
        self._columns = _columns(rows)

    @property
    def width(self) -> int:
        return sum(len(_titles(header, cells)) for header, cells in self._columns)

    def sheet(self, index: int) -> Sheet:
        if not self._columns:
            return Sheet(self.Name)
        rows: list[Row] = [{} for _ in range(len(self._rows) + 1)]
        for header, cells in self._columns:
            start, titles = len(rows[0]), _titles(header, cells)
            rows[0].update(enumerate(titles, start))
            filled = {
                cell: {at: t for at, t in enumerate(cell.texts("Unit" in titles), start) if t}
                for cell in set(cells.values())
            }
            for row, cell in cells.items():
                rows[row + 1] |= filled[cell]
        return Sheet(self.Name, rows, f"annotationTable{index}")

    def factors(self) -> list[Any]:
        headers = dict.fromkeys(header for header, _ in self._columns if header.kind == "Factor")
        return [isa.Factor(header.name, header.term, None) for header in headers]

    def protocols(self) -> list[Any]:
        """The distinct protocols that the table's rows execute, with those rows' parameters."""
        found: defaultdict[tuple[Any, ...], dict[Header, None]] = defaultdict(dict)
        for row in self._rows:
            own = tuple([pair for pair in row if pair[0].kind.startswith(("Protocol", "Compon"))])
            found[own].update((header, None) for header, _ in row if header.kind == "Parameter")
        return [self._protocol(cells, list(parameters)) for cells, parameters in found.items()]

    def _protocol(self, cells: tuple[tuple[Header, Cell], ...], parameters: list[Header]) -> Any:
        said = dict(cells)
        name, *texts = (said.get(header, Cell()).text for header in PROTOCOL_TEXTS.values())
        return isa.Protocol(
            None,
            name or self.Name,
            said.get(PROTOCOL_TYPE, Cell()).term,
            *texts,
            isa.as_list([isa.ProtocolParameter(None, header.term) for header in parameters]),
            isa.as_list([cell.as_component(h.term) for h, cell in cells if h.kind == "Component"]),
            None,
        )


def _titles(header: Header, cells: dict[int, Cell]) -> list[str]:
    if header.term is None:
        is_data = header.name == "Data" and header.kind != "Comment"
        return [header.title, *["Data Format", "Data Selector Format"] * is_data]
    code, has_unit = header.term.curie, any(cell.has_unit for cell in cells.values())
    references = f"Term Source REF ({code})", f"Term Accession Number ({code})"
    return [header.title, *["Unit"] * has_unit, *references]


def _columns(rows: list[Cells]) -> list[Column]:
    """Rows share a column by its header. A row that repeats a header gets a further column."""
    by_header: defaultdict[Header, list[dict[int, Cell]]] = defaultdict(list)
    columns: list[Column] = []
    for index, row in enumerate(rows):
        used: dict[Header, int] = {}
        for header, cell in row:
            rank = used[header] = used.get(header, -1) + 1
            if rank == len(alike := by_header[header]):
                alike.append({})
                columns.append((header, alike[rank]))
            alike[rank][index] = cell
    columns.sort(key=lambda column: _PLACES.get(column[0].kind.split()[0], 2))
    return [part for column in columns for part in _terms_apart_from_units(*column)]


def _terms_apart_from_units(header: Header, cells: dict[int, Cell]) -> list[Column]:
    """Moves terms out of a column with units, where their accessions would be read as a unit's."""
    if not any(cell.has_unit for cell in cells.values()):
        return [(header, cells)]
    terms = {
        row: cells.pop(row)
        for row, cell in list(cells.items())
        if not cell.has_unit and cell.term and cell.term.TermAccessionNumber
    }
    return [(header, cells), (header, terms)] if terms else [(header, cells)]
