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
    """Credentials that follow the files: gRPC asks for them before each handshake, and keeps the
    last good ones if reading fails."""
    in_use = read_tls_files(folder)

    def if_replaced() -> grpc.ServerCertificateConfiguration | None:
        # A new configuration is given only after a change. gRPC frees the old one even during
        # another handshake, which can crash the process.
        nonlocal in_use
        if (files := read_tls_files(folder)) == in_use:
            return None
        in_use = files
        return _configuration(files)

    return grpc.dynamic_ssl_server_credentials(
        _configuration(in_use),
        if_replaced,  # type: ignore[arg-type]  # The stubs lack None, which means "unchanged".
        require_client_authentication=True,
    )


def _configuration(files: TlsFiles) -> grpc.ServerCertificateConfiguration:
    return grpc.ssl_server_certificate_configuration([(files.key, files.certificate)], files.ca)
