"""The real git, as a researcher would use it on a repository."""

import base64
import os
import subprocess
import tempfile
from pathlib import Path


def git(folder, *arguments, env=None):
    plain = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0"}
    user = ("-c", "user.name=user", "-c", "user.email=user@example.org")
    done = subprocess.run(
        ["git", *user, "-C", folder, *arguments], env=plain | (env or {}), capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().strip()


def login(token, ca_file):
    secret = base64.b64encode(f"oauth2:{token.get_secret_value()}".encode()).decode()
    return {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "http.extraHeader",
        "GIT_CONFIG_VALUE_0": f"Authorization: Basic {secret}",
        **({"GIT_SSL_CAINFO": str(ca_file)} if ca_file else {}),
    }


class Clone:
    def __init__(self, address, parent, env=None):
        self.path = Path(tempfile.mkdtemp(dir=parent))
        self._env = env
        self.git("-c", "transfer.fsckObjects=true", "clone", "--no-local", address, ".")

    def git(self, *arguments):
        return git(self.path, *arguments, env=self._env)

    @property
    def files(self):
        paths = filter(None, self.git("ls-files", "-z").split("\0"))
        return {path: (self.path / path).read_bytes() for path in paths}

    @property
    def subjects(self):
        return self.git("log", "--format=%s").splitlines()

    def commit(self, files, message="By hand"):
        """None removes a file."""
        for path, data in files.items():
            if data is None:
                (self.path / path).unlink()
            else:
                (self.path / path).parent.mkdir(parents=True, exist_ok=True)
                (self.path / path).write_bytes(data)
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", message)
        return self

    def push(self, branch="main"):
        self.git("push", "origin", f"HEAD:refs/heads/{branch}")
