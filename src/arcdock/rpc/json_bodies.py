"""Fills a typed request from a JSON body. Types are strict: `"yes"` is no boolean."""

from collections.abc import Collection, Iterable
from typing import Annotated, Any

import msgspec
from google.protobuf.descriptor import FieldDescriptor
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, create_model

from arcdock.crate.payload import problems_in
from arcdock.crate.text import as_utf8, decode
from arcdock.kernel.errors import InvalidError
from arcdock.rpc.bodies import JSON, Incoming
from arcdock.rpc.messages import from_json
from arcdock.rpc.operations import Route


def _whole(value: object) -> object:
    """JSON does not tell 3.0 from 3, and the peer's clients may send "3", which it takes."""
    if isinstance(value, str) and value.isdecimal():
        return int(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


_WHOLE = BeforeValidator(_whole)
_SCALARS: dict[int, Any] = {
    FieldDescriptor.TYPE_STRING: str,
    FieldDescriptor.TYPE_BOOL: bool,
    FieldDescriptor.TYPE_DOUBLE: float,
    # Every whole number of the API counts something.
    FieldDescriptor.TYPE_INT32: Annotated[int, Field(ge=0, lt=2**31), _WHOLE],
    FieldDescriptor.TYPE_INT64: Annotated[int, Field(ge=0, lt=2**63), _WHOLE],
}


class JsonBody:
    def __init__(self, route: Route) -> None:
        fields = route.method.input_type.fields_by_name
        self._required = route.declared.required
        self.model = _model((fields[name] for name in route.body_parameters), self._required)

    async def fill(self, incoming: Incoming[Any]) -> None:
        """The body may be absent if no field is required."""
        body = await incoming.small_body()
        if not body and not self._required:
            return
        incoming.require_type(JSON)
        sent = decode(as_utf8(body), msgspec.json.decode)
        if not isinstance(sent, dict):
            raise InvalidError.at(type="json_type", msg="Expected a JSON object")
        try:
            fields = self.model.model_validate(sent).model_dump(exclude_none=True)
        except ValidationError as error:
            raise InvalidError.of(problems_in(error)) from None
        incoming.request.MergeFrom(from_json(type(incoming.request), fields))


def _model(fields: Iterable[FieldDescriptor], required: Collection[str] = ()) -> type[BaseModel]:
    definitions: dict[str, Any] = {
        field.name: _type(field) if field.name in required else (_type(field) | None, None)
        for field in fields
    }
    return create_model("Body", __config__=ConfigDict(strict=True), **definitions)


def _type(field: FieldDescriptor) -> Any:
    message = field.message_type
    single: Any
    if message is None:
        single = _SCALARS[field.type]
    elif message.GetOptions().map_entry:
        single = _type(message.fields_by_name["value"])
        return dict[str, single]
    elif message.file.package == "google.protobuf":
        single = Any  # `from_json` checks times and free JSON values.
    else:
        single = _model(message.fields)
    return list[single] if field.is_repeated else single
