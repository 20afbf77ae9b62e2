"""What is wrong with an item before any conversion."""

from collections.abc import Sequence

from arcdock.contracts.submission import Item
from arcdock.crate.fingerprint import fingerprint
from arcdock.crate.payload import InvalidCrateError, read_crate
from arcdock.crate.text import as_utf8
from arcdock.inputs.remarks import Remarks
from arcdock.kernel.errors import InvalidError, Problem, TooLargeError


def validate(
    item: Item, remarks: Remarks, *, one_rdi: bool
) -> tuple[str | None, Sequence[Problem] | None]:
    """The item's identifier and its problems.

    The problems are empty for a copy of an earlier item, which needs no further check. They are
    None for a valid crate, which only a conversion can check further.
    """
    if item.failure is not None:
        return None, [Problem("source_failed", (), item.failure)]
    try:
        crate = read_crate(as_utf8(item.crate))
    except (InvalidError, TooLargeError) as error:
        identifier = error.identifier if isinstance(error, InvalidCrateError) else None
        return identifier, error.problems or [Problem(error.reason, (), str(error))]
    identifier, content_hash = crate.identifier, fingerprint(crate).hash
    if not (earlier := remarks.first(identifier)):
        remarks.enter(identifier, item, content_hash)
        return identifier, None
    first, same = earlier[0], earlier[1] == content_hash
    if same or one_rdi:
        return identifier, remarks.repeat(identifier, item, first, same=same)
    # The two may be meant for different RDIs or pushes.
    text = f'its identifier "{identifier}" is also that of {first.place}'
    remarks.note("Identifier used twice, which one push would refuse", item, text)
    return identifier, None
