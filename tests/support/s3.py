"""A real S3 server, SeaweedFS, on loopback."""

import contextlib
import json
from pathlib import Path

import httpx
from obstore.store import S3Store

from arcdock.local.part import Part
from arcdock.local.ports import HOST, Ports
from tests.support.programs import installed

PACKAGE = ("seaweedfs", "4.18")
BUCKET, KEY_ID, SECRET = "catalogs", "test-key", "test-secret"


class S3(Part):
    def __init__(self, folder, ports):
        credentials = [{"accessKey": KEY_ID, "secretKey": SECRET}]
        identity = {"name": "test", "credentials": credentials, "actions": ["Admin"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self._ports = {
            f"{server}.port{kind}": ports.reserve()
            for server in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        }
        options = self._ports | {
            "dir": folder,
            "ip": HOST,
            "ip.bind": HOST,
            "master.telemetry": "false",
            "master.electionTimeout": "100ms",
            "master.heartbeatInterval": "20ms",
            "master.volumeSizeLimitMB": 512,
            "volume.max": 50,
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.config": folder / "s3.json",
            "s3.localSocket": "s3.sock",
            "s3.port.iceberg": 0,
        }
        flags = [f"-{name}={value}" for name, value in options.items()]
        command = [installed(*PACKAGE) / "weed", "-logtostderr", "server", *flags]
        super().__init__("s3", command, port=self._ports["s3.port"], logs=folder, cwd=folder)
        # A young master waits 15 s before it makes a second volume.
        self.environment["WEED_MASTER_VOLUME_GROWTH_COPY_1"] = "1"
        self.endpoint = f"http://{self.address}"

    def create_bucket(self):
        self.wait_until_ready()
        filer = f"http://{HOST}:{self._ports['filer.port']}"
        httpx.post(f"{filer}/buckets/{BUCKET}/", trust_env=False, timeout=60).raise_for_status()

    def remove_sockets(self):
        """SeaweedFS has no option for the place of these."""
        for name, port in self._ports.items():
            Path(f"/tmp/seaweedfs-{name.partition('.')[0]}-grpc-{port}.sock").unlink(
                missing_ok=True
            )

    def store(self, prefix):
        return S3Store(
            BUCKET,
            prefix=prefix,
            endpoint=self.endpoint,
            access_key_id=KEY_ID,
            secret_access_key=SECRET,
            client_options={"allow_http": True},
        )

    def read(self, prefix, path):
        try:
            return bytes(self.store(prefix).get(path).bytes())
        except FileNotFoundError:
            return None

    def settings(self, prefix):
        return {
            "ARCDOCK_CATALOG_S3_URL": f"s3://{BUCKET}/{prefix}",
            "ARCDOCK_CATALOG_S3_ENDPOINT": self.endpoint,
            "ARCDOCK_CATALOG_S3_ACCESS_KEY_ID": KEY_ID,
            "ARCDOCK_CATALOG_S3_SECRET_ACCESS_KEY": SECRET,
        }


@contextlib.contextmanager
def running_s3(folder):
    with contextlib.closing(Ports()) as ports:
        server = S3(folder, ports)
        server.start(wait=False)
        try:
            yield server
        finally:
            server.kill()
            server.remove_sockets()
