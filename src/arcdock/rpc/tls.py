"""The internal certificates, which may be replaced at any time."""

from pathlib import Path
from typing import NamedTuple

import grpc


class TlsFiles(NamedTuple):
    ca: bytes
    key: bytes
    certificate: bytes


def read_tls_files(folder: Path) -> TlsFiles:
    """Reads until two readings agree, so that a rotation cannot pair an old key with a new
    certificate."""

    def read() -> TlsFiles:
        return TlsFiles(
            *((folder / name).read_bytes() for name in ("ca.crt", "tls.key", "tls.crt"))
        )

    while (files := read()) != read():
        pass
    return files


def server_credentials(folder: Path) -> grpc.ServerCredentials:
    """gRPC asks before each handshake, and keeps the last good files if reading fails."""

    def current() -> grpc.ServerCertificateConfiguration:
        ca, key, certificate = read_tls_files(folder)
        return grpc.ssl_server_certificate_configuration([(key, certificate)], ca)

    return grpc.dynamic_ssl_server_credentials(
        current(), current, require_client_authentication=True
    )
