"""The investigation's comments on the RDI that sent it."""

from collections.abc import Mapping

from arcdock.convert.adjustments import Adjustments
from arcdock.convert.comments import Comment
from arcdock.kernel.rdis import Rdi

_NAME = "RDI"
_OF_THE_RDI = (_NAME, "RDI Description", "RDI URL")


def comments_on(rdi: Rdi) -> dict[str, str]:
    return dict(zip(_OF_THE_RDI, (rdi.name, rdi.description, rdi.url), strict=True))


def with_rdi(
    comments: list[Comment], rdi: Mapping[str, str], adjustments: Adjustments
) -> list[Comment]:
    """The comments, with those on the RDI taken from its configuration.

    Where a configured value is empty, the crate's own is kept, unless the crate names another RDI.
    """
    if not rdi:
        return comments
    own = {name: text for name, text in comments if name in _OF_THE_RDI}
    others = {text.strip() for name, text in comments if name == _NAME} - {rdi.get(_NAME), ""}
    for other in sorted(others):
        adjustments.add("The crate names the RDI {}; the ARC has {}.", other, rdi.get(_NAME, ""))
    settled = ({} if others else own) | {
        name: text for name, text in rdi.items() if text or others or name not in own
    }
    rest = [comment for comment in comments if comment[0] not in _OF_THE_RDI]
    return rest + sorted(settled.items())
