"""`arcdock serve`: one service."""

from enum import StrEnum
from importlib import import_module
from typing import Annotated

import typer


class Service(StrEnum):
    INGEST = "ingest"
    HARVEST = "harvest"
    GITSYNC = "gitsync"


def serve(service: Annotated[Service, typer.Argument(help="The service to run.")]) -> None:
    """Run one service, with its settings from ARCDOCK_* variables."""
    import_module(f"arcdock.{service}.main").main()
