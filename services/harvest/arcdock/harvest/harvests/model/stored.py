"""The documents that hold a harvest's rejections and the rows of its report."""

import msgspec

from arcdock.harvest.harvests.model.harvest import Rejection


class KeyedRejection(msgspec.Struct, frozen=True):
    id: str
    rejection: Rejection
    rdi: str = ""
    # It had no identifier, and a crate with one has since come from the same location.
    superseded: bool = False


class ReportPage(msgspec.Struct, frozen=True):
    """Its rows are the attachment."""

    rows: int
    # How often an erasure has rewritten it.
    version: int = 0
