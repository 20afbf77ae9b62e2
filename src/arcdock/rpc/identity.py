"""Reads a caller from a certificate that TLS has already verified."""

from functools import lru_cache
from urllib.parse import unquote_to_bytes

from cryptography import x509
from cryptography.hazmat import asn1
from cryptography.x509.oid import NameOID

from arcdock.kernel.caller import ALL_RDIS, Caller
from arcdock.kernel.errors import UnauthenticatedError

RDI_EXTENSION = x509.ObjectIdentifier("1.3.6.1.4.1.64609.1.1")
# The DNS name in the certificates of the gateway and the services. cert-manager cannot write
# the RDI extension, so on internal gRPC this name stands for all RDIs.
SERVICE_NAME = "arcdock.internal"


@lru_cache(maxsize=1024)
def forwarded_caller(url_encoded_pem: str) -> Caller:
    """The client whose certificate the gateway checked."""
    return _caller(unquote_to_bytes(url_encoded_pem))


@lru_cache(maxsize=1024)
def direct_caller(pem: bytes) -> Caller:
    """The peer of an internal gRPC connection."""
    caller = _caller(pem)
    for extension in x509.load_pem_x509_certificate(pem).extensions:
        names = extension.value
        if isinstance(names, x509.SubjectAlternativeName) and x509.DNSName(SERVICE_NAME) in names:
            return Caller(caller.client_id, frozenset({ALL_RDIS}))
    return caller


def _caller(pem: bytes) -> Caller:
    try:
        certificate = x509.load_pem_x509_certificate(pem)
        rdis = frozenset(
            name
            for extension in certificate.extensions
            if extension.oid == RDI_EXTENSION
            for name in asn1.decode_der(list[str], extension.value.public_bytes())
        )
    except (ValueError, x509.DuplicateExtension):
        raise UnauthenticatedError(
            "The certificate's RDI extension is not a DER SEQUENCE OF UTF8String."
        ) from None
    names = certificate.subject.get_attributes_for_oid(NameOID.COMMON_NAME)
    if not names:
        raise UnauthenticatedError("The certificate has no common name (CN).")
    return Caller(str(names[0].value), rdis)
