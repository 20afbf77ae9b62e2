"""Turns an ARC folder into a crate, by arctrl's mapping. It reads no clock, file or network."""

from typing import Any

import msgspec

from arcdock.convert.export import lenient
from arcdock.convert.export.folder import INVESTIGATION, WORKBOOK, Exported, Folder
from arcdock.convert.export.omissions import omissions_from
from arcdock.convert.export.workbooks import Cells, read_workbook
from arcdock.convert.failures import failing_as, reason_for
from arcdock.convert.names import investigation_identifier
from arcdock.convert.private_arctrl import module
from arcdock.convert.result import ConversionError

_arc = module("arc")
_contracts = module("Contract.contract")

_LFS_POINTER = b"version https://git-lfs"
_ORIGINAL_IDENTIFIER = "Original identifier"


def export(folder: Folder) -> Exported:
    """The same workbooks always give the same bytes."""
    omissions: list[str] = []
    sheets: dict[str, dict[str, Cells]] = {}
    with failing_as("The ARC folder cannot be read"):
        arc = _loaded(folder, sheets, omissions)
        written_identifier = arc.Identifier
        _restore_identifier(arc)
        crate = lenient.crate_of(arc, omissions)
    omissions += omissions_from([crate, written_identifier], sheets)
    return Exported(msgspec.json.encode(crate), omissions)


def _loaded(folder: Folder, sheets: dict[str, dict[str, Cells]], omissions: list[str]) -> Any:
    contracts = []
    for contract in _empty_arc(folder).GetReadContracts():
        path, content = contract.path, folder.files.get(contract.path)
        if content or path == INVESTIGATION:
            contract.dto = _content(path, content or b"", sheets)
            contracts.append(contract)
        else:
            omissions.append(f"{path} is empty.")
    try:
        return _filled(folder, contracts)
    except MemoryError:
        raise
    except Exception as error:  # arctrl raises nothing more specific.
        arc = _filled(folder, [c for c in contracts if not c.path.endswith((".cwl", ".yml"))])
        omissions.append(f"The CWL files cannot be read: {reason_for(error)}")
        return arc


def _empty_arc(folder: Folder) -> Any:
    return _arc.ARC.from_file_paths(_arc.Array(folder.paths))


def _filled(folder: Folder, contracts: list[Any]) -> Any:
    arc = _empty_arc(folder)
    arc.SetISAFromContracts(_arc.Array(contracts))
    return arc


def _content(path: str, content: bytes, sheets: dict[str, dict[str, Cells]]) -> Any:
    if content.startswith(_LFS_POINTER):
        raise ConversionError(f"{path} is a Git LFS pointer. Fetch the file with: git lfs pull")
    if WORKBOOK.fullmatch(path):
        with failing_as(f"{path} cannot be read as a workbook"):
            workbook, sheets[path] = read_workbook(content)
        return _contracts.DTO_Spreadsheet(workbook)
    with failing_as(f"{path} is not in UTF-8"):
        return _contracts.DTO_Text(content.decode("utf-8-sig").replace("\r\n", "\n"))


def _restore_identifier(arc: Any) -> None:
    """Puts back the original identifier, if arcdock's conversion replaced it to suit arctrl."""
    for comment in arc.Comments:
        original = comment.Name == _ORIGINAL_IDENTIFIER and comment.Value
        if original and investigation_identifier(original) == arc.Identifier:
            module("Core.identifier_setters").set_investigation_identifier(original, arc)
            arc.Comments.remove(comment)
            return
