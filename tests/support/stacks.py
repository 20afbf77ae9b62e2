"""The local stack, with what tests need to talk to it."""

import contextlib
import ssl
import uuid

import grpc
import httpx

from arcdock.local.certificates import Authority, Pair
from arcdock.local.stack import KINDS, Stack, StackOptions
from arcdock.rpc.identity import SERVICE_NAME
from arcdock.settings.shared import CouchSettings, NatsSettings
from tests.support.waiting import wait_until


class StackUnderTest(Stack):
    def __init__(self, path, options):
        super().__init__(path, options)
        self.clients = contextlib.ExitStack()

    def closed_with_it(self, client):
        """A test need not close a blocking client, whose sockets would warn in some later test."""
        if isinstance(client, httpx.Client):
            self.clients.callback(client.close)
        return client

    def certificate(self, client_id, *rdis, **options):
        """A client certificate for the gateway. With days=-1 it has expired."""
        return _issue(self.tls_dir, client_id, rdis, **options)

    def internal_certificate(self, client_id, *rdis, **options):
        """A client certificate for internal gRPC."""
        return _issue(self.internal_tls_dir, client_id, rdis, **options)

    @property
    def service_certificate(self):
        """What the gateway and the services show each other."""
        return Pair.at(self.internal_tls_dir, "tls")

    def ssl_context(self, certificate=None):
        context = ssl.create_default_context(cafile=self.tls_dir / "ca.crt")
        if certificate:
            context.load_cert_chain(certificate.certificate, certificate.key)
        return context

    def client(self, certificate=None, *, kind=httpx.Client, **options):
        """An HTTP client for the gateway; `kind` may be httpx.AsyncClient."""
        verify = self.ssl_context(certificate) if self.tls_dir else False
        return self.closed_with_it(
            kind(base_url=self.url, verify=verify, timeout=60, trust_env=False, **options)
        )

    def channel(self, service, certificate=None, *, api=grpc):
        """A gRPC channel to a service's replicas; `api` may be grpc.aio."""
        options = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]
        if not self.internal_tls_dir:
            return api.insecure_channel(self.target(service), options)
        files = [self.internal_tls_dir / "ca.crt"]
        if certificate:
            files += [certificate.key, certificate.certificate]
        credentials = grpc.ssl_channel_credentials(*(file.read_bytes() for file in files))
        options.append(("grpc.ssl_target_name_override", SERVICE_NAME))
        return api.secure_channel(self.target(service), credentials, options)

    def couch_client(self):
        """An HTTP client for CouchDB, as its administrator."""
        auth = (self.couchdb_user, self.couchdb_password)
        return self.closed_with_it(
            httpx.Client(
                base_url=self.couchdb_url, auth=auth, verify=False, timeout=60, trust_env=False
            )
        )

    def couch_settings(self):
        """Each call gives another database prefix."""
        return CouchSettings(
            couchdb_url=self.couchdb_url,
            couchdb_user=self.couchdb_user,
            couchdb_password=self.couchdb_password,
            couchdb_prefix=f"test-{uuid.uuid4().hex[:12]}",
        )

    def nats_settings(self):
        return NatsSettings(nats_urls=[self.nats_url], nats_token=self.nats_token)


@contextlib.contextmanager
def running(path, *, tls=False, wait_healthy=True, **options):
    """A started stack that is killed afterwards. `options` are those of StackOptions."""
    if tls:
        options["tls_dir"] = Authority(path / "tls").issue_server().key.parent
    options.setdefault("sync_workers", 1)
    stack = StackUnderTest(path, StackOptions(**options))
    stack.start()
    try:
        if wait_healthy and set(stack.options.only) == set(KINDS):
            wait_until(stack.is_healthy)
        yield stack
    finally:
        stack.clients.close()
        stack.kill()


def _issue(folder, client_id, rdis, **options):
    files = Pair.at(folder / "clients", uuid.uuid4().hex)
    return Authority(folder).issue_client(files, client_id, rdis, **options)
