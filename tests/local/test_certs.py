import contextlib
import shutil
import ssl
import stat

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from arcdock.cli.main import app
from arcdock.kernel.caller import Caller
from arcdock.kernel.ids import RDI_NAME
from arcdock.local.certificates import Authority, Pair, check_server_folder
from arcdock.local.errors import LocalError
from arcdock.rpc.identity import direct_caller


def certs(*arguments):
    result = CliRunner().invoke(app, ["certs", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output


@pytest.fixture
def folder(tmp_path):
    certs("init", tmp_path / "tls", "--name", "api.example.org", "--name", "127.0.0.2")
    return tmp_path / "tls"


def shake_hands(folder, client_files, host):
    """Both sides verify strictly. Gives the client's certificate as the server saw it."""
    server = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=folder / "ca.crt")
    server.verify_mode = ssl.CERT_REQUIRED
    server.load_cert_chain(folder / "tls.crt", folder / "tls.key")
    client = ssl.create_default_context(cafile=folder / "ca.crt")
    client.load_cert_chain(client_files.certificate, client_files.key)
    for context in (server, client):
        context.verify_flags |= ssl.VERIFY_X509_STRICT
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    ends = client.wrap_bio(down, up, server_hostname=host), server.wrap_bio(up, down, True)
    for end in ends * 3:
        with contextlib.suppress(ssl.SSLWantReadError):
            end.do_handshake()
    return ssl.DER_cert_to_PEM_cert(ends[1].getpeercert(binary_form=True)).encode()


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "::1", "api.example.org", "127.0.0.2"])
def test_certificates_pass_strict_verification(folder, host):
    certs("client", folder, "harvester", "--rdi", "edal", "--rdi", "bonares")
    seen = shake_hands(folder, Pair.at(folder / "clients", "harvester"), host)
    assert direct_caller(seen) == Caller("harvester", frozenset({"edal", "bonares"}))


def test_a_client_cannot_pose_as_the_gateway_nor_the_gateway_as_a_client(folder):
    with pytest.raises(ssl.SSLError, match="purpose"):
        shake_hands(folder, Pair.at(folder, "tls"), "localhost")
    files = Authority(folder).issue_client(Pair.at(folder, "tls"), "localhost", ["edal"])
    with pytest.raises(ssl.SSLError, match="purpose"):
        shake_hands(folder, files, "localhost")


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.from_regex(RDI_NAME, fullmatch=True) | st.just("*")))
@example(["a" * 127, "b" * 128, "c" * 200])
def test_rdis_read_back(tmp_path_factory, rdis):
    folder = tmp_path_factory.mktemp("ca")
    files = Authority(folder).issue_client(Pair.at(folder, "client"), "Zentrum für Böden", rdis)
    caller = direct_caller(files.certificate.read_bytes())
    assert caller == Caller("Zentrum für Böden", frozenset(rdis))


def test_keys_are_private_and_a_name_chooses_no_path(folder):
    certs("client", folder, "../ca", "--rdi", "*")
    modes = {str(key.relative_to(folder)): key.stat().st_mode for key in folder.rglob("*.key")}
    assert modes == dict.fromkeys(["ca.key", "tls.key", "clients/_._ca.key"], stat.S_IFREG | 0o600)


def test_a_ca_is_never_replaced(folder):
    before = (folder / "ca.crt").read_bytes()
    certs("init", folder)
    (folder / "ca.key").unlink()
    with pytest.raises(LocalError, match=r"cannot sign.*ca\.key"):
        certs("init", folder)
    assert (folder / "ca.crt").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["client", "taken", "--rdi", "edal"], "exists"),
        (["client", "new", "--rdi", "edal,bonares"], "not an RDI"),
        (["client", "x" * 65, "--rdi", "edal"], "64 bytes"),
        (["init", "--name", "https://example.org"], "host name"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(folder, arguments, cause):
    certs("client", folder, "taken", "--rdi", "edal")
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    with pytest.raises(LocalError, match=cause):
        certs(arguments[0], folder, *arguments[1:])
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


def test_a_mistyped_folder_gets_no_ca_of_its_own(tmp_path):
    with pytest.raises(LocalError, match="arcdock certs init"):
        certs("client", tmp_path, "harvester", "--rdi", "edal")


def test_the_gateways_folder_is_checked(folder):
    check_server_folder(folder)
    shutil.copy(folder / "ca.key", folder / "tls.key")
    with pytest.raises(LocalError, match="KEY_VALUES_MISMATCH"):
        check_server_folder(folder)
    (folder / "tls.crt").unlink()
    with pytest.raises(LocalError, match=r"has no tls\.crt"):
        check_server_folder(folder)


def test_the_extension_is_a_der_sequence_of_utf8_strings(folder):
    files = Authority(folder).issue_client(Pair.at(folder, "client"), "both", ["edal", "*"])
    value = bytes.fromhex("040b 3009 0c04 6564616c 0c01 2a")
    assert value in ssl.PEM_cert_to_DER_cert(files.certificate.read_text())


def test_a_read_only_certificate_has_read_entries(tmp_path):
    Authority(tmp_path)
    words = ["certs", "client", str(tmp_path), "portal", "--rdi", "edal", "--rdi", "*"]
    assert CliRunner().invoke(app, [*words, "--read-only"]).exit_code == 0
    pem = (tmp_path / "clients/portal.crt").read_bytes()
    assert b"\x0c\x09read:edal\x0c\x06read:*" in ssl.PEM_cert_to_DER_cert(pem.decode())
    assert direct_caller(pem) == Caller("portal", frozenset(), frozenset({"edal", "*"}))
