"""Puts our tables, sheets and lists, and the quicker helpers, into our copy of arctrl.

The names are made by arctrl's compiler, so only one version will do. The comparison with stock
arctrl in tests/convert guards the layout.
"""

from collections.abc import Iterable
from importlib.metadata import version
from types import ModuleType
from typing import Any

from arcdock.convert.isa import as_list
from arcdock.convert.lists import joined_terms, joining_safely
from arcdock.convert.private_arctrl import loaded_modules, module
from arcdock.convert.speedups import runtime
from arcdock.convert.tables import Table
from arcdock.convert.xlsx import Row, Sheet

_VERSION = "3.2.3"
_investigations = module("Spreadsheet.arc_investigation")
_datamap_columns = module("Spreadsheet.DatamapTable.datamap_column")


class _Workbook(list[Sheet]):
    AddWorksheet = list.append


def _metadata_rows(table: Any, prefix: str | None = None) -> list[Row]:
    rows = {key: {0: f"{prefix} {key}" if prefix else key} for key in runtime.items(table.keys)}
    rows |= {key: {0: f"Comment[{key}]"} for key in runtime.items(table.comment_keys)}
    for (key, column), text in table.matrix.items():
        if text:
            rows[key][column] = text
    return list(rows.values())


def _once_per_study(to_rows: runtime.Function) -> runtime.Function:
    """The investigation repeats the metadata sheet of each study."""

    def rows(study: Any, assays: None) -> Any:
        if not hasattr(study, "rows"):
            study.rows = list(runtime.items(to_rows(study, assays)))
        return study.rows

    return rows


def _once_if_empty(to_rows: runtime.Function) -> runtime.Function:
    """Most sections of a metadata sheet list nothing, and so are always the same labels."""
    known: dict[tuple[Any, ...], Any] = {}

    def rows(*arguments: Any) -> Any:
        *prefix, listed = arguments
        if listed.tail_ is not None:
            return to_rows(*arguments)
        if (key := tuple(prefix)) not in known:
            known[key] = list(runtime.items(to_rows(*arguments)))
        return known[key]

    return rows


def _investigation_rows(investigation: Any) -> list[Row]:
    """arctrl's own walks all rows once more, for remarks that no crate gives."""
    own, items = _investigations, runtime.items
    rows = [{0: "ONTOLOGY SOURCE REFERENCE"}, *items(own.to_rows(as_list([])))]
    rows.append({0: "INVESTIGATION"})
    rows += items(own.ArcInvestigation_InvestigationInfo_toRows_Z720BD3FF(investigation))
    rows.append({0: "INVESTIGATION PUBLICATIONS"})
    rows += items(own.to_rows_1("Investigation Publication", as_list(investigation.Publications)))
    rows.append({0: "INVESTIGATION CONTACTS"})
    rows += items(own.to_rows_2("Investigation Person", as_list(investigation.Contacts)))
    for name in investigation.RegisteredStudyIdentifiers:
        rows += [{0: "STUDY"}, *items(own.to_rows_3(investigation.TryGetStudy(name), None))]
    return rows


def _datamap_sheet(datamap: Any) -> Sheet:
    columns = map(runtime.items, _datamap_columns.to_fs_columns(datamap.DataContexts))
    rows = [{at: text for at, text in enumerate(row) if text} for row in zip(*columns, strict=True)]
    return Sheet("isa_datamap", rows, "datamapTable")


_JOINED = ("Component", "ProtocolParameter")
_SECTIONS = (
    "contacts",
    "design_descriptors",
    "factors",
    "ontology_source_reference",
    "publication",
)
_WRAPPED: list[tuple[str, list[str], runtime.Function]] = [
    (
        "Conversion.workflow",
        ["WorkflowConversion_decomposeAdditionalType_Z721C83C5"],
        runtime.once_per_word,
    ),
    ("Spreadsheet.Metadata.study", ["to_rows"], _once_per_study),
    *((f"Spreadsheet.Metadata.{name}", ["to_rows"], _once_if_empty) for name in _SECTIONS),
    ("CWL.dynamic_obj_helpers", ["typed_backing_field_names"], runtime.once_per_class),
    (
        "Spreadsheet.Metadata.conversions",
        [f"{kind}_toAggregatedStrings" for kind in _JOINED],
        joining_safely,
    ),
]
_REPLACED: dict[str, dict[str, Any]] = {
    "Core.Helper.regex": {"ActivePatterns__007CRegex_007C__007C": runtime.search},
    "Core.conversion": {
        # It copies each person to add the ORCID comment, which ours have already.
        "Person_setCommentFromORCID": lambda person: person,
        "ARCtrl_ArcTable__ArcTable_GetProtocols": Table.protocols,
        "ARCtrl_ArcTable__ArcTable_GetProcesses": Table.factors,
    },
    "Core.Process.process_sequence": {"get_factors": lambda factors: factors},
    "Spreadsheet.AnnotationTable.arc_table": {
        "to_fs_worksheet": lambda index, table: table.sheet(index)
    },
    "Spreadsheet.arc_investigation": {"ArcInvestigation_toRows": _investigation_rows},
    "Spreadsheet.DatamapTable.datamap_table": {"to_fs_worksheet": _datamap_sheet},
    "Spreadsheet.Metadata.conversions": {"OntologyAnnotation_toAggregatedStrings": joined_terms},
    "Spreadsheet.Metadata.sparse_table": {
        "SparseRowModule_fromValues": lambda texts: dict(enumerate(runtime.items(texts))),
        "SparseRowModule_writeToSheet": lambda number, row, sheet: sheet.rows.append(row),
        "SparseTable_ToRows_759CAFC1": _metadata_rows,
    },
    "fable_modules.fs_spreadsheet.Cells.fs_cell": {"FsCell": lambda value: value},
    "fable_modules.fs_spreadsheet.fs_workbook": {"FsWorkbook": _Workbook},
    "fable_modules.fs_spreadsheet.fs_worksheet": {"FsWorksheet": Sheet},
}


def install_speedups() -> None:
    """Call it once, after every module of arctrl that is needed has been imported."""
    if (found := version("arctrl")) != _VERSION:
        raise ImportError(f"The converter needs arctrl {_VERSION}, but {found} is installed.")
    replacements = list(runtime.EVERYWHERE)
    for path, names, wrap in _WRAPPED:
        originals = [getattr(module(path), name) for name in names]
        replacements += [(original, wrap(original)) for original in originals]
    for path, by_name in _REPLACED.items():
        replacements += [(getattr(module(path), name), new) for name, new in by_name.items()]
    modules = loaded_modules().values()
    _replace(modules, replacements)
    _replace(filter(_may_be_eager, modules), runtime.EAGER)


def _may_be_eager(loaded: ModuleType) -> bool:
    return not any(name.startswith("enumerate_") for name in vars(loaded))


def _replace(modules: Iterable[ModuleType], replacements: list[tuple[Any, Any]]) -> None:
    """By identity, because each module imports its helpers under names of its own."""
    by_identity = {id(original): new for original, new in replacements}
    for loaded in modules:
        namespace = vars(loaded)
        namespace |= {
            name: by_identity[id(value)]
            for name, value in namespace.items()
            if id(value) in by_identity
        }
