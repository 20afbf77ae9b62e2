"""Writes Envoy's configuration from ARCDOCK_* variables: python -m arcdock.gateway.main FOLDER

Envoy must see FOLDER and the certificates under the same paths.
"""

from pathlib import Path

import typer

from arcdock.gateway.envoy import write_config
from arcdock.gateway.settings import GatewaySettings


def main(folder: Path) -> None:
    typer.echo(write_config(GatewaySettings.load(), folder))


if __name__ == "__main__":
    typer.run(main)
