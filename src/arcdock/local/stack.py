"""The whole of arcdock on loopback: CouchDB, NATS, the services and the gateway."""

import base64
import contextlib
import json
import logging
import os
import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from arcdock.local import programs
from arcdock.local.folder import DataFolder, write_private
from arcdock.local.part import Part
from arcdock.local.ports import HOST, Ports, answers_ok, body_at
from arcdock.local.stores import COUCHDB_USER, couchdb_part, nats_part

log = logging.getLogger(__name__)

STORES = ("couchdb", "nats")
SERVICES = ("ingest", "harvest", "gitsync")
KINDS = (*STORES, *SERVICES, "gateway")
# A service stops before those that it calls. The gateway stops last, because Envoy ends at once
# and would cut off the services' last replies.
_STOP_ORDER = (("harvest", "gitsync"), ("ingest",), ("gateway", *STORES))
# All parts share one address, so the gateway takes the given port and each service the next.
_NUMBERED_PORTS = ("ARCDOCK_METRICS_PORT", "ARCDOCK_PROBE_PORT")


@dataclass(frozen=True, kw_only=True)
class StackOptions:
    port: int = 0
    """The gateway's port; a free one for 0."""
    tls_dir: Path | None = None
    """A folder with ca.crt, tls.crt and tls.key. Turns certificates on, inside the stack too."""
    sync_workers: int | None = None
    replicas: int = 1
    """How many processes of ingest run, and how many of harvest."""
    gitsync_replicas: int = 1
    settings: Mapping[str, str] = field(default_factory=dict)
    """ARCDOCK_* variables for every service. The stack's own wiring wins over them.
    An ARCDOCK_PROXY_PORT of 0 takes a free port."""
    overrides: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Variables for a kind ("ingest") or a part ("ingest-2"). These win over the wiring."""
    only: Collection[str] = KINDS
    """The kinds to start. The others have their addresses, and can be started later."""
    restart: bool = True
    """Starts a part again when it dies."""


class Stack:
    """Runs all parts. Each is named for its kind; further replicas are "ingest-2" and so on.

    Use it as a context manager, or call `start` and `stop`. An instance can be started only once;
    make a new one to run on the same folder again.
    """

    def __init__(self, path: Path, options: StackOptions) -> None:
        self.options = options
        self.restarts = options.restart
        self.parts: dict[str, Part] = {}
        self.proxy_port: int | None = None
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="stack", daemon=True)
        with contextlib.ExitStack() as held:
            self._data = held.enter_context(contextlib.closing(DataFolder(path)))
            self._ports = held.enter_context(contextlib.closing(Ports()))
            self.path = self._data.path
            self.git_dir = self._data.private("git")
            self.couchdb_user = COUCHDB_USER
            self.couchdb_password = self._data.secret("couchdb_password")
            self.nats_token = self._data.secret("nats_token")
            self.tls_dir = options.tls_dir.resolve() if options.tls_dir else None
            self.internal_tls_dir = self._prepare_tls(self.tls_dir) if self.tls_dir else None
            self._add_parts()
            held.callback((self.path / "stack.json").unlink, missing_ok=True)
            self._held = held.pop_all()

    def __getitem__(self, name: str) -> Part:
        return self.parts[name]

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def replicas(self, *kinds: str) -> list[Part]:
        return [part for name, part in self.parts.items() if _kind(name) in kinds]

    def target(self, kind: str) -> str:
        """The gRPC target that stands for all replicas of a service."""
        return "ipv4:" + self._endpoints(kind)

    @property
    def url(self) -> str:
        port = self["gateway"].port
        return f"https://localhost:{port}" if self.tls_dir else f"http://{HOST}:{port}"

    @property
    def couchdb_url(self) -> str:
        return f"http://{self['couchdb'].address}"

    @property
    def nats_url(self) -> str:
        return f"nats://{self['nats'].address}"

    def is_ready(self) -> bool:
        """Whether uploads work."""
        return answers_ok(self["gateway"].port, "/v3/readiness", tls=bool(self.tls_dir))

    def is_healthy(self) -> bool:
        """Whether every part works."""
        return answers_ok(self["gateway"].port, "/v3/health", tls=bool(self.tls_dir))

    def start(self) -> None:
        """Returns once uploads work or a restore is awaited. A failure leaves nothing running."""
        only = set(self.options.only)
        try:
            for kinds in (STORES, (*SERVICES, "gateway")):
                parts = self.replicas(*only.intersection(kinds))
                for part in parts:
                    part.start(wait=False)
                for part in parts:
                    part.wait_until_ready()
            if only >= {"couchdb", "ingest", "harvest", "gateway"}:
                self["ingest"].wait_until(lambda: self.is_ready() or self._awaits_restore())
            self._describe()
        except BaseException:
            self.kill()
            raise
        self._watcher.start()

    def stop(self) -> None:
        """Lets running requests finish. An interruption kills what is left."""
        self._stopping.set()
        try:
            for kinds in _STOP_ORDER:
                for part in self.replicas(*kinds):
                    part.ask_to_stop()
                for part in self.replicas(*kinds):
                    part.stop()
        finally:
            self.kill()

    def kill(self) -> None:
        self._stopping.set()
        if self._watcher.is_alive():
            self._watcher.join()
        for part in self.parts.values():
            part.kill()
        self._held.close()

    def _awaits_restore(self) -> bool:
        """Whether an interrupted restore keeps the store closed.

        The stack must stay up then, because the restore can only be finished through the API.
        """
        login = base64.b64encode(f"{self.couchdb_user}:{self.couchdb_password}".encode()).decode()
        prefix = self["ingest"].environment.get("ARCDOCK_COUCHDB_PREFIX", "arcdock")
        path, headers = f"/{prefix}_restores/restore", {"Authorization": f"Basic {login}"}
        stored = body_at(self["couchdb"].port, path, headers=headers)
        return stored is not None and json.loads(stored)["data"]["phase"] != "ENDED"

    def _watch(self) -> None:
        described = self._pids()
        while not self._stopping.wait(0.25):
            try:
                for part in self.parts.values():
                    part.trim_log()
                    if self.restarts:
                        part.revive()
                if (pids := self._pids()) != described:
                    described = pids
                    self._describe()
            except OSError as error:  # A full disk, say, must not end the supervision.
                log.warning("%s", error)

    def _pids(self) -> list[int | None]:
        return [part.pid for part in self.parts.values()]

    def _describe(self) -> None:
        parts = {p.name: {"address": p.address, "pid": p.pid} for p in self.parts.values()}
        description = {"url": self.url, "pid": os.getpid(), "parts": parts}
        write_private(self.path / "stack.json", json.dumps(description, indent=2) + "\n")

    def _prepare_tls(self, tls_dir: Path) -> Path:
        from arcdock.local.certificates import Authority, check_server_folder

        check_server_folder(tls_dir)
        folder = self._data.private("internal-tls")
        Authority(folder, "arcdock internal CA").issue_service()
        return folder

    def _add_parts(self) -> None:
        options, reserve = self.options, self._ports.reserve
        port = reserve(options.port)
        if (asked := options.settings.get("ARCDOCK_PROXY_PORT", "")).isdecimal():
            self.proxy_port = reserve(int(asked), "ARCDOCK_PROXY_PORT")
        folder = self._data.private("gateway")
        self._add("gateway", port, "arcdock.local.gateway", programs.envoy(), folder)
        self.parts["nats"] = nats_part(self._data, reserve(), self.nats_token)
        self.parts["couchdb"] = couchdb_part(self._data, reserve(), self.couchdb_password)
        for kind in SERVICES:
            count = options.gitsync_replicas if kind == "gitsync" else options.replicas
            for name in [kind, *(f"{kind}-{number}" for number in range(2, count + 1))]:
                self._add(name, reserve(), f"arcdock.{kind}.main")
        for number, part in enumerate(self.replicas(*SERVICES, "gateway")):
            # A default: the settings override it.
            part.environment["ARCDOCK_PUBLIC_URL"] = self.url
            part.environment |= {**options.settings, **self._wiring(part)}
            for name in _NUMBERED_PORTS:
                if (first := part.environment.get(name, "")).isdecimal():
                    part.environment[name] = str(int(first) + number)
        for name, part in self.parts.items():
            for key in (_kind(name), name):
                part.environment |= options.overrides.get(key, {})

    def _add(self, name: str, port: int, *module: str | Path) -> None:
        command = [*programs.PYTHON_MODULE, *module]
        self.parts[name] = Part(name, command, port=port, logs=self._data.private("logs"))

    def _endpoints(self, kind: str) -> str:
        return ",".join(part.address for part in self.replicas(kind))

    def _wiring(self, part: Part) -> dict[str, str]:
        values: dict[str, object] = {"internal_tls_dir": self.internal_tls_dir or ""}
        if part.name == "gateway":
            values |= {f"{kind}_endpoints": self._endpoints(kind) for kind in SERVICES}
            values |= {
                "gateway_host": HOST,
                "gateway_port": part.port,
                "gateway_tls_dir": self.tls_dir or "",
            }
            if self.proxy_port:
                values["proxy_port"] = self.proxy_port
        else:
            values |= {
                "host": HOST,
                "port": part.port,
                "work_dir": self._data.private("work") / part.name,
                "require_certificates": bool(self.tls_dir),
                "client_ca_file": self.tls_dir / "ca.crt" if self.tls_dir else "",
                "couchdb_url": self.couchdb_url,
                "couchdb_user": self.couchdb_user,
                "couchdb_password": self.couchdb_password,
                "nats_urls": self.nats_url,
                "nats_token": self.nats_token,
                "nats_replicas": 1,
                "ingest_address": self.target("ingest"),
                "gitsync_address": self.target("gitsync"),
                "git_dir": self.git_dir,
            }
            if self.options.sync_workers is not None:
                values["sync_workers"] = self.options.sync_workers
        return {f"ARCDOCK_{name.upper()}": str(value) for name, value in values.items()}


def _kind(name: str) -> str:
    return name.partition("-")[0]
