"""Reads callers from certificates."""

import hashlib
from dataclasses import replace
from functools import lru_cache
from urllib.parse import unquote_to_bytes

from cryptography import x509
from cryptography.hazmat import asn1
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from arcdock.kernel.caller import ALL_RDIS, READ_ONLY, Caller, ClientCertificate
from arcdock.kernel.errors import InvalidError, UnauthenticatedError

RDI_EXTENSION = x509.ObjectIdentifier("1.3.6.1.4.1.64609.1.1")
# The DNS name in the certificates of the gateway and the services. cert-manager cannot write
# the RDI extension, so on internal gRPC this name stands for all RDIs.
SERVICE_NAME = "arcdock.internal"

_UNREADABLE = (ValueError, x509.DuplicateExtension, x509.InvalidVersion)


@lru_cache(maxsize=1024)
def forwarded_caller(url_encoded_pem: str) -> Caller:
    """The client whose certificate the gateway checked."""
    return _caller(unquote_to_bytes(url_encoded_pem))


@lru_cache(maxsize=1024)
def direct_caller(pem: bytes) -> Caller:
    """The peer of an internal gRPC connection, which TLS has verified."""
    caller = _caller(pem)
    if _is_of_service(x509.load_pem_x509_certificate(pem)):
        return replace(caller, rdis=frozenset({ALL_RDIS}), fingerprint=None)
    return caller


def client_certificate(file: bytes) -> ClientCertificate:
    """The one client's certificate in a file: DER, or PEM with perhaps its key and its CAs."""
    try:
        is_pem = b"-----BEGIN" in file
        found = (
            x509.load_pem_x509_certificates(file)
            if is_pem
            else [x509.load_der_x509_certificate(file)]
        )
        clients = set(filter(_is_of_client, found))
    except _UNREADABLE:
        raise _unusable("Expected a certificate, as PEM or DER") from None
    if not clients:
        raise _unusable("This is the certificate of a CA, the gateway or a service, not a client's")
    if len(clients) > 1:
        raise _unusable("Give one client's certificate at a time")
    [certificate] = clients
    serial = f"{certificate.serial_number:X}"
    return ClientCertificate(
        _common_name(certificate) or "",
        serial.zfill(len(serial) + len(serial) % 2),  # As OpenSSL prints it.
        _fingerprint(certificate),
        certificate.public_bytes(Encoding.PEM).decode(),
    )


def _unusable(text: str) -> InvalidError:
    return InvalidError.at("certificate", type="certificate_invalid", msg=text)


def _caller(pem: bytes) -> Caller:
    try:
        certificate = x509.load_pem_x509_certificate(pem)
        entries = frozenset(
            name
            for extension in certificate.extensions
            if extension.oid == RDI_EXTENSION
            for name in asn1.decode_der(list[str], extension.value.public_bytes())
        )
    except _UNREADABLE:
        raise UnauthenticatedError(
            "The certificate's RDI extension is not a DER SEQUENCE OF UTF8String."
        ) from None
    if (client_id := _common_name(certificate)) is None:
        raise UnauthenticatedError("The certificate has no common name (CN).")
    rdis = frozenset(entry for entry in entries if not entry.startswith(READ_ONLY))
    read_only = frozenset(entry.removeprefix(READ_ONLY) for entry in entries - rdis)
    return Caller(client_id, rdis, read_only - rdis, _fingerprint(certificate))


def _common_name(certificate: x509.Certificate) -> str | None:
    names = certificate.subject.get_attributes_for_oid(NameOID.COMMON_NAME)
    return str(names[0].value) if names else None


def _fingerprint(certificate: x509.Certificate) -> str:
    """Of the signed part alone: anyone can turn an ECDSA signature into another valid one."""
    return hashlib.sha256(certificate.tbs_certificate_bytes).hexdigest()


def _extension[E: x509.ExtensionType](certificate: x509.Certificate, kind: type[E]) -> E | None:
    return next((one.value for one in certificate.extensions if isinstance(one.value, kind)), None)


def _is_of_service(certificate: x509.Certificate) -> bool:
    names = _extension(certificate, x509.SubjectAlternativeName)
    return names is not None and x509.DNSName(SERVICE_NAME) in names


def _is_of_client(certificate: x509.Certificate) -> bool:
    if _is_of_service(certificate):
        return False
    # `openssl req -x509` calls whatever it signs a CA.
    if any(extension.oid == RDI_EXTENSION for extension in certificate.extensions):
        return True
    constraints = _extension(certificate, x509.BasicConstraints)
    usage = _extension(certificate, x509.ExtendedKeyUsage)
    is_ca = constraints is not None and constraints.ca
    return not is_ca and (usage is None or ExtendedKeyUsageOID.CLIENT_AUTH in usage)
