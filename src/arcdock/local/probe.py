"""Asks the stack's own parts how they are."""

import ssl
from http.client import HTTPConnection, HTTPException, HTTPSConnection

from arcdock.local.ports import HOST


def answers_ok(port: int, path: str, *, tls: bool = False) -> bool:
    if tls:
        # Nothing secret is sent, and the gateway's certificate may be for any name from any CA.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        connection: HTTPConnection = HTTPSConnection(HOST, port, timeout=10, context=context)
    else:
        connection = HTTPConnection(HOST, port, timeout=10)
    try:
        connection.request("GET", path)
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()
