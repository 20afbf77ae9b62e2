"""HTTP to the gateway: certificates, retries, and refusals as exceptions."""

import gzip
import ssl
from collections.abc import Mapping
from os import PathLike
from typing import Any
from urllib.parse import urlencode

import msgspec
import urllib3
from urllib3.exceptions import HTTPError, LocationParseError, MaxRetryError

from arcdock.client.address import DEFAULT_URL
from arcdock.kernel import errors
from arcdock.outbound import pool_for

type File = str | PathLike[str]

_WORTH_COMPRESSING = 4 << 10
_TRANSIENT = (429, 502, 503, 504)
_ERRORS: dict[int, type[errors.ArcdockError]] = {
    400: errors.UnknownRdiError,
    401: errors.UnauthenticatedError,
    403: errors.ForbiddenError,
    404: errors.NotFoundError,
    409: errors.ConflictError,
    410: errors.GoneError,
    413: errors.TooLargeError,
    415: errors.UnsupportedMediaError,
    **dict.fromkeys(_TRANSIENT, errors.UnavailableError),
}


class ConfigurationError(errors.ArcdockError):
    """The URL or a certificate file cannot be used."""


class UnreachableError(errors.UnavailableError):
    """No reply came from arcdock."""


class Transport:
    """Safe to share between threads. Every request that it is given must be safe to repeat."""

    def __init__(
        self, url: str, *, cert: File | None, key: File | None, cacert: File | None, retries: int
    ) -> None:
        address = _address(url)
        # Error messages show this URL, so it has no user name or password.
        self.url = address._replace(auth=None, query=None, fragment=None).url.rstrip("/")
        self._secure = address.scheme == "https"
        if cert and not self._secure:
            raise ConfigurationError(f"A certificate needs an https URL, and {self.url} is none.")
        options: dict[str, Any] = {"maxsize": 10, "timeout": urllib3.Timeout(connect=10, read=300)}
        if self._secure:
            options["ssl_context"] = _tls(cert, key, cacert)
        self._pool = pool_for(self.url, **options)
        self._full_retry = urllib3.Retry(
            total=retries,
            allowed_methods=None,
            status_forcelist=_TRANSIENT,
            raise_on_status=False,
            backoff_factor=0.25,
            backoff_max=15,
            backoff_jitter=0.25,
        )
        # Until the server has answered once, a wrong address is likelier than an outage.
        self._retry = self._full_retry.new(connect=2, read=2, other=0)

    def close(self) -> None:
        self._pool.clear()

    def request(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, object] | None = None,
        body: bytes | dict[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        once: bool = False,
        accept: int = 200,
    ) -> bytes:
        """`once` makes one short attempt. `accept` is a further status that is no refusal."""
        sent = {"Content-Type": "application/json", **(headers or {})}
        body = msgspec.json.encode(body) if isinstance(body, dict) else body
        if self._secure and body and len(body) > _WORTH_COMPRESSING:
            body, sent["Content-Encoding"] = gzip.compress(body, 1), "gzip"
        given = urlencode({name: value for name, value in (query or {}).items() if value})
        try:
            reply = self._pool.request(
                method,
                f"{self.url}{path}?{given}".removesuffix("?"),
                body=body,
                headers=sent,
                redirect=False,
                retries=False if once else self._retry,
                **({"timeout": 10} if once else {}),  # type: ignore[arg-type]
            )
        except HTTPError as error:
            raise UnreachableError(f"Cannot reach {self.url}: {_cause(error)}") from error
        self._retry = self._full_retry
        if reply.status not in (200, 204, accept):
            raise self._refusal(reply.status, reply.data)
        return reply.data

    def _refusal(self, status: int, body: bytes) -> errors.ArcdockError:
        try:
            detail = msgspec.json.decode(body, type=_Refusal).detail
        except (msgspec.DecodeError, UnicodeError):
            kind = errors.UnavailableError if status in _TRANSIENT else errors.ArcdockError
            return kind(f"{self.url} answered with HTTP {status}, and not as arcdock does.")
        if isinstance(detail, str):
            return _ERRORS.get(status, errors.ArcdockError)(detail)
        # `loc` starts with "body" or "query", which is dropped.
        return errors.InvalidError.of(
            errors.Problem(fault.type, tuple(map(str, fault.loc[1:])), fault.msg)
            for fault in detail
        )


class _Fault(msgspec.Struct):
    type: str
    loc: list[str | int]
    msg: str


class _Refusal(msgspec.Struct):
    detail: str | list[_Fault]


def _address(url: str) -> urllib3.util.Url:
    try:
        address = urllib3.util.parse_url(url.strip())
    except LocationParseError:
        address = urllib3.util.Url()
    if address.scheme not in ("http", "https") or not address.host:
        raise ConfigurationError(f"The URL should look like {DEFAULT_URL} or https://HOST.")
    return address


def _tls(cert: File | None, key: File | None, cacert: File | None) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=cacert)
    except OSError as error:
        raise ConfigurationError(f"{cacert} is no CA certificate in PEM form: {error}") from None
    try:
        if cert:
            context.load_cert_chain(cert, key)
    except OSError as error:
        files = f"{cert} and {key} are" if key else f"{cert} alone is"
        raise ConfigurationError(
            f"{files} not a certificate with its key in PEM form: {error}"
        ) from None
    return context


def _cause(error: BaseException) -> str:
    """The innermost reason, without urllib3's wrappers."""
    if isinstance(error, MaxRetryError) and error.reason:
        error = error.reason
    while inner := error.__cause__ or next(
        (arg for arg in error.args if isinstance(arg, BaseException)), None
    ):
        error = inner
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message})"
    if isinstance(error, ssl.SSLError) and (reason := getattr(error, "reason", None)):
        return f"TLS failed ({reason.lower().replace('_', ' ')})"
    return getattr(error, "strerror", None) or str(error)
