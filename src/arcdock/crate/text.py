"""From bytes as people send them to JSON values, within the limits."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from functools import partial
from typing import Any

import msgspec

from arcdock.kernel.errors import ArcdockError, InvalidError, TooLargeError

MAX_BYTES = 64 << 20
MAX_DEPTH = 100
# Above this size, code takes slower ways that save memory.
HUGE_BYTES = 8 << 20

_WHOLE_DIGITS = 64  # Spelling out 1e999999 would take a megabyte.
_MOST_SHARED = 200_000
_BYTE_IN_MESSAGE = re.compile(r"\(byte (\d+)\)")
_UNPAIRED = re.compile(rb"\\ud[89ab][0-9a-f]{2}[^\\]", re.IGNORECASE)


def too_large() -> TooLargeError:
    return TooLargeError(f"The limit is {MAX_BYTES >> 20} MiB after decompression.")


def too_deep() -> InvalidError:
    return InvalidError.at(
        type="too_deep", msg=f"The JSON is nested more than {MAX_DEPTH} levels deep"
    )


def as_utf8(data: bytes) -> bytes:
    """Drops a byte-order mark and turns UTF-16 into UTF-8. Other bytes stay as they are."""
    encoding = json.detect_encoding(data)
    if encoding == "utf-8-sig":
        data = data[3:]
    elif encoding != "utf-8" and len(data) <= MAX_BYTES:
        try:
            data = data.decode(encoding).encode()
        except UnicodeError as error:
            raise _bad_encoding(error, encoding) from None
    if len(data) > MAX_BYTES:
        raise too_large()
    return data


def utf8_of(content: bytes) -> bytes:
    """As `as_utf8`, but empty if the content is too large or its encoding is broken."""
    try:
        return as_utf8(content)
    except ArcdockError:
        return b""


def _exact_number(spelling: str) -> int | Decimal:
    """One value for every spelling of a number, and never one value for two numbers."""
    try:
        number = Decimal(spelling)
    except InvalidOperation:
        raise ValueError("Number out of range") from None
    if not number:
        return 0
    sign, digits, exponent = number.as_tuple()
    significant = len(bytes(digits).rstrip(b"\0"))
    shift = int(exponent) + len(digits) - significant
    number = Decimal((sign, digits[:significant], shift))
    return int(number) if shift >= 0 and number.adjusted() < _WHOLE_DIGITS else number


# The decoder hands each `object` to a hook as soon as it is read.
_Nodes = dict[str, list[object] | dict[str, Any] | str | None]
_exact = msgspec.json.Decoder(float_hook=_exact_number)


def parse_exactly(utf8: bytes, *, may_share_references: bool = False) -> Any:
    """Whole numbers come as int, however they are spelled, and others as Decimal.

    With `may_share_references`, equal `{"@id": …}` may be one object.
    """
    if len(utf8) > HUGE_BYTES:
        # `decode` below names the fault.
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            hook = partial(_shared, {}, {} if may_share_references else None)
            return msgspec.json.Decoder(_Nodes, dec_hook=hook, float_hook=_exact_number).decode(
                utf8
            )
    return decode(utf8, _exact.decode)


def _shared(strings: dict[str, str], references: dict[str, Any] | None, _: type, value: Any) -> Any:
    """Makes equal strings and references one object as each node is read, halving a
    graph's size."""
    if type(value) is not dict and type(value) is not list:
        return value
    if len(strings) > _MOST_SHARED:
        strings.clear()
    for key, item in value.items() if type(value) is dict else enumerate(value):
        if type(item) is str:
            value[key] = strings.setdefault(item, item)
            continue
        _shared(strings, references, _, item)
        target = item.get("@id") if type(item) is dict and len(item) == 1 else None
        if references is not None and type(target) is str:
            value[key] = references.setdefault(target, item)
    return value


def decode[T](utf8: bytes, decoder: Callable[[bytes], T]) -> T:
    """Runs a msgspec decoder and names the cause if it fails."""
    try:
        return decoder(utf8)
    except RecursionError:
        raise too_deep() from None
    except (msgspec.DecodeError, UnicodeError) as error:
        fault = error
    try:
        utf8.decode()
    except UnicodeError as error:
        raise _bad_encoding(error, "utf-8") from None
    if isinstance(fault, msgspec.ValidationError):
        raise InvalidError.at(type="json_type", msg=str(fault))
    raise _malformed(utf8, str(fault))


def _bad_encoding(error: UnicodeError, encoding: str) -> InvalidError:
    name = encoding.upper().removesuffix("-LE").removesuffix("-BE")
    cause = "has a lone surrogate" if "surrogate" in str(error) else f"is not valid {name}"
    place = f" at byte {error.start}" if isinstance(error, UnicodeDecodeError) else ""
    return InvalidError.at(type="encoding", msg=f"The text {cause}{place}; save it as UTF-8")


def _malformed(utf8: bytes, message: str) -> InvalidError:
    if not utf8.strip():
        return InvalidError.at(type="json_invalid", msg="Malformed JSON: it is empty")
    found = _BYTE_IN_MESSAGE.search(message)
    position = int(found[1]) if found else len(utf8)
    column = position - utf8.rfind(b"\n", 0, position)
    place = f"line {utf8.count(b'\n', 0, position) + 1}, column {column}"
    if utf8.startswith((b"NaN", b"Infinity", b"-Infinity"), position):
        return InvalidError.at(
            type="not_a_number", msg=f"NaN and Infinity are not JSON ({place}); use null or text"
        )
    if "surrogate" in message or _UNPAIRED.search(utf8, max(position - 12, 0), position + 6):
        return InvalidError.at(
            type="lone_surrogate", msg=f"A string has a lone surrogate escape ({place})"
        )
    cause = _BYTE_IN_MESSAGE.sub("", message).removeprefix("JSON is malformed: ").strip()
    return InvalidError.at(type="json_invalid", msg=f"Malformed JSON: {cause} ({place})")
