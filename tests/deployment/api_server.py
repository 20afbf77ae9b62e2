"""A real kube-apiserver and its etcd, on loopback. No controller and no node is behind it."""

import contextlib
import secrets
import ssl

import httpx
import yaml

from arcdock.local.certificates import Authority
from arcdock.local.part import Part
from arcdock.local.ports import HOST, Ports
from tests.deployment.manifests import program


class ApiServer:
    def __init__(self, client, helm_options):
        self.client, self.helm_options = client, helm_options

    def collection(self, manifest):
        """The path of the manifest's kind, or None if the server does not know it."""
        version = manifest["apiVersion"]
        group = f"/apis/{version}" if "/" in version else f"/api/{version}"
        discovery = self.client.get(group)
        for kind in discovery.json()["resources"] if discovery.is_success else ():
            if kind["kind"] == manifest["kind"] and "/" not in kind["name"]:
                namespace = manifest["metadata"].get("namespace")
                inside = f"/namespaces/{namespace}" if kind["namespaced"] else ""
                return f"{group}{inside}/{kind['name']}"
        return None

    def apply(self, manifest, *, dry_run=True):
        """What `kubectl apply --server-side --dry-run=server --validate=strict` sends."""
        query = {"fieldManager": "arcdock", "fieldValidation": "Strict"}
        return self.client.patch(
            f"{self.collection(manifest)}/{manifest['metadata']['name']}",
            params=query | ({"dryRun": "All"} if dry_run else {}),
            content=yaml.safe_dump(manifest),
            headers={"Content-Type": "application/apply-patch+yaml"},
        )


@contextlib.contextmanager
def running_api_server(path):
    token, pair = secrets.token_hex(16), Authority(path).issue_server()
    (path / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    with contextlib.ExitStack() as held:
        ports = held.enter_context(contextlib.closing(Ports()))
        port, store, peer = ports.reserve(), ports.reserve(), f"http://{HOST}:{ports.reserve()}"
        store_url = f"http://{HOST}:{store}"

        def start(name, port, **options):
            flags = [f"--{flag.replace('_', '-')}={value}" for flag, value in options.items()]
            part = Part(name, [program(name), *flags], port=port, logs=path)
            held.callback(part.kill)
            part.start()
            return part

        start(
            "etcd",
            store,
            data_dir=path / "etcd",
            listen_client_urls=store_url,
            advertise_client_urls=store_url,
            listen_peer_urls=peer,
            initial_advertise_peer_urls=peer,
            initial_cluster=f"default={peer}",
        )
        server = start(
            "kube-apiserver",
            port,
            etcd_servers=store_url,
            bind_address=HOST,
            advertise_address=HOST,
            secure_port=port,
            endpoint_reconciler_type="none",
            service_cluster_ip_range="10.96.0.0/24",
            tls_cert_file=pair.certificate,
            tls_private_key_file=pair.key,
            token_auth_file=path / "tokens.csv",
            authorization_mode="RBAC",
            service_account_issuer="arcdock",
            service_account_key_file=pair.certificate,
            service_account_signing_key_file=pair.key,
        )
        client = httpx.Client(
            base_url=f"https://{HOST}:{port}",
            headers={"Authorization": f"Bearer {token}"},
            verify=ssl.create_default_context(cafile=path / "ca.crt"),
            timeout=60,
            trust_env=False,
        )
        held.enter_context(client)
        server.wait_until(lambda: client.get("/readyz").is_success)
        # An empty kubeconfig, so that Helm takes nothing from the developer's own.
        (path / "kubeconfig").touch(0o600)
        options = [f"--kubeconfig={path}/kubeconfig", f"--kube-apiserver={client.base_url}"]
        yield ApiServer(
            client, [*options, f"--kube-token={token}", f"--kube-ca-file={path}/ca.crt"]
        )
