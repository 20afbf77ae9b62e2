"""The documents that hold a harvest's rejections and the rows of its report."""

import msgspec

from arcdock.harvest.harvests.model.harvest import Rejection


class KeyedRejection(msgspec.Struct, frozen=True):
    id: str
    rejection: Rejection
    rdi: str = ""
    # The crate had no identifier, and a crate with one has since come from the same location.
    superseded: bool = False


class ReportPage(msgspec.Struct, frozen=True):
    """A page of a report. Its rows are the document's attachment."""

    rows: int
    # How often an erasure has rewritten the page.
    version: int = 0
