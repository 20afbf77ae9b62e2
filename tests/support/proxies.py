"""Real proxies that end TLS in front of a stack that has certificates.

    with behind_proxy(tls_stack) as front:    # or behind_proxy(tls_stack, "envoy")
        front.url, front.client(tls_stack.certificate("harvester", rdi))

The proxy shows the stack's own server certificate, so clients trust `stack.tls_dir / "ca.crt"`.
"""

import contextlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

import httpx

from arcdock.local import programs
from arcdock.local.part import Part
from arcdock.local.ports import HOST, Ports, answers_ok
from tests.support.programs import from_debian
from tests.support.stacks import StackUnderTest

HEADERS = {"nginx": "ssl-client-cert", "envoy": "x-forwarded-client-cert"}

# What ingress-nginx makes of the annotations of the chart's Ingress.
_NGINX = """\
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
  access_log off;
  client_body_temp_path body; proxy_temp_path proxy;
  fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  server {{
    listen {host}:{port} ssl http2;
    ssl_protocols TLSv1.2 TLSv1.3;
    ssl_certificate {tls}/tls.crt; ssl_certificate_key {tls}/tls.key;
    ssl_client_certificate {trusted}; ssl_verify_client optional; ssl_verify_depth 3;
    location / {{
      client_max_body_size 0;
      proxy_http_version 1.1; proxy_request_buffering off; proxy_buffering off;
      proxy_buffer_size 16k; proxy_buffers 4 16k; proxy_busy_buffers_size 32k;
      proxy_read_timeout 1200s; proxy_redirect off;
      proxy_set_header Host $http_host;
      proxy_set_header X-Forwarded-For $remote_addr;
      proxy_set_header X-Forwarded-Proto $scheme;
      proxy_set_header ssl-client-cert $ssl_client_escaped_cert;
      proxy_set_header ssl-client-verify $ssl_client_verify;
      proxy_set_header ssl-client-subject-dn $ssl_client_s_dn;
      proxy_pass http://{host}:{upstream};
    }}
  }}
}}
"""
# As Envoy Gateway sets it up for an optional client certificate and the mode SanitizeSet.
_ENVOY = """\
static_resources:
  listeners:
  - address: {{socket_address: {{address: {host}, port_value: {port}}}}}
    enable_reuse_port: false
    filter_chains:
    - transport_socket:
        name: tls
        typed_config:
          "@type": {type}.transport_sockets.tls.v3.DownstreamTlsContext
          common_tls_context:
            alpn_protocols: [h2, http/1.1]
            validation_context: {{trusted_ca: {{filename: {trusted}}}}}
            tls_certificates:
            - certificate_chain: {{filename: {tls}/tls.crt}}
              private_key: {{filename: {tls}/tls.key}}
      filters:
      - name: http
        typed_config:
          "@type": {type}.filters.network.http_connection_manager.v3.HttpConnectionManager
          stat_prefix: front
          use_remote_address: true
          forward_client_cert_details: SANITIZE_SET
          set_current_client_cert_details: {{cert: true, chain: true, subject: true}}
          http_filters:
          - {{name: router, typed_config: {{"@type": {type}.filters.http.router.v3.Router}}}}
          route_config:
            virtual_hosts:
            - name: all
              domains: ["*"]
              routes: [{{match: {{prefix: /}}, route: {{cluster: arcdock, timeout: 0s}}}}]
  clusters:
  - name: arcdock
    load_assignment:
      cluster_name: arcdock
      endpoints:
      - lb_endpoints:
        - endpoint: {{address: {{socket_address: {{address: {host}, port_value: {upstream}}}}}}}
"""


@dataclass(frozen=True)
class Front:
    """An address under which a stack is reached."""

    stack: StackUnderTest
    url: str
    plain_url: str | None = None
    """The gateway's port for the proxy."""

    def client(self, certificate=None, **options):
        verify = self.stack.ssl_context(certificate)
        return self.stack.closed_with_it(
            httpx.Client(base_url=self.url, verify=verify, timeout=60, trust_env=False, **options)
        )


@contextlib.contextmanager
def _started(name, command, port, folder, **options):
    part = Part(name, command, port=port, logs=folder, cwd=folder, **options)
    try:
        part.start()
        yield part
    finally:
        part.kill()


@contextlib.contextmanager
def second_gateway(stack, header="ssl-client-cert", *, port=None, **settings):
    """A gateway with a port for a proxy, beside the stack's own: a shared stack stays as it is."""
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Ports()) as ports:
        port, plain, own = port or ports.reserve(), ports.reserve(), stack["gateway"]
        variables = {
            "ARCDOCK_GATEWAY_PORT": str(port),
            "ARCDOCK_PROXY_PORT": str(plain),
            "ARCDOCK_PROXY_HEADER": header,
            "ARCDOCK_TRUSTED_PROXIES": f"{HOST}/32",
        }
        with _started(
            "gateway",
            [*own.command[:-1], folder],
            port,
            Path(folder),
            environment=own.environment | variables | settings,
            is_ready=lambda port: answers_ok(port, "/v3/health", tls=True),
        ):
            yield Front(stack, f"https://localhost:{port}", f"http://{HOST}:{plain}")


@contextlib.contextmanager
def proxy_for(gateway, program="nginx", *, trusted=None, port=None):
    """`trusted` is a file with the CAs whose certificates the proxy accepts."""
    tls = gateway.stack.tls_dir
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Ports()) as ports:
        port, config = port or ports.reserve(), Path(folder, "proxy.yaml")
        if program == "nginx":
            text, command = _NGINX, [from_debian("nginx"), "-e", "stderr", "-p", folder]
        else:
            text, command = (
                _ENVOY,
                [programs.envoy(), "--disable-hot-restart", "--concurrency", "1"],
            )
        config.write_text(
            text.format(
                host=HOST,
                port=port,
                upstream=httpx.URL(gateway.plain_url).port,
                tls=tls,
                trusted=trusted or tls / "ca.crt",
                type="type.googleapis.com/envoy.extensions",
            )
        )
        with _started(program, [*command, "-c", config], port, Path(folder)):
            yield Front(gateway.stack, f"https://localhost:{port}", gateway.plain_url)


@contextlib.contextmanager
def behind_proxy(stack, program="nginx", *, trusted=None):
    with (
        second_gateway(stack, HEADERS[program]) as gateway,
        proxy_for(gateway, program, trusted=trusted) as front,
    ):
        yield front
