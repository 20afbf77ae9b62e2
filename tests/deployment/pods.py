"""Does the kubelet's work on loopback: each pod gets an address in 127.0.0.0/8 and keeps its
ports, each volume is a folder, and each image is the same program as installed here."""

import contextlib
import random
import re
import subprocess
import sys
import uuid
from pathlib import Path

import grpc
import httpx
from grpc_health.v1 import health_pb2, health_pb2_grpc

from arcdock.local import programs
from arcdock.local.folder import DataFolder
from arcdock.local.part import Part
from arcdock.local.stores import couchdb_part
from tests.support.processes import environment

_BIN = Path(sys.executable).parent


class Cluster:
    """`secrets` is {name: {key: text}}. `settings` stand for a user's overlay."""

    def __init__(self, path, manifests, secrets, *, replicas=(), settings=()):
        self.path, self.manifests, self.secrets = path, manifests, secrets
        self.settings = dict(settings)
        network = f"127.{random.SystemRandom().randint(1, 250)}.{uuid.uuid4().bytes[0]}"
        self.pods = {}
        for app, workload in manifests.workloads.items():
            for number in range(dict(replicas).get(app, workload["spec"].get("replicas", 1))):
                name, ip = f"{app}-{number}", f"{network}.{len(self.pods) + 1}"
                self.pods[name] = Pod(self, name, ip, workload["spec"]["template"])

    def __getitem__(self, name):
        return self.pods[name]

    def of(self, *apps):
        return [pod for pod in self.pods.values() if pod.app in apps]

    def close(self):
        for pod in self.pods.values():
            if pod.process:
                pod.process.kill()

    def replace_secrets(self, secrets):
        self.secrets |= secrets
        for pod in self.pods.values():
            pod.write_volumes()

    def resolve(self, text):
        """Puts addresses in place of the names that the cluster's DNS would answer for."""
        for service in self.manifests.of_kind("Service"):
            name, spec = service["metadata"]["name"], service["spec"]
            pods = self.of(spec["selector"]["app"])
            for pod in pods:
                text = re.sub(rf"{pod.name}\.{name}(?!-)", pod.ip, text)
            for port in (port["port"] for port in spec.get("ports", ()) if pods):
                chosen = pods if spec.get("clusterIP") == "None" else pods[:1]
                addresses = ",".join(f"{pod.ip}:{port}" for pod in chosen)
                text = text.replace(f"dns:///{name}:{port}", f"ipv4:{addresses}")
                text = text.replace(f"{name}:{port}", addresses)
        return text


