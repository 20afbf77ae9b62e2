"""What the tests of limits share."""

import contextlib
import socket
from urllib.parse import urlsplit

import psutil

from arcdock.kernel.ids import arc_id_of

JSON = {"content-type": "application/json"}
NDJSON = {"content-type": "application/x-ndjson"}


def envelope(rdi, crate):
    return b'{"rdi": "%s", "arc": %s}' % (rdi.encode(), crate)


def post(client, path, rdi, crate):
    return client.post(path, content=envelope(rdi, crate), headers=JSON)


def open_harvest(client, rdi):
    """Gives the harvest's path."""
    reply = client.post("/v3/harvests", json={"rdi": rdi}).raise_for_status()
    return f"/v3/harvests/{reply.json()['harvest_id']}"


def record_of(client, rdi, identifier):
    return client.get(f"/v3/arcs/{arc_id_of(identifier, rdi)}")


def begin_request(stack, path, headers, certificate=None):
    """A connection on which the head of a POST has been sent, and nothing of its body."""
    url = urlsplit(stack.url)
    connection = socket.create_connection(("127.0.0.1", url.port), timeout=90)
    if certificate:
        connection = certificate.wrap_socket(connection, server_hostname=url.hostname)
    lines = [f"POST {path} HTTP/1.1", f"host: {url.netloc}", *map(": ".join, headers.items())]
    connection.sendall("\r\n".join([*lines, "", ""]).encode())
    return connection


def resident_mb(parts):
    """Of these parts and their children. A page that several share counts for each."""
    processes = [psutil.Process(part.pid) for part in parts]
    processes += [child for process in processes for child in process.children(recursive=True)]
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6
