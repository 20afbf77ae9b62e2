"""What graph readers share with the crate's model, kept apart since that is slow to import."""

from typing import Any

type Node = dict[str, Any]

ROOT_ID = "./"
MAX_IDENTIFIER_LENGTH = 4000
# The properties whose arrays are the same content in any order.
UNORDERED = ("hasPart", "comment", "keywords")
