"""`arcdock backup` and `arcdock restore`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arcdock.cli.options import Json, Server, agreed, give_up, remote
from arcdock.cli.render.output import answer, progress, say
from arcdock.kernel.words import counted

if TYPE_CHECKING:
    from arcdock.client.backups import BackupFile, Manifest


@remote
def backup(
    server: Server,
    path: Annotated[
        Path,
        typer.Argument(metavar="PATH", dir_okay=False, help="The file to write, or to replace."),
    ],
    as_json: Json = False,
) -> None:
    """Copy the whole store into one file, while uploads go on. Operators only."""
    if not path.parent.is_dir():
        give_up(f"There is no folder {path.parent}.")
    if path.exists() and not path.is_file():
        give_up(f"{path} is no ordinary file.")
    with progress("Backing up", None) as advance:
        manifest = server.client.backups.take(path, advance)
    answer(
        manifest,
        as_json,
        f"{path} holds {_contents(manifest)}, in {path.stat().st_size / 1e6:,.1f} MB.",
        "It has personal data, and no later erasure reaches it: keep it safe, and not for ever.",
    )


@remote
def restore(
    server: Server,
    path: Annotated[
        Path,
        typer.Argument(
            metavar="PATH", exists=True, dir_okay=False, help="A file from `arcdock backup`."
        ),
    ],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask, though it has ARCs.")] = False,
    as_json: Json = False,
) -> None:
    """Replace the store with a backup. Erasures and revocations stay in force. Operators only."""
    from arcdock.client.backups import BackupFile

    with progress("Checking", None) as advance:
        checked = BackupFile.checked(path, advance)
    restore_id = _begin(server, checked, replace=yes)
    try:
        with progress("Restoring", None) as advance:
            server.client.backups.finish(restore_id, checked, advance)
    except BaseException:
        again = server.command("restore", str(path))
        say(f"The restore is unfinished, and the store may serve nothing. Run: {again}", aside=True)
        raise
    answer(
        checked.manifest,
        as_json,
        f"Restored {_contents(checked.manifest)}. What was erased or revoked since stays so.",
        f"Next: arcdock now compares the store with git. See what differs with "
        f"{server.command('status')}",
    )


def _begin(server: Server, backup: "BackupFile", *, replace: bool) -> str:
    from arcdock.kernel.errors import ConflictError

    try:
        return server.client.backups.begin(backup, replace=replace)
    except ConflictError as refusal:
        if replace:
            raise
        question = (
            f"{refusal} Replace all that {server.client.url} holds with "
            f"{_contents(backup.manifest)}? Later changes are lost."
        )
    if not agreed(question):
        give_up("Nothing was restored. To restore without being asked, add --yes.")
    return server.client.backups.begin(backup, replace=True)


def _contents(manifest: "Manifest") -> str:
    arcs = counted(manifest.documents["arcs"], "ARC")
    harvests = counted(manifest.documents.get("harvests", 0), "harvest")
    return f"{arcs} and {harvests} as of {manifest.taken_at:%Y-%m-%d %H:%M:%S}Z"
