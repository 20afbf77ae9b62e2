"""A change to one stored document, as a pure function that a store may run again."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(slots=True)
class Edit[D, R]:
    result: R
    # None writes nothing.
    document: D | None = None
    # None keeps the attachment that is there.
    attachment: bytes | None = None


# After a race or a lost reply it is run on the document as it then is, which may already show
# its own effect.
type Decide[D, R] = Callable[[D | None], Edit[D, R]]