class Pod:
    def __init__(self, cluster, name, ip, template):
        self.cluster, self.name, self.ip = cluster, name, ip
        self.app = template["metadata"]["labels"]["app"]
        self.spec = template["spec"]
        [self.container] = self.spec["containers"]
        self.path = cluster.path / name
        self.settings = {}
        self.process = None

    def start(self):
        self.write_volumes()
        for container in self.spec.get("initContainers", ()):
            command, variables = self._invocation(container)
            subprocess.run(command, env=environment(**variables), check=True)
        command, variables = self._invocation(self.container)
        self.process = Part(
            self.name,
            command,
            port=0,
            logs=self.cluster.path,
            environment=variables,
            cwd=self.path,
            is_ready=lambda _: self.passes("readinessProbe"),
        )
        self.process.start(wait=False)

    def passes(self, kind):
        probe = self.container[kind]
        if "grpc" in probe:
            request = health_pb2.HealthCheckRequest(service=probe["grpc"].get("service", ""))
            target = f"{self.ip}:{probe['grpc']['port']}"
            with grpc.insecure_channel(target, [("grpc.enable_http_proxy", 0)]) as channel:
                try:
                    reply = health_pb2_grpc.HealthStub(channel).Check(request, timeout=5)
                except grpc.RpcError:
                    return False
            return reply.status == reply.SERVING
        try:
            return self.http(probe["httpGet"]["port"], probe["httpGet"]["path"]).is_success
        except httpx.TransportError:
            return False

    def http(self, port, path, method="GET", **options):
        ports = {port["name"]: port["containerPort"] for port in self.container["ports"]}
        url = f"http://{self.ip}:{ports.get(port, port)}{path}"
        return httpx.request(method, url, verify=False, trust_env=False, timeout=30, **options)

    def variables(self, container):
        """As the manifest has them, with each path leading to the volume's folder."""
        given = self.given_variables(container)
        return {name: self._mounted(container, value) for name, value in given.items()}

    def given_variables(self, container):
        found = {}
        for source in container.get("envFrom", ()):
            found |= self._config_map(source["configMapRef"]["name"])
        for variable in container.get("env", ()):
            source = variable.get("valueFrom", {})
            if secret := source.get("secretKeyRef"):
                value = self.cluster.secrets[secret["name"]][secret["key"]]
            elif source:
                value = {"metadata.name": self.name}[source["fieldRef"]["fieldPath"]]
            else:
                value = _expanded(variable["value"], found)
            found[variable["name"]] = value
        return found

    def write_volumes(self):
        volumes = self.spec["volumes"]
        for volume in (*volumes, *self.container["volumeMounts"]):
            (self.path / volume["name"]).mkdir(parents=True, exist_ok=True)
        for volume in (volume for volume in volumes if "emptyDir" not in volume):
            _swap_in(self.path / volume["name"], self._files(volume))

    def _files(self, volume):
        if source := volume.get("configMap"):
            files = self._config_map(source["name"], source.get("optional"))
            return {name: self._on_loopback(text) for name, text in files.items()}
        if "secret" in volume:
            return self.cluster.secrets[volume["secret"]["secretName"]]
        files = {}
        for source in (source["secret"] for source in volume["projected"]["sources"]):
            if source["name"] in self.cluster.secrets or not source.get("optional"):
                secret = self.cluster.secrets[source["name"]]
                files |= {i["path"]: secret[i["key"]] for i in source.get("items", ())} or secret
        return files

    def _config_map(self, name, optional=False):
        found = {m["metadata"]["name"]: m for m in self.cluster.manifests.of_kind("ConfigMap")}
        return {} if optional and name not in found else found[name]["data"]

    def _on_loopback(self, text):
        return self.cluster.resolve(text).replace("0.0.0.0", self.ip)

    def _mounted(self, container, text):
        for mount in container["volumeMounts"]:
            if (path := Path(text)).is_relative_to(mount["mountPath"]):
                return str(self.path / mount["name"] / path.relative_to(mount["mountPath"]))
        return text

    def _invocation(self, container):
        variables = {k: self._on_loopback(v) for k, v in self.variables(container).items()}
        words = [*container.get("command", ()), *container.get("args", ())]
        words = [self._mounted(container, _expanded(word, variables)) for word in words]
        match container["image"].partition(":")[0].removeprefix("localhost/"):
            case "arcdock":
                variables |= self.cluster.settings | self.settings
                return [_BIN / words[0], *words[1:]], variables
            case "envoyproxy/envoy":
                return [programs.envoy(), *words], variables
            case "nats":
                return [programs.nats_server(), *words], variables
            case "couchdb":
                return self._couchdb(variables)

    def _couchdb(self, variables):
        """What the image's entry point does, with Erlang's own port kept on the pod's address."""
        admin = self.path / "local/docker.ini"
        admin.write_text("[admins]\n{COUCHDB_USER} = {COUCHDB_PASSWORD}\n".format(**variables))
        mounts = sorted(self.container["volumeMounts"], key=lambda mount: mount["mountPath"])
        files = [self.path / m["name"] / m["subPath"] for m in mounts if "subPath" in m]
        with contextlib.closing(DataFolder(self.path / "unused")) as folder:
            local = couchdb_part(folder, 0, "")
        own_port = ["-start_epmd", "false", "-erl_epmd_port", "9100", "-kernel"]
        own_port += ["inet_dist_use_interface", f"{{{self.ip.replace('.', ',')}}}"]
        return [*local.command[:-1], *files, admin, *own_port], local.environment | variables


def _expanded(text, variables):
    return re.sub(r"\$\((\w+)\)", lambda found: variables[found[1]], text)


def _swap_in(folder, files):
    """As the kubelet does: the files are links through ..data, which is replaced in one step."""
    version = folder / f"..{uuid.uuid4().hex}"
    version.mkdir()
    for name, text in files.items():
        (version / name).write_text(text)
        if not (folder / name).is_symlink():
            (folder / name).symlink_to(f"..data/{name}")
    (folder / "..data_tmp").symlink_to(version.name)
    (folder / "..data_tmp").replace(folder / "..data")
