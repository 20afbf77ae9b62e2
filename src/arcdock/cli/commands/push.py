"""`arcdock push`: sends files as one harvest."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from arcdock.cli.options import (
    FilesFrom,
    Identifier,
    Json,
    Paths,
    Server,
    Timeout,
    Verbose,
    Wait,
    remote,
)
from arcdock.cli.render.output import prints_as_it_is

_NAMED_IN_COMMAND = 6


@remote
def push(
    server: Server,
    rdi: Annotated[str, typer.Option(metavar="NAME", help="The RDI that the crates belong to.")],
    paths: Paths = None,
    wait: Wait = False,
    timeout: Timeout = None,
    full: Annotated[
        bool,
        typer.Option("--full", help="These are all of the RDI's ARCs: mark the others missing."),
    ] = False,
    identifier: Identifier = None,
    files_from: FilesFrom = None,
    verbose: Verbose = False,
    as_json: Json = False,
) -> None:
    """Send crates to arcdock as one harvest. Exits with 1 if any failed."""
    from arcdock.cli.sending.gathering import inputs_from
    from arcdock.cli.sending.harvesting import Plan, run_harvest

    wait = wait or timeout is not None

    def retry(origins: Iterator[str]) -> str:
        if not (files := naming(origins)):
            return "mend them and send them again."
        command = server.command(
            "push", *files, "--rdi", rdi, *["--wait"] * wait, *giving(identifier)
        )
        whole = "repeat this command, or " if full else ""
        return f"mend them, then {whole}send them alone with {command}"

    target = (server.client, rdi)
    with inputs_from(
        paths,
        files_from,
        target=target,
        identifier=identifier,
        full=full,
        skips_unchanged=True,
        verbose=verbose,
    ) as inputs:
        plan = Plan(rdi, full, inputs.count, wait, timeout, as_json, verbose)
        run_harvest(server, inputs, plan, retry=retry)


def giving(identifier: str | None) -> list[str]:
    """The argument that gives a crate this identifier again."""
    return [f"--identifier={identifier}"] if identifier else []


def naming(origins: Iterator[str]) -> list[str]:
    """Arguments that name these files in a suggested command.

    If they are many, or cannot be typed, they are written to a temporary file for --files-from.
    """
    from tempfile import NamedTemporaryFile

    from arcdock.cli.sending.gathering import STDIN

    files = [origin for origin in origins if origin != STDIN]
    if len(files) <= _NAMED_IN_COMMAND and all(map(prints_as_it_is, files)):
        return [f"./{name}" if name.startswith("-") else name for name in files]
    names = [os.fsencode(Path(name).absolute()) for name in files]
    end = b"\0" if any(b"\n" in name or b"\r" in name for name in names) else b"\n"
    with NamedTemporaryFile(prefix="arcdock-files-", suffix=".txt", delete=False) as listing:
        listing.writelines(name + end for name in names)
    return ["--files-from", listing.name]
