"""Puts the quicker helpers, and the safe joining of lists, into our copy of arctrl.

Every name is looked up, so a version of arctrl that lacks one fails at import. The comparison
with stock arctrl in tests/converter shows that no cell changes.
"""

from collections.abc import Iterable
from types import ModuleType
from typing import Any

from arcdock.convert.lists import joining_safely
from arcdock.convert.private_arctrl import loaded_modules, module
from arcdock.convert.speedups import runtime, tables
from arcdock.convert.xlsx import Sheet

_PER_NODE = (
    "CharacteristicValue",
    "Component",
    "FactorValue",
    "ParameterValue",
    "ProcessInput",
    "ProcessOutput",
)
_JOINED = ("Component", "OntologyAnnotation", "ProtocolParameter")
_WRAPPED: list[tuple[str, list[str], runtime.Function]] = [
    (
        "Conversion.basic",
        [f"BaseTypes_decompose{kind}_Z2F770004" for kind in _PER_NODE],
        tables.once_per_node,
    ),
    ("Conversion.column_index", ["try_get_index"], tables.once_per_node),
    (
        "Conversion.process",
        ["ProcessConversion_tryGetProtocolType_Z6839B9E8"],
        tables.once_per_node,
    ),
    (
        "Conversion.workflow",
        ["WorkflowConversion_decomposeAdditionalType_Z721C83C5"],
        runtime.once_per_word,
    ),
    ("CWL.dynamic_obj_helpers", ["typed_backing_field_names"], runtime.once_per_class),
    (
        "Spreadsheet.Metadata.conversions",
        [f"{kind}_toAggregatedStrings" for kind in _JOINED],
        joining_safely,
    ),
]
_REPLACED: dict[str, dict[str, Any]] = {
    "Core.Helper.collections_": runtime.COLLECTIONS,
    "Core.Helper.hash_codes": {"hash_string": runtime.hash_text},
    "Core.Helper.regex": {"ActivePatterns__007CRegex_007C__007C": runtime.search},
    "Core.Table.arc_table_aux": {"Unchecked_alignByHeaders": tables.align_by_headers},
    "Spreadsheet.AnnotationTable.arc_table": {"to_fs_worksheet": tables.annotation_sheet},
    "Spreadsheet.DatamapTable.datamap_table": {"to_fs_worksheet": tables.datamap_sheet},
    "Spreadsheet.Metadata.sparse_table": {
        "SparseRowModule_fromValues": runtime.items,
        "SparseRowModule_writeToSheet": tables.append_row,
        "SparseTable_ToRows_759CAFC1": tables.metadata_rows,
    },
    "fable_modules.fs_spreadsheet.Cells.fs_cell": {"FsCell": lambda value: value},
    "fable_modules.fs_spreadsheet.fs_workbook": {"FsWorkbook": tables.Workbook},
    "fable_modules.fs_spreadsheet.fs_worksheet": {"FsWorksheet": Sheet},
}


def install_speedups() -> None:
    """Call it once, after every module of arctrl that is needed has been imported."""
    replacements = list(runtime.EVERYWHERE)
    for path, names, wrap in _WRAPPED:
        originals = [getattr(module(path), name) for name in names]
        replacements += [(original, wrap(original)) for original in originals]
    for path, by_name in _REPLACED.items():
        replacements += [(getattr(module(path), name), new) for name, new in by_name.items()]
    modules = loaded_modules().values()
    _replace(modules, replacements)
    _replace(filter(_may_be_eager, modules), runtime.EAGER)

    study = module("Spreadsheet.Metadata.study")
    for name, narrow in (
        ("ARCtrl_ArcTable__ArcTable_GetProtocols", tables.on_distinct_rows),
        ("ARCtrl_ArcTable__ArcTable_GetProcesses", tables.on_factor_columns),
    ):
        setattr(study, name, narrow(getattr(study, name)))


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
