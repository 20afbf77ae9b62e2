"""The names of RDIs and ARCs."""

import hashlib
import re
from functools import lru_cache

from arcdock.kernel.errors import InvalidError

RDI_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,200}")
ARC_ID = re.compile(r"[0-9a-f]{64}")
# Starts the stand-in for an erased ARC's identifier. No real identifier begins with a space.
_ERASED = " erased:"


def rdi_name(text: str) -> str:
    name = text.strip()
    if not RDI_NAME.fullmatch(name):
        raise InvalidError.at(
            "rdi",
            type="rdi_invalid",
            msg="An RDI is required: 1 to 200 letters, digits, '_', '.' or '-'",
        )
    return name


@lru_cache(maxsize=1)  # An ARC's id is asked for many times in a row.
def arc_id_of(identifier: str, rdi: str) -> str:
    if is_erased(identifier):
        return identifier.removeprefix(_ERASED)
    return hashlib.sha256(f"{identifier.strip()}:{rdi.strip()}".encode()).hexdigest()


def erased_identifier(arc_id: str) -> str:
    """The stand-in for an erased ARC's identifier. `arc_id_of` still gives the ARC's id for it."""
    return _ERASED + arc_id


def is_erased(identifier: str) -> bool:
    return identifier.startswith(_ERASED)


def shown_identifier(identifier: str) -> str:
    return "" if is_erased(identifier) else identifier
