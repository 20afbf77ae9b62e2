"""Loopback ports that stay a part's own while it is down."""

import socket
import sys

from arcdock.local.errors import LocalError

HOST = "127.0.0.1"


class Ports:
    """Holds each port bound, but not listening. Linux then lets a server listen there, and hands
    the port to nobody who asks for a free one: not before the start, nor during a restart."""

    def __init__(self) -> None:
        self._held: list[socket.socket] = []

    def reserve(self, port: int = 0) -> int:
        """The given port, or a free one for 0."""
        held = socket.socket()
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._held.append(held)
        try:
            held.bind((HOST, port))
        except OSError as error:
            raise LocalError(
                f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
            ) from None
        port = int(held.getsockname()[1])
        if sys.platform != "linux":
            held.close()
        return port

    def close(self) -> None:
        while self._held:
            self._held.pop().close()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((HOST, port)) == 0
