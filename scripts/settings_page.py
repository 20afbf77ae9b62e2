"""Writes docs/settings.md from the settings' models, or with --check says whether it is current."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import typer
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from arcdock.gateway.settings import GatewaySettings
from arcdock.gitsync.settings import GitsyncSettings
from arcdock.harvest.settings import HarvestSettings
from arcdock.ingest.settings import IngestSettings
from arcdock.settings.shared import PREFIX

PAGE = Path(__file__).resolve().parents[1] / "docs" / "settings.md"
SERVICES = {"ingest": IngestSettings, "harvest": HarvestSettings, "gitsync": GitsyncSettings}

HEAD = """\
# Settings

<!-- `make protos` writes this page from the models, with scripts/settings_page.py. -->

Settings are environment variables. An empty one counts as unset. A process checks its own when it
starts, and exits with a line for each mistake that names the variable.

Any setting can come from a file instead: set `ARCDOCK_SECRETS_DIR` to a folder, and name the file
like the variable, in either case. The variable wins over the file. Both are read only at the start.
"""
TAIL = """\
## Commands

| Variable | Option | Meaning |
|---|---|---|
| `ARCDOCK_URL` | `--url` | arcdock's address; `http://127.0.0.1:8080` if unset. |
| `ARCDOCK_CERT` | `--cert` | Your client certificate. |
| `ARCDOCK_KEY` | `--key` | Its key, unless that file holds it. |
| `ARCDOCK_CACERT` | `--cacert` | The CA of the server's certificate. |
"""


def sections() -> Iterator[tuple[str, dict[str, FieldInfo]]]:
    """Each setting once, under the services that read it."""
    groups: dict[tuple[str, ...], dict[str, FieldInfo]] = {}
    for model in SERVICES.values():
        for name, field in model.model_fields.items():
            readers = tuple(s for s, other in SERVICES.items() if name in other.model_fields)
            groups.setdefault(readers, {})[name] = field
    for readers in sorted(groups, key=len, reverse=True):
        title = "All services" if len(readers) == len(SERVICES) else " and ".join(readers)
        yield title, groups[readers]
    yield "The gateway", GatewaySettings.model_fields


def row(name: str, field: FieldInfo) -> str:
    if not field.description:
        sys.exit(f"The setting {name} needs a docstring.")
    meaning = " ".join(field.description.split())
    if get_origin(field.annotation) is Literal:
        meaning += f" One of {', '.join(f'`{c}`' for c in get_args(field.annotation))}."
    if field.is_required():
        default = "required"
    else:
        text = "" if field.default_factory else as_typed(to_jsonable_python(field.default))
        default = f"`{text}`" if text else ""
    return f"| `{PREFIX}{name.upper()}` | {default} | {meaning.replace('|', r'\|')} |\n"


def as_typed(value: Any) -> str:
    match value:
        case None:
            return ""
        case str():
            return value
        case list():
            return ",".join(map(as_typed, value))
    return json.dumps(value)


def page() -> str:
    tables = [
        f"## {title}\n\n| Variable | Default | Meaning |\n|---|---|---|\n"
        + "".join(row(name, field) for name, field in fields.items())
        for title, fields in sections()
    ]
    return "\n".join([HEAD, *tables, TAIL])


def main(check: bool = False) -> None:
    if not check:
        PAGE.write_text(page())
    elif PAGE.read_text() != page():
        sys.exit("docs/settings.md is out of date. Run: make protos")


if __name__ == "__main__":
    typer.run(main)
