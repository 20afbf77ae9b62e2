"""A certificate authority for development, and what it signs."""

import re
import ssl
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import Self

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat import asn1
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from arcdock.kernel.caller import ALL_RDIS, READ_ONLY
from arcdock.kernel.ids import RDI_NAME
from arcdock.local.errors import LocalError
from arcdock.local.folder import write_private
from arcdock.rpc.identity import RDI_EXTENSION, SERVICE_NAME

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
DAYS = 365
_CA_DAYS = 3650


@dataclass(frozen=True)
class Pair:
    """The files of a certificate and of its key."""

    certificate: Path
    key: Path

    @classmethod
    def at(cls, folder: Path, stem: str) -> Self:
        return cls(folder / f"{stem}.crt", folder / f"{stem}.key")

    def exists(self) -> bool:
        return self.certificate.exists() or self.key.exists()

    def write(self, certificate: x509.Certificate, key: ec.EllipticCurvePrivateKey) -> Self:
        pem = serialization.Encoding.PEM
        secret = key.private_bytes(
            pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        self.key.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(self.key, secret.decode())
        # The certificate comes last and by a rename, which makes a running gateway load the pair.
        write_private(self.certificate, certificate.public_bytes(pem).decode())
        self.certificate.chmod(0o644)
        return self


@asn1.sequence
class _Rdis:
    """cryptography encodes a SEQUENCE OF only as a field of a SEQUENCE."""

    names: list[str]


class Authority:
    """The CA in a folder: ca.crt and ca.key. Made if neither is there, and never replaced."""

    def __init__(self, folder: Path, name: str = "arcdock development CA") -> None:
        self.folder = folder
        self.files = Pair.at(folder, "ca")
        if not self.files.exists():
            key = ec.generate_private_key(ec.SECP256R1())
            builder = _builder(name, key, key, _CA_DAYS, is_ca=True).issuer_name(_subject(name))
            self.files.write(builder.sign(key, hashes.SHA256()), key)
        try:
            self._certificate = x509.load_pem_x509_certificate(self.files.certificate.read_bytes())
            loaded = serialization.load_pem_private_key(self.files.key.read_bytes(), None)
        except (FileNotFoundError, ValueError, TypeError) as error:
            raise LocalError(f"The CA in {folder} cannot sign: {error}") from None
        if not (
            isinstance(loaded, ec.EllipticCurvePrivateKey)
            and loaded.public_key() == self._certificate.public_key()
        ):
            raise LocalError(f"{self.files.key} is not the key that arcdock made for ca.crt.")
        self._key = loaded

    def issue_server(self, names: Sequence[str] = ()) -> Pair:
        """tls.crt and tls.key for the gateway: loopback and the given host names or addresses."""
        hosts = [_host(name) for name in dict.fromkeys([*LOOPBACK_NAMES, *names])]
        usage = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])
        extensions = [usage, x509.SubjectAlternativeName(hosts)]
        return self._issue(Pair.at(self.folder, "tls"), "arcdock gateway", extensions, DAYS)

    def issue_service(self) -> Pair:
        """tls.crt and tls.key for both ends of internal gRPC."""
        usage = x509.ExtendedKeyUsage(
            [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
        )
        extensions = [usage, x509.SubjectAlternativeName([x509.DNSName(SERVICE_NAME)])]
        return self._issue(Pair.at(self.folder, "tls"), SERVICE_NAME, extensions, _CA_DAYS)

    def issue_client(
        self, files: Pair, client_id: str, rdis: Sequence[str], *, days: int = DAYS
    ) -> Pair:
        for rdi in (entry.removeprefix(READ_ONLY) for entry in rdis):
            if rdi != ALL_RDIS and not RDI_NAME.fullmatch(rdi):
                raise LocalError(
                    f"{rdi!r} is not an RDI: use 1 to 200 letters, digits, '_', '.' or '-', "
                    "or '*' for all."
                )
        names = bytes(asn1.decode_der(asn1.TLV, asn1.encode_der(_Rdis(names=list(rdis)))).data)
        usage = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CLIENT_AUTH])
        extensions = [usage, x509.UnrecognizedExtension(RDI_EXTENSION, names)]
        return self._issue(files, client_id, extensions, days)

    def renew(self, files: Pair, *, days: int = DAYS) -> datetime:
        """Replaces a certificate and its key by new ones that say the same. Gives the new end."""
        try:
            old = x509.load_pem_x509_certificate(files.certificate.read_bytes())
            old.verify_directly_issued_by(self._certificate)
        except FileNotFoundError:
            raise LocalError(f"There is no certificate {files.certificate}.") from None
        except (ValueError, TypeError, InvalidSignature):
            raise LocalError(
                f"The CA in {self.folder} did not issue {files.certificate}."
            ) from None
        kinds = (x509.ExtendedKeyUsage, x509.SubjectAlternativeName, x509.UnrecognizedExtension)
        kept = [one.value for one in old.extensions if isinstance(one.value, kinds)]
        [name] = old.subject.get_attributes_for_oid(NameOID.COMMON_NAME)
        self._issue(files, str(name.value), kept, days)
        return x509.load_pem_x509_certificate(files.certificate.read_bytes()).not_valid_after_utc

    def _issue(
        self, files: Pair, name: str, extensions: Sequence[x509.ExtensionType], days: int
    ) -> Pair:
        key = ec.generate_private_key(ec.SECP256R1())
        builder = _builder(name, key, self._key, days, is_ca=False)
        for extension in extensions:
            builder = builder.add_extension(extension, critical=False)
        builder = builder.issuer_name(self._certificate.subject)
        return files.write(builder.sign(self._key, hashes.SHA256()), key)


def check_server_folder(folder: Path) -> None:
    missing = [name for name in ("ca.crt", "tls.crt", "tls.key") if not (folder / name).is_file()]
    if missing:
        raise LocalError(
            f"{folder} has no {', '.join(missing)}. `arcdock certs init DIR` makes such a folder."
        )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_verify_locations(folder / "ca.crt")
        context.load_cert_chain(folder / "tls.crt", folder / "tls.key", password="")
    except ssl.SSLError as error:
        raise LocalError(
            f"In {folder}, ca.crt and tls.crt must be PEM certificates, and tls.key the "
            f"unencrypted key of tls.crt ({error.reason or 'unreadable'})."
        ) from None


def _builder(
    name: str,
    key: ec.EllipticCurvePrivateKey,
    issuer_key: ec.EllipticCurvePrivateKey,
    days: int,
    *,
    is_ca: bool,
) -> x509.CertificateBuilder:
    """A certificate with the extensions that strict verification, as in Python 3.13, demands."""
    now = datetime.now(UTC)
    usage = x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=is_ca,
        crl_sign=is_ca,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
    issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key())
    return (
        x509.CertificateBuilder()
        .subject_name(_subject(name))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now + timedelta(days=min(days, 0), hours=-1))
        .not_valid_after(now + timedelta(days=days))
        .add_extension(x509.BasicConstraints(is_ca, 0 if is_ca else None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(issuer, critical=False)
    )


def _subject(name: str) -> x509.Name:
    if not 1 <= len(name.encode()) <= 64:
        raise LocalError("A certificate's name must be 1 to 64 bytes long.")
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])


def _host(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(name))
    except ValueError:
        if not re.fullmatch(r"(\*\.)?[\w-]{1,63}(\.[\w-]{1,63})*", name, re.ASCII):
            raise LocalError(f"{name!r} is neither an ASCII host name nor an IP address.") from None
        return x509.DNSName(name)
