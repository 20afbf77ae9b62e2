"""Pieces of the sentences that the services and the commands say."""

import re

# XML has no way to write these, not even as character references.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# People also write a password with a raw /, ? or #. Digits after the colon are a port instead.
_LOGIN = re.compile(r"(?<=://)(?:[^\s/?#]{0,500}|[^\s/:@]{1,100}:(?!\d+[/?#])[^\s@]{1,200})@")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """The text with a space for each character that XML cannot hold."""
    return _UNPRINTABLE.sub(" ", text)


def on_one_line(text: str) -> str:
    """The text with one space for each run of line ends, control characters and spaces."""
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def without_password(text: str) -> str:
    """Takes the user and the password out of each URL in the text."""
    return _LOGIN.sub("", text) if "@" in text else text


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
