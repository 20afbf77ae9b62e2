"""A service's certificates, before and after they are replaced."""

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor

import grpc

from arcdock.local.certificates import Authority
from arcdock.rpc.tls import server_credentials


def test_grpc_gets_a_new_configuration_only_when_the_files_have_changed(tmp_path):
    """Each new one can crash a handshake that is under way. It also ends all TLS sessions, and
    that shows every time."""
    files = Authority(tmp_path).issue_service()
    context = ssl.create_default_context(cafile=tmp_path / "ca.crt")
    context.load_cert_chain(files.certificate, files.key)
    context.set_alpn_protocols(["h2"])
    context.check_hostname = False
    server = grpc.server(ThreadPoolExecutor(1))
    port = server.add_secure_port("127.0.0.1:0", server_credentials(tmp_path))
    server.start()
    session = None

    def resumes():
        nonlocal session
        plain = socket.create_connection(("127.0.0.1", port), timeout=30)
        with context.wrap_socket(plain, session=session) as secure:
            shown = secure.getpeercert(binary_form=True)
            assert shown == ssl.PEM_cert_to_DER_cert(files.certificate.read_text())
            secure.recv(1)  # The session's ticket comes with the first data.
            session = secure.session
            return secure.session_reused

    try:
        for _ in range(2):
            assert [resumes() for _ in range(3)] == [False, True, True]
            Authority(tmp_path).issue_service()
    finally:
        server.stop(None)
