"""Between domain values, proto messages and JSON, by the names of their fields."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from typing import Any

import msgspec
from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from arcdock.kernel.errors import InvalidError

type _Reader = Callable[[Any], Any]


def to_message[M: Message](kind: type[M], value: object) -> M:
    """Takes a struct, or a dict of structs, with no field that the message lacks."""
    return kind(**msgspec.to_builtins(value, builtin_types=(bytes, datetime)))


def picked(kind: type[Message], source: object, **given: object) -> dict[str, object]:
    """The message's fields: those given, and the source's attributes of the other names."""
    names = (name for name, _ in _readers(kind.DESCRIPTOR) if name not in given)
    return {name: getattr(source, name) for name in names} | given


def message_of[M: Message](kind: type[M], source: object, **given: object) -> M:
    return to_message(kind, picked(kind, source, **given))


def from_message[T](message: Message, kind: type[T]) -> T:
    try:
        return msgspec.convert(fields_of(message), kind)
    except (msgspec.ValidationError, ValueError, OverflowError) as error:
        raise InvalidError.at(type="field_invalid", msg=str(error)) from None


def from_json[M: Message](kind: type[M], fields: object) -> M:
    """Takes parsed JSON in the form that `as_json` writes. Unknown fields are ignored."""
    if not isinstance(fields, dict):
        raise InvalidError.at(type="json_type", msg="Expected a JSON object")
    try:
        return json_format.ParseDict(fields, kind(), ignore_unknown_fields=True)
    except (json_format.ParseError, TypeError, OverflowError) as error:
        raise InvalidError.at(type="field_invalid", msg=str(error)[:200]) from None


def as_json(value: Message | list[Message]) -> bytes:
    """The contract's JSON: snake_case, with zero values and nulls printed."""
    plain = [fields_of(item) for item in value] if isinstance(value, list) else fields_of(value)
    return msgspec.json.encode(plain)


def fields_of(message: Message) -> dict[str, Any]:
    return {name: read(message) for name, read in _readers(message.DESCRIPTOR)}


@cache
def _readers(descriptor: Any) -> list[tuple[str, _Reader]]:
    return [(field.name, _reader(field)) for field in descriptor.fields]


def _reader(field: FieldDescriptor) -> _Reader:
    name = field.name
    if field.message_type is None:
        if field.is_repeated:
            return lambda message: getattr(message, name)[:]
        if field.has_presence:
            return lambda message: getattr(message, name) if message.HasField(name) else None
        return lambda message: getattr(message, name)
    if field.message_type.GetOptions().map_entry:
        return lambda message: dict(sorted(getattr(message, name).items()))
    is_time = field.message_type.full_name == "google.protobuf.Timestamp"
    convert: _Reader = _datetime_of if is_time else fields_of
    if field.is_repeated:
        return lambda message: [convert(item) for item in getattr(message, name)]
    return lambda message: convert(getattr(message, name)) if message.HasField(name) else None


def _datetime_of(timestamp: Any) -> datetime:
    whole = datetime.fromtimestamp(timestamp.seconds, UTC)
    return whole.replace(microsecond=timestamp.nanos // 1000)
