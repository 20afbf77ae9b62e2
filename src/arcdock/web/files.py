"""Serves the web page and the API's description, to any caller that may use the API."""

from pathlib import Path

from google.api.httpbody_pb2 import HttpBody

from arcdock.kernel.errors import NotFoundError
from arcdock.rpc.calls import Call
from arcdock.v1 import web_pb2 as pb

_FOLDER = Path(__file__).parent
_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    *(f"{use} 'none'" for use in ("base-uri", "form-action", "frame-ancestors")),
    # With no policy to make one, no string can become markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "content-security-policy": "; ".join(_POLICY),
    "referrer-policy": "same-origin",
    "cache-control": "private, no-cache",
}


class WebRpc:
    def __init__(self) -> None:
        # Read once, so that no request's text ever becomes a path.
        self._files = {
            path.relative_to(_FOLDER).as_posix(): HttpBody(
                content_type=_TYPES[path.suffix], data=path.read_bytes()
            )
            for path in _FOLDER.rglob("*")
            if path.suffix in _TYPES
        }

    async def GetOpenApi(self, call: Call, request: pb.GetPageRequest) -> HttpBody:
        return self._file(call, "openapi.json")

    async def GetPage(self, call: Call, request: pb.GetPageRequest) -> HttpBody:
        return self._file(call, "page/index.html")

    async def GetAsset(self, call: Call, request: pb.GetFileRequest) -> HttpBody:
        return self._file(call, f"page/{request.folder}/{request.name}")

    def _file(self, call: Call, name: str) -> HttpBody:
        file = self._files.get(name)
        if file is None:
            raise NotFoundError("There is no such file.")
        call.reply_headers |= _HEADERS
        return file
