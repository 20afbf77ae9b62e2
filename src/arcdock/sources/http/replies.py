"""Reads an HTTP response, within the limit of size."""

import re
from http import HTTPStatus

import aiohttp

from arcdock.sources.http.bodies import inflated, too_large
from arcdock.sources.http.challenges import is_challenge_page
from arcdock.sources.http.pace import http_date
from arcdock.sources.records import Document, GoneError, SourceError

_MAY_DESCRIBE = re.compile(r"html|json|text/plain|octet-stream|gzip|\A\Z", re.IGNORECASE)
_ERROR_PAGE_BYTES = 256 << 10
_VALIDATOR = re.compile(r"[ -~]{1,300}")


class TransientError(SourceError):
    """Trying again may help."""


class RefusedError(SourceError):
    """A 4xx: there is nothing at this URL for us."""


class RemovedError(RefusedError, GoneError):
    pass


def status_error(status: int, reply: Document) -> SourceError:
    phrase = HTTPStatus(status).phrase if status in HTTPStatus else ""
    message = f"It answered {status} {phrase}".strip()
    if status >= 500 or status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS):
        return TransientError(message)
    if status < 400:
        return SourceError(message)
    error = RemovedError(message) if status == HTTPStatus.GONE else RefusedError(message)
    error.reply = reply
    return error


async def error_page_of(response: aiohttp.ClientResponse) -> bytes:
    """The body of a response that is no success. Empty if it is large or cannot be read."""
    try:
        return inflated(await _body_of(response, _ERROR_PAGE_BYTES), _ERROR_PAGE_BYTES)
    except SourceError:
        return b""


def is_challenge(response: aiohttp.ClientResponse, error_page: bytes) -> bool:
    actions = {response.headers.get(name) for name in ("cf-mitigated", "x-amzn-waf-action")}
    return bool(actions & {"challenge", "captcha"}) or is_challenge_page(error_page)


async def document_of(response: aiohttp.ClientResponse, limit: int, *, any_type: bool) -> Document:
    headers = response.headers
    content_type = _text(headers.get("Content-Type", ""))
    wanted = any_type or _MAY_DESCRIBE.search(content_type)
    count = headers.get("X-Total-Count", "")
    return Document(
        str(response.url),
        await _body_of(response, limit) if wanted else b"",
        content_type,
        _text(", ".join(headers.getall("Link", ()))),
        _validator(headers.get("ETag", "")),
        _settled(headers.get("Last-Modified", ""), headers.get("Date", "")),
        total_count=int(count) if re.fullmatch("[0-9]{1,12}", count) else None,
    )


async def _body_of(response: aiohttp.ClientResponse, limit: int) -> bytes:
    coding = response.headers.get("Content-Encoding", "").strip().lower()
    if coding in ("br", "zstd", "deflate", "compress"):
        raise SourceError(f"It came compressed with {coding}, though only gzip was asked for")
    if (response.content_length or 0) > limit:
        raise too_large(limit)
    body = bytearray()
    async for piece in response.content.iter_any():
        body += piece
        if len(body) > limit:
            raise too_large(limit)
    return bytes(body)


def _text(header: str) -> str:
    return header.encode(errors="replace").decode()


def _validator(header: str) -> str | None:
    return header if _VALIDATOR.fullmatch(header) else None


def _settled(last_modified: str, date: str) -> str | None:
    """Last-Modified, unless it is this very second: a further edit within that second would not
    change it, and would then hide behind every later 304."""
    changed, sent = http_date(last_modified), http_date(date)
    return _validator(last_modified) if changed and sent and changed < sent else None
