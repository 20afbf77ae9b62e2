"""Reads callers from certificates, and from what the gateway says of a person."""

import base64
import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote_to_bytes

import msgspec
from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat import asn1
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from arcdock.kernel.caller import ALL_RDIS, READ_ONLY, Caller, Certificate, ClientCertificate
from arcdock.kernel.errors import InvalidError, UnauthenticatedError, UnavailableError

RDI_EXTENSION = x509.ObjectIdentifier("1.3.6.1.4.1.64609.1.1")
# The DNS name in the certificates of the gateway and the services. cert-manager cannot write
# the RDI extension, so on internal gRPC this name stands for all RDIs.
SERVICE_NAME = "arcdock.internal"

_UNREADABLE = (ValueError, x509.DuplicateExtension, x509.InvalidVersion)


@lru_cache(maxsize=1024)
def forwarded_caller(url_encoded_pem: str) -> Caller:
    """The client whose certificate the gateway checked."""
    return _caller(unquote_to_bytes(url_encoded_pem))


def proxied_caller(url_encoded_pem: str, ca_file: Path | None) -> Caller:
    """The client whose certificate a proxy passed on. The proxy may trust other CAs than ours."""
    if ca_file is None:
        raise UnauthenticatedError("Behind a proxy, each service needs ARCDOCK_CLIENT_CA_FILE.")
    now = datetime.now(UTC)
    periods = _valid_periods(url_encoded_pem, ca_file, ca_file.stat().st_mtime_ns)
    if not any(start <= now <= end for start, end in periods):
        raise UnauthenticatedError("The certificate has expired, or is not valid yet.")
    return forwarded_caller(url_encoded_pem)


@lru_cache(maxsize=1024)
def _valid_periods(
    url_encoded_pem: str, ca_file: Path, _changed_at: int
) -> list[tuple[datetime, datetime]]:
    """For each CA that signed the client's certificate, the time in which both are valid."""
    try:
        authorities = x509.load_pem_x509_certificates(ca_file.read_bytes())
    except ValueError:
        raise UnavailableError("ARCDOCK_CLIENT_CA_FILE holds no PEM certificates.") from None
    try:
        client = x509.load_pem_x509_certificate(unquote_to_bytes(url_encoded_pem))
        is_client = _is_for_clients(client)
    except _UNREADABLE:
        raise UnauthenticatedError("The proxy sent no URL-encoded PEM certificate.") from None
    periods = [
        (
            max(client.not_valid_before_utc, authority.not_valid_before_utc),
            min(client.not_valid_after_utc, authority.not_valid_after_utc),
        )
        for authority in authorities
        if _has_signed(authority, client)
    ]
    if not (periods and is_client):
        raise UnauthenticatedError("This is not a client's certificate from the clients' CA.")
    return periods


def _has_signed(authority: x509.Certificate, certificate: x509.Certificate) -> bool:
    with suppress(ValueError, TypeError, InvalidSignature, UnsupportedAlgorithm):
        certificate.verify_directly_issued_by(authority)
        return True
    return False


class _Person(msgspec.Struct):
    name: str
    account: str
    grants: list[list[str]]


def signed_in_caller(header: str) -> Caller:
    """The person whom the gateway's people.lua names."""
    person = msgspec.json.decode(base64.b64decode(header), type=_Person)
    # People choose their own names. The account keeps one from posing as another, or as a CN.
    name = "".join(filter(str.isprintable, person.name)).strip() or person.account
    entries = frozenset(entry for grant in person.grants for entry in grant)
    return Caller(f"{name} ({person.account})", *_rights(entries), signed_in=True)


@lru_cache(maxsize=1024)
def direct_caller(pem: bytes) -> Caller:
    """The caller on an internal gRPC connection, whose certificate TLS has verified."""
    caller = _caller(pem)
    if _is_of_service(x509.load_pem_x509_certificate(pem)):
        return replace(caller, rdis=frozenset({ALL_RDIS}), certificate=None)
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
    facts, pem = _described(certificate), certificate.public_bytes(Encoding.PEM).decode()
    return ClientCertificate(facts.client_id, facts.serial, facts.fingerprint, pem)


@lru_cache(maxsize=8)
def gateway_certificate(url_encoded_pem: str) -> Certificate | None:
    try:
        certificate = x509.load_pem_x509_certificate(unquote_to_bytes(url_encoded_pem))
        return replace(_described(certificate), gateway=True)
    except _UNREADABLE:
        return None


def _described(certificate: x509.Certificate, entries: Iterable[str] = ()) -> Certificate:
    serial = f"{certificate.serial_number:X}"
    return Certificate(
        _common_name(certificate) or "",
        serial.zfill(len(serial) + len(serial) % 2),  # As OpenSSL prints it.
        _fingerprint(certificate),
        certificate.not_valid_after_utc,
        tuple(sorted(entries)),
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
    return Caller(client_id, *_rights(entries), _described(certificate, entries))


def _rights(entries: frozenset[str]) -> tuple[frozenset[str], frozenset[str]]:
    """The RDIs that may be written, and the others that may be read."""
    rdis = frozenset(entry for entry in entries if not entry.startswith(READ_ONLY))
    return rdis, frozenset(entry.removeprefix(READ_ONLY) for entry in entries - rdis) - rdis


def _common_name(certificate: x509.Certificate) -> str | None:
    names = certificate.subject.get_attributes_for_oid(NameOID.COMMON_NAME)
    return str(names[0].value) if names else None


def _fingerprint(certificate: x509.Certificate) -> str:
    """Hashes only the signed part. Anyone can turn an ECDSA signature into another valid one, and
    would so escape a revocation by the whole certificate's hash."""
    return hashlib.sha256(certificate.tbs_certificate_bytes).hexdigest()


def _extension[E: x509.ExtensionType](certificate: x509.Certificate, kind: type[E]) -> E | None:
    return next((one.value for one in certificate.extensions if isinstance(one.value, kind)), None)


def _is_of_service(certificate: x509.Certificate) -> bool:
    names = _extension(certificate, x509.SubjectAlternativeName)
    return names is not None and x509.DNSName(SERVICE_NAME) in names


def _is_of_client(certificate: x509.Certificate) -> bool:
    if _is_of_service(certificate):
        return False
    # The RDI extension decides first, because `openssl req -x509` marks all that it signs as a CA.
    if any(extension.oid == RDI_EXTENSION for extension in certificate.extensions):
        return True
    constraints = _extension(certificate, x509.BasicConstraints)
    is_ca = constraints is not None and constraints.ca
    return not is_ca and _is_for_clients(certificate)


def _is_for_clients(certificate: x509.Certificate) -> bool:
    usage = _extension(certificate, x509.ExtendedKeyUsage)
    return usage is None or ExtendedKeyUsageOID.CLIENT_AUTH in usage
