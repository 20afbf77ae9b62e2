"""Pieces of the sentences that the services and the commands say."""

import re

# XML has no way to write these, not even as character references.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """The text with a space for each character that XML cannot hold."""
    return _UNPRINTABLE.sub(" ", text)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
