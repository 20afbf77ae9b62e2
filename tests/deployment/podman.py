"""Runs a pod of pods.py in its real image, with `podman kube play` on this machine's network."""

import copy
import json
import os
import subprocess
import tempfile
from pathlib import Path

import psutil

from arcdock.local.part import Part
from tests.deployment.pods import Pod
from tests.support.programs import installed
from tests.support.waiting import wait_until

# podman's own limits on files and processes may be above those that this machine allows.
_CONFIG = """\
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
log_driver = "k8s-file"
[engine]
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
static_dir = "{folder}/state"
runtime = "{programs}/runc"
conmon_path = ["{programs}/conmon"]
helper_binaries_dir = ["{programs}", "/usr/bin", "/usr/lib/podman"]
[network]
network_config_dir = "{folder}"
"""


class Podman:
    """Sees only the images and containers in `storage`, which are buildah's options for them."""

    def __init__(self, storage):
        programs = installed("podman", "5.8.2")
        self._folder = tempfile.TemporaryDirectory()  # Short, since it holds sockets.
        folder = Path(self._folder.name)
        (folder / "podman.conf").write_text(_CONFIG.format(programs=programs, folder=folder))
        self.command = ["env", f"CONTAINERS_CONF={folder}/podman.conf", programs / "podman"]
        self.command += [*storage, "--runroot", folder / "run", "--tmpdir", folder / "tmp"]

    def trial(self, image):
        return [*self.command, "run", "--rm", "--network=host", "--pull=never", image, "true"]

    def close(self):
        subprocess.run([*self.command, "pod", "rm", "--all", "--force", "--time=0"])
        wait_until(lambda: not self._is_tidying_up())
        self._folder.cleanup()

    def _is_tidying_up(self):
        """After each container has ended, podman starts a process that writes in our folder."""
        commands = (found.info["cmdline"] or () for found in psutil.process_iter(["cmdline"]))
        return any(self._folder.name in word for command in commands for word in command)


class PlayedPod(Pod):
    def __init__(self, pod, podman):
        vars(self).update(vars(pod))
        self._podman = podman

    def start(self):
        self.write_volumes()
        (self.path / "empty").mkdir()
        group = self.spec["securityContext"]["fsGroup"]
        for path in self.path.rglob("*"):
            os.chown(path, 0, group)
            path.chmod(0o770 if path.is_dir() else 0o440)
        file = self.path / "pod.json"
        file.write_text(json.dumps(self._manifest()))
        play = ["kube", "play", "--wait", "--network=host", file]
        self.process = Part(
            self.name,
            [*self._podman.command, *play],
            port=0,
            logs=self.cluster.path,
            is_ready=lambda _: self.passes("readinessProbe"),
        )
        self.process.start(wait=False)

    def shell(self, line):
        command = [*self._podman.command, "exec", f"{self.name}-main", "sh", "-c", line]
        return subprocess.run(command, capture_output=True, text=True)

    def _manifest(self):
        """The user, the confinement, the command and the mounts stay as the chart has them."""
        kept = ("name", "image", "command", "securityContext", "volumeMounts")
        container = {field: copy.deepcopy(self.container[field]) for field in kept}
        given = self.given_variables(self.container)
        variables = {name: self._on_loopback(value) for name, value in given.items()}
        variables |= self.cluster.settings
        container["env"] = [{"name": name, "value": value} for name, value in variables.items()]
        container["imagePullPolicy"] = "Never"
        # Unlike the kubelet, podman would give a read-only container these to write in.
        container["volumeMounts"] += [
            {"name": "empty", "mountPath": path, "readOnly": True} for path in ("/tmp", "/var/tmp")
        ]
        names = {mount["name"] for mount in container["volumeMounts"]}
        spec = {
            "securityContext": self.spec["securityContext"],
            "restartPolicy": "Never",
            "containers": [container],
            "volumes": [{"name": n, "hostPath": {"path": str(self.path / n)}} for n in names],
        }
        return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": self.name}, "spec": spec}
