"""Has arctrl map one part of an ARC to its files, and settles the names that it derives."""

from dataclasses import dataclass
from typing import Any

from arcdock.convert import names
from arcdock.convert.adjustments import Adjustments, quoted
from arcdock.convert.lists import MendedList
from arcdock.convert.normalise import Part
from arcdock.convert.private_arctrl import module
from arcdock.convert.xlsx import MAX_COLUMNS, Sheet, write_workbook

_Comment = module("Core.comment").Comment
_CONTACT_LABELS = tuple(module("Spreadsheet.Metadata.contacts").labels)
_PUBLICATION_LABELS = tuple(module("Spreadsheet.Metadata.publication").labels)


@dataclass(frozen=True, slots=True)
class _Mapping:
    decompose: Any
    contracts: Any
    datamap_contract: Any
    # arctrl keeps rows and comments in one table, so no comment may be named like a row.
    labels: tuple[str, ...]


def _mapping(kind: str, labels: Any) -> _Mapping:
    conversion, contract = (
        module(f"Conversion.{kind.lower()}"),
        module(f"Contract.arc_{kind.lower()}"),
    )
    decompose = getattr(conversion, f"{kind}Conversion_decompose{kind}_Z6839B9E8")
    create = f"ARCtrl_Arc{kind}__Arc{kind}_ToCreateContract"
    if kind == "Investigation":
        single = getattr(contract, create)
        return _Mapping(decompose, lambda isa, _: [single(isa)], None, tuple(labels))
    datamap = f"ARCtrl_Datamap__Datamap_ToCreateContractFor{kind}_Z721C83C5"
    return _Mapping(
        decompose,
        getattr(contract, create + "_6FCE9E49"),
        getattr(module("Contract.datamap"), datamap),
        tuple(labels),
    )


_MAPPINGS = {
    kind: _mapping(kind, labels)
    for kind, labels in {
        "Investigation": module(
            "Spreadsheet.arc_investigation"
        ).ArcInvestigation_InvestigationInfo_get_Labels(),
        "Study": module("Spreadsheet.Metadata.study").StudyInfo_get_Labels(),
        "Assay": module("Spreadsheet.Metadata.assays").labels,
        "Workflow": module("Spreadsheet.Metadata.workflow").labels,
        "Run": module("Spreadsheet.Metadata.run").labels,
    }.items()
}


def files_of(part: Part, adjustments: Adjustments) -> dict[str, bytes]:
    mapping = _MAPPINGS[part.kind]
    isa = mapping.decompose(part.node)
    for table in getattr(isa, "Tables", ()):
        _check_width(table)
        _join_protocol_types(part, table, adjustments)
    sheet_names = _settle_sheet_names(part, isa, adjustments)
    _settle_comment_names(part, isa, mapping, adjustments)
    if hasattr(isa, "CWLDescription"):
        isa.CWLDescription = None
    contracts = list(mapping.contracts(isa, True))
    if mapping.datamap_contract and isa.Datamap is not None:
        contracts.append(mapping.datamap_contract(isa.Datamap, isa.Identifier))
    files = {}
    for contract in contracts:
        sheets: list[Sheet] = contract.dto.item if contract.dto else []
        if not contract.path.endswith("datamap.xlsx"):
            # The tables' sheets come last.
            for sheet, name in zip(reversed(sheets), reversed(sheet_names), strict=False):
                sheet.name = name
        _report_mended_lists(contract.path, sheets[:1], adjustments)
        files[contract.path] = write_workbook(contract.path, sheets, adjustments) if sheets else b""
    return files


def _check_width(table: Any) -> None:
    if sum(3 if header.IsTermColumn else 1 for header in table.Headers) > MAX_COLUMNS:
        raise ValueError(f"The table {quoted(table.Name)} needs over {MAX_COLUMNS:,} columns.")


def _join_protocol_types(part: Part, table: Any, adjustments: Adjustments) -> None:
    """Rows of different shapes can each get this column, and arctrl cannot read a second."""
    places = [place for place, header in enumerate(table.Headers) if header.is_protocol_type]
    if len(places) < 2:
        return
    adjustments.add("The protocol types of {} in {} share one column.", table.Name, part.node.Id)
    columns = dict(table.ColumnRefs)
    for place in reversed(places[1:]):
        columns[places[0]].item.update(columns.pop(place).item)
        del table.Headers[place]
    table.ColumnRefs = dict(enumerate(columns.values()))


def _report_mended_lists(path: str, sheets: list[Sheet], adjustments: Adjustments) -> None:
    for row in (row for sheet in sheets for row in sheet.rows):
        if MendedList in map(type, row.values()):
            adjustments.add(
                "In the list {} of {}, an item's semicolons became commas or it was cut to fit.",
                row[0],
                path,
            )


def _settle_sheet_names(part: Part, isa: Any, adjustments: Adjustments) -> list[str]:
    originals = [table.Name for table in getattr(isa, "Tables", ())]
    sheet_names = names.sheet_names(originals, part.kind)
    for original, name in zip(originals, sheet_names, strict=True):
        if name != original:
            adjustments.add("The table {} of {} is on the sheet {}.", original, part.node.Id, name)
            isa.Comments.append(_Comment(f"Original name of sheet {name}", original))
    return sheet_names


def _settle_comment_names(
    part: Part, isa: Any, mapping: _Mapping, adjustments: Adjustments
) -> None:
    owners = [(isa, mapping.labels)]
    owners += [(one, _PUBLICATION_LABELS) for one in getattr(isa, "Publications", ())]
    for person in isa.Performers if hasattr(isa, "Performers") else isa.Contacts:
        owners.append((person, (*_CONTACT_LABELS, "ORCID") if person.ORCID else _CONTACT_LABELS))
    for owner, reserved in owners:
        if not owner.Comments:
            continue
        originals = [comment.Name or "" for comment in owner.Comments]
        settled = names.comment_names(originals, reserved)
        for comment, original, name in zip(owner.Comments, originals, settled, strict=True):
            if name != original:
                adjustments.add("The comment {} in {} is called {}.", original, part.node.Id, name)
                comment.Name = name
