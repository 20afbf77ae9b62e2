"""Options that commands share, and the one place where their errors become exit codes."""

import functools
import inspect
import os
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from arcdock.cli import process
from arcdock.cli.render.output import say
from arcdock.client.address import DEFAULT_URL

if TYPE_CHECKING:
    from arcdock.client.api import Client

FOUND_FAULTS = 1
COULD_NOT_RUN = 2

Json = Annotated[bool, typer.Option("--json", help="Print JSON for scripts.")]
Verbose = Annotated[bool, typer.Option("--verbose", help="Leave nothing out of the report.")]
Wait = Annotated[bool, typer.Option("--wait", help="Return once each is in git.")]
Timeout = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", min=0, help="Wait for git, but no longer than this."),
]
Rdi = Annotated[str, typer.Option(metavar="NAME", show_default=False, help="Only this RDI.")]
Reason = Annotated[
    str, typer.Option(metavar="TEXT", show_default=False, help="Why, for the record of actions.")
]
Limit = Annotated[
    int | None,
    typer.Option(min=0, show_default="50; all with --json", help="At most this many; 0 for all."),
]
Paths = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="PATH...",
        help="Crates, archives, ARC folders, records, or folders; - is standard input.",
    ),
]
Identifier = Annotated[
    str | None,
    typer.Option(metavar="ID", help="The identifier for a single crate whose root has none."),
]
FilesFrom = Annotated[
    Path | None,
    typer.Option(metavar="FILE", exists=True, dir_okay=False, help="More paths, one a line."),
]


def choice(*values: str) -> Any:
    """An option that filters a list. It is the server that refuses unknown values."""
    return typer.Option(metavar="|".join(values).lower(), show_default=False, help="Only these.")


def _file(name: str, meaning: str) -> Any:
    variable = f"ARCDOCK_{name.upper()}"
    return typer.Option(
        f"--{name}", metavar="FILE", envvar=variable, exists=True, dir_okay=False, help=meaning
    )


@dataclass(frozen=True)
class Server:
    """How to reach arcdock."""

    url: Annotated[
        str, typer.Option("--url", metavar="URL", envvar="ARCDOCK_URL", help="arcdock's address.")
    ] = DEFAULT_URL
    cert: Annotated[Path | None, _file("cert", "Your client certificate.")] = None
    key: Annotated[Path | None, _file("key", "Its key, unless that file holds it.")] = None
    cacert: Annotated[Path | None, _file("cacert", "The CA of the server's certificate.")] = None

    @functools.cached_property
    def client(self) -> "Client":
        from arcdock.client.api import Client

        return Client(self.url, cert=self.cert, key=self.key, cacert=self.cacert)

    def command(self, *words: str, rdi: str = "") -> str:
        """A command to suggest. It repeats the options that it needs to reach this server."""
        words += ("--rdi", rdi) if rdi else ()
        given = {"url": self.url, "cert": self.cert, "key": self.key, "cacert": self.cacert}
        for name, value in given.items():
            default = os.environ.get(f"ARCDOCK_{name.upper()}") or getattr(Server, name)
            if value and str(value) != str(default):
                words += (f"--{name}", re.sub(r"(?<=://).*@", "", str(value)))
        return shlex.join(["arcdock", *words])

    def runnable(self, text: str) -> str:
        """Adds this server's options to each command between backticks in a message from it."""
        options = self.command().removeprefix("arcdock")
        return re.sub(r"`(arcdock [^`]*)`", lambda found: f"`{found[1]}{options}`", text)


def remote(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options of Server, which it gets as its first argument."""
    shared = inspect.signature(Server).parameters
    _, *own = inspect.signature(command).parameters.values()
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]

    @functools.wraps(command)
    def run(**options: Any) -> None:
        from arcdock.kernel.errors import ArcdockError

        server = Server(**{name: options.pop(name) for name in shared})
        try:
            with process.interruptible():
                command(server, **options)
        except ArcdockError as error:
            give_up(f"{error}\n{_remedy(server, error)}".strip())

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def agreed(question: str) -> bool:
    try:
        return typer.confirm(question, err=True)
    except typer.Abort:
        return False


def give_up(message: str) -> NoReturn:
    say(*f"Error: {message}".split("\n"), aside=True)
    raise typer.Exit(COULD_NOT_RUN)


def _remedy(server: Server, error: Exception) -> str:
    from arcdock.client.transport import UnreachableError
    from arcdock.kernel import errors

    match error:
        case UnreachableError() if "not trusted" in str(error):
            return "Name the CA of the server's certificate with --cacert."
        case UnreachableError() if server.url == DEFAULT_URL:
            return "Start arcdock with `arcdock up`, or give its address with --url."
        case UnreachableError():
            return "Check --url and your certificate, and that arcdock is running."
        case errors.UnauthenticatedError() if "revoked" in str(error):
            return "Ask the operator for a new one."
        case errors.UnauthenticatedError():
            return "Give your certificate with --cert and --key."
        case errors.UnknownRdiError():
            return "Check the RDI's spelling, or ask the operator to add it."
        case errors.UnavailableError():
            return f"Try again later. See what is down with: {server.command('status')}"
    return ""
