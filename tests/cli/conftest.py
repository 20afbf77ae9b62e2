import json
import os
import shlex

import pytest
from typer.testing import CliRunner

from arcdock.cli.main import app


class Commands:
    """Runs `arcdock` in this process, in a scratch folder."""

    def __init__(self, folder, url=None):
        self.folder = folder
        self.env = {name: None for name in os.environ if name.startswith("ARCDOCK_")}
        self.env["ARCDOCK_URL"] = url
        self.env["XDG_CACHE_HOME"] = f"{folder}-cache"

    def __call__(self, *words, code=0, stdin=None, **env):
        result = CliRunner().invoke(
            app, list(map(str, words)), input=stdin, env=self.env | env, catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return result

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options).stdout)

    def suggested(self, result, after, **options):
        """Runs the command that an output names after the given words."""
        line = result.output.split(after)[1].split("\n")[0]
        return self(*shlex.split(line[line.index("arcdock ") :])[1:], **options)

    def write(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


@pytest.fixture
def offline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Commands(tmp_path)


@pytest.fixture
def cli(offline, stack):
    return Commands(offline.folder, stack.url)
