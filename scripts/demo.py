"""`make run`: starts a stack, sends the example crates, shows their repositories, keeps serving.

It ignores ARCDOCK_* variables and has a folder of its own, so no example reaches a real GitLab.
"""

import json
import shlex
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import httpx
import typer

from arcdock.local.errors import LocalError
from arcdock.local.foreground import run_until_signal
from arcdock.local.stack import Stack, StackOptions

EXAMPLES = Path(__file__).resolve().parents[1] / "examples" / "crates"
RDI = "demo"
SYNC_SECONDS = 120
FIRST_CRATE = {
    "@context": "https://w3id.org/ro/crate/1.2/context",
    "@graph": [{"@id": "./", "@type": "Dataset", "identifier": "my-first-arc", "name": "Hello"}],
}


def show(stack: Stack) -> None:
    typer.echo(f"arcdock is ready at {stack.url}\n")
    headers = {"Content-Type": "application/json"}
    with httpx.Client(base_url=stack.url, headers=headers, timeout=30, trust_env=False) as api:
        uploads = {path: upload(api, path) for path in sorted(EXAMPLES.glob("*.json"))}
        for path, result in uploads.items():
            arc = synced(api, result["arc_id"])
            repository = stack.git_dir / f"{arc['arc_id']}.git"
            typer.secho(f"{path.name} ({result['outcome']}): {arc['name']}", bold=True)
            typer.echo(f"  {repository}")
            typer.echo(f"  commit {git(repository, 'log', '-1', '--format=%h %s', 'main')}")
            for name in git(repository, "ls-tree", "-r", "--name-only", "main").splitlines():
                if not name.endswith(".gitkeep"):
                    typer.echo(f"    {name}")
            typer.echo()
    body = shlex.quote(json.dumps({"rdi": RDI, "arc": FIRST_CRATE}, separators=(",", ":")))
    typer.echo(
        "Send a crate, read an ARC's record, or clone its repository:\n"
        f"  curl {stack.url}/v3/arcs -H 'Content-Type: application/json' -d {body}\n"
        f"  curl {stack.url}/v3/arcs/{arc['arc_id']}\n"
        f"  git clone {shlex.quote(str(repository))} {path.stem}\n\n"
        f"What anyone may read is at {stack.url}/public/rdis/{RDI}\n"
        f"The web page is at {stack.url}/ui/\n"
        "Serving until Ctrl-C."
    )


def upload(api: httpx.Client, crate: Path) -> Any:
    body = b'{"rdi": "%b", "arc": %b}' % (RDI.encode(), crate.read_bytes())
    reply = api.post("/v3/arcs", content=body)
    if reply.is_error:
        raise LocalError(f"{crate.name} got {reply.status_code}: {reply.text}")
    return reply.json()


def synced(api: httpx.Client, arc_id: str) -> Any:
    deadline = time.monotonic() + SYNC_SECONDS
    while True:
        arc = api.get(f"/v3/arcs/{arc_id}").raise_for_status().json()
        if arc["sync"]["state"] == "SYNCED":
            return arc
        if arc["sync"]["state"] == "FAILED" or time.monotonic() > deadline:
            raise LocalError(f"{arc['identifier']} did not reach git: {arc['sync']}")
        time.sleep(0.1)


def git(repository: Path, *arguments: str) -> str:
    command = ["git", f"--git-dir={repository}", *arguments]
    return subprocess.check_output(command, text=True).strip()


def main(data: Path = Path(".arcdock/demo"), port: int = 8080) -> None:
    typer.echo("Starting CouchDB, NATS, the services and Envoy.")
    settings = {"ARCDOCK_RDIS_FILE": str(EXAMPLES.parent / "demo-rdis.yaml")}
    try:
        run_until_signal(data, StackOptions(port=port, settings=settings), show)
    except LocalError as error:
        sys.exit(f"Error: {error}\nOptions go like this: make run RUN_ARGS='--port 8081'")


if __name__ == "__main__":
    typer.run(main)
