"""Has arctrl lay out the files of one part of an ARC, under names that it can read back."""

from typing import Any

from arcdock.convert import isa, names
from arcdock.convert.adjustments import Adjustments, quoted
from arcdock.convert.layout import FOLDERS
from arcdock.convert.lists import MendedList
from arcdock.convert.parts import Part
from arcdock.convert.private_arctrl import module
from arcdock.convert.wording import Caption
from arcdock.convert.xlsx import MAX_COLUMNS, Sheet, write_workbook

_CONTRACTS = {kind: module(f"Contract.arc_{kind.lower()}") for kind in isa.PARTS}
_datamaps = module("Contract.datamap")
_CONTACT_LABELS = tuple(module("Spreadsheet.Metadata.contacts").labels)
_PUBLICATION_LABELS = tuple(module("Spreadsheet.Metadata.publication").labels)
# The empty files that arctrl gives a part. They are listed here because asking arctrl is slow.
_PLACEHOLDERS = {
    "Study": ("README.md", "protocols/.gitkeep", "resources/.gitkeep"),
    "Assay": ("README.md", "protocols/.gitkeep", "dataset/.gitkeep"),
    "Workflow": ("README.md",),
    "Run": ("README.md",),
}
# arctrl keeps rows and comments in one table, so no comment may be named like a row.
_LABELS = {
    "Investigation": module(
        "Spreadsheet.arc_investigation"
    ).ArcInvestigation_InvestigationInfo_get_Labels(),
    "Study": module("Spreadsheet.Metadata.study").StudyInfo_get_Labels(),
    "Assay": module("Spreadsheet.Metadata.assays").labels,
    "Workflow": module("Spreadsheet.Metadata.workflow").labels,
    "Run": module("Spreadsheet.Metadata.run").labels,
}


def files_of(part: Part, adjustments: Adjustments) -> dict[str, bytes]:
    model = part.isa
    for table in model.Tables:
        if table.width > MAX_COLUMNS:
            raise ValueError(f"The table {quoted(table.Name)} needs over {MAX_COLUMNS:,} columns.")
    sheet_names = _settle_sheet_names(part, adjustments)
    _settle_comment_names(part, adjustments)
    folder = f"{FOLDERS.get(part.kind)}/{model.Identifier}"
    files = {f"{folder}/{path}": b"" for path in _PLACEHOLDERS.get(part.kind, ())}
    for contract in _contracts(part.kind, model):
        sheets: list[Sheet] = contract.dto.item if contract.dto else []
        if not contract.path.endswith("datamap.xlsx"):
            # The tables' sheets come last.
            for sheet, name in zip(reversed(sheets), reversed(sheet_names), strict=False):
                sheet.name = name
        _report_mended_lists(contract.path, sheets[:1], adjustments)
        files[contract.path] = write_workbook(contract.path, sheets, adjustments) if sheets else b""
    return files


def _contracts(kind: str, model: Any) -> list[Any]:
    """The workbooks that arctrl would write, each as what it calls a contract."""
    name = f"ARCtrl_Arc{kind}__Arc{kind}_ToCreateContract"
    if kind == "Investigation":
        return [getattr(_CONTRACTS[kind], name)(model)]
    contracts = list(getattr(_CONTRACTS[kind], name + "_6FCE9E49")(model, False))
    if model.Datamap is not None:
        create = getattr(_datamaps, f"ARCtrl_Datamap__Datamap_ToCreateContractFor{kind}_Z721C83C5")
        contracts.append(create(model.Datamap, model.Identifier))
    return contracts


def _report_mended_lists(path: str, sheets: list[Sheet], adjustments: Adjustments) -> None:
    for row in (row for sheet in sheets for row in sheet.rows):
        if MendedList in map(type, row.values()):
            adjustments.add(
                "In the list {} of {}, an item's semicolons became commas or it was cut to fit.",
                row[0],
                path,
            )


def _settle_sheet_names(part: Part, adjustments: Adjustments) -> list[str]:
    originals = [table.Name for table in part.isa.Tables]
    sheet_names = names.sheet_names(originals, part.kind)
    for original, name in zip(originals, sheet_names, strict=True):
        if name != original:
            adjustments.add("The table {} of {} is on the sheet {}.", original, part.id, name)
            part.isa.Comments.append(isa.Comment(f"Original name of sheet {name}", original))
    return sheet_names


def _settle_comment_names(part: Part, adjustments: Adjustments) -> None:
    model = part.isa
    owners = [(model, _LABELS[part.kind])]
    owners += [(one, _PUBLICATION_LABELS) for one in getattr(model, "Publications", ())]
    for person in model.Performers if hasattr(model, "Performers") else model.Contacts:
        owners.append((person, _CONTACT_LABELS))
    for owner, reserved in owners:
        if not owner.Comments:
            continue
        originals = [comment.Name or "" for comment in owner.Comments]
        settled = names.comment_names(originals, reserved)
        for comment, original, name in zip(owner.Comments, originals, settled, strict=True):
            if name != original and type(original) is not Caption:
                adjustments.add("The comment {} in {} is called {}.", original, part.id, name)
            comment.Name = name
