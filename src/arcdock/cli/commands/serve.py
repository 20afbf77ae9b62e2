"""`arcdock serve`: one service."""

from importlib import import_module
from typing import Annotated, Literal

import typer

Service = Literal["ingest", "harvest", "gitsync"]


def serve(service: Annotated[Service, typer.Argument(help="The service to run.")]) -> None:
    """Run one service, with its settings from ARCDOCK_* variables."""
    import_module(f"arcdock.{service}.main").main()
