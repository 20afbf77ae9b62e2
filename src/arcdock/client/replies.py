"""The server's JSON as messages. protobuf's own parser would take most of a listing's time."""

from collections.abc import Callable
from datetime import datetime
from functools import cache, partial
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

type _Converter = Callable[[Any], Any]


def reply_of[M: Message](kind: type[M], fields: Any) -> M:
    """Ignores unknown fields. Raises ValueError for JSON of another form."""
    try:
        return kind(**_arguments(kind.DESCRIPTOR, fields))
    except (TypeError, AttributeError, OverflowError) as error:
        raise ValueError(error) from None


def _arguments(descriptor: Any, fields: dict[str, Any]) -> dict[str, Any]:
    known = _converters(descriptor)
    return {
        name: convert(value) if (convert := known[name]) else value
        for name, value in fields.items()
        if value is not None and name in known
    }


@cache
def _converters(descriptor: Any) -> dict[str, _Converter | None]:
    return {field.name: _converter(field) for field in descriptor.fields}


def _converter(field: FieldDescriptor) -> _Converter | None:
    """None where the message takes the value as it is."""
    kind = field.message_type
    if kind is None or kind.GetOptions().map_entry:
        return None
    is_time = kind.full_name == "google.protobuf.Timestamp"
    convert: _Converter = datetime.fromisoformat if is_time else partial(_arguments, kind)
    return (lambda values: list(map(convert, values))) if field.is_repeated else convert
