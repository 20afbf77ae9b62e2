"""Reserves loopback ports for the stack's parts, and asks what answers on them."""

import socket
import ssl
import sys
from collections.abc import Mapping
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection

from arcdock.local.errors import LocalError

HOST = "127.0.0.1"


class Ports:
    """Keeps a socket bound to each port, but not listening. Linux still lets our server listen
    there, and gives the port to no one who asks for a free one, even while that server is down."""

    def __init__(self) -> None:
        self._held: list[socket.socket] = []

    def reserve(self, port: int = 0, option: str = "--port") -> int:
        """The given port, or a free one for 0."""
        held = self._hold(socket.AF_INET)
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            held.bind((HOST, port))
            port = int(held.getsockname()[1])
            if sys.platform == "linux":
                # A second stack could bind the same port, and take our gateway for its own.
                # Only one process can hold this name, so that stack fails instead.
                self._hold(socket.AF_UNIX).bind(f"\0arcdock-port-{port}")
            else:
                held.close()
        except (OSError, OverflowError) as error:
            cause = getattr(error, "strerror", error)
            raise LocalError(
                f"Cannot listen on port {port}: {cause}. Choose another with {option}."
            ) from None
        return port

    def _hold(self, family: socket.AddressFamily) -> socket.socket:
        self._held.append(socket.socket(family))
        return self._held[-1]

    def close(self) -> None:
        while self._held:
            self._held.pop().close()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((HOST, port)) == 0


def answers_ok(port: int, path: str, *, tls: bool = False) -> bool:
    return body_at(port, path, tls=tls) is not None


def body_at(
    port: int, path: str, *, tls: bool = False, headers: Mapping[str, str] | None = None
) -> bytes | None:
    """The body of a GET on loopback, or None unless the status is 200."""
    if tls:
        # Nothing secret is sent, and the gateway's certificate may be for any name from any CA.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        connection: HTTPConnection = HTTPSConnection(HOST, port, timeout=10, context=context)
    else:
        connection = HTTPConnection(HOST, port, timeout=10)
    with suppress(OSError, HTTPException), closing(connection):
        connection.request("GET", path, headers=headers or {})
        response = connection.getresponse()
        return response.read() if response.status == 200 else None
    return None
