"""Turns what the gateway sends for a route into the typed request, and the reply into HTTP."""

from collections.abc import AsyncIterator
from typing import Any

import msgspec
from google.api.httpbody_pb2 import HttpBody
from google.protobuf.message_factory import GetMessageClass

from arcdock.kernel.errors import ArcdockError
from arcdock.rpc.bodies import FORM, JSON, Incoming
from arcdock.rpc.calls import Call, etag_of
from arcdock.rpc.json_bodies import JsonBody
from arcdock.rpc.messages import as_json
from arcdock.rpc.operations import Route
from arcdock.rpc.statuses import http_error

# The gateway makes this header the reply's status.
_STATUS_HEADER = "x-arcdock-status"
# The gateway copies the query here, for a route with a `form_field`.
_QUERY_HEADER = "x-arcdock-query"
_RETRY_AFTER = {"retry-after": "2"}


class Twin:
    def __init__(self, route: Route) -> None:
        self._declared = declared = route.declared
        self._has_body = route.has_body
        self._from_headers = route.header_parameters
        self._kind = GetMessageClass(route.method.input_type)
        self._json_body = JsonBody(route) if route.body_parameters else None
        self._status = 204 if 204 in declared.statuses else 200
        self._hashes_reply = 304 in declared.statuses and not route.streams_reply

    async def request(self, call: Call, request: Any) -> Any:
        """What the method takes: its request, a stream of them, or an upload's `Incoming`."""
        declared = self._declared
        if self._has_body:
            incoming = await Incoming.of(call, self._kind)
            request = incoming.request
        for field, header in self._from_headers.items():
            setattr(request, field, call.headers.get(header, ""))
        if declared.takes:
            return self._pieces(incoming) if declared.body_field else incoming
        if declared.form_field and self._has_body:
            incoming.require_type(FORM)
            form = await incoming.small_body()
            setattr(request, declared.form_field, form.decode(errors="replace"))
        elif declared.form_field:
            setattr(request, declared.form_field, call.headers.get(_QUERY_HEADER, ""))
        elif self._json_body:
            await self._json_body.fill(incoming)
        return request

    async def _pieces(self, incoming: Incoming[Any]) -> AsyncIterator[Any]:
        incoming.require_type(self._declared.takes)
        request = incoming.request
        async for data in incoming.data(limited=False):
            setattr(request, self._declared.body_field, data)
            yield request
            request = self._kind()

    def body(self, reply: Any) -> HttpBody:
        if self._declared.reply_field:
            reply = getattr(reply, self._declared.reply_field)
            reply = reply if isinstance(reply, bytes) else list(reply)
        if isinstance(reply, HttpBody):
            return reply
        data = reply if isinstance(reply, bytes) else as_json(reply)
        return HttpBody(content_type=self._declared.gives or JSON, data=data)

    async def begin_reply(self, call: Call, reply: Any) -> HttpBody:
        """Sends the status and the headers, and gives the body or its first piece."""
        body = self.body(reply)
        if self._hashes_reply and (call.status or self._status) == 200:
            call.tag(call.reply_headers.get("etag") or etag_of(body.data))
        return await _begin(call, call.status or self._status, call.reply_headers, body)

    async def refuse(self, call: Call, error: ArcdockError) -> HttpBody:
        status, detail = http_error(error, "body" if self._has_body else "query")
        body = HttpBody(content_type=JSON, data=msgspec.json.encode(detail))
        return await _begin(call, status, {}, body)


async def _begin(call: Call, status: int, headers: dict[str, str], body: HttpBody) -> HttpBody:
    if status != 200 or headers:
        headers = (_RETRY_AFTER if status == 503 else {}) | headers
        await call.context.send_initial_metadata(((_STATUS_HEADER, str(status)), *headers.items()))
    is_empty = call.is_head or status in (204, 304)
    return HttpBody(content_type=body.content_type) if is_empty else body
