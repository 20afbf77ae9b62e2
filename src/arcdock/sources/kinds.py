"""The kinds of source. Each is a module in protocols/ whose `pages` lists the records."""

from importlib import import_module
from typing import cast

from arcdock.sources.records import Lister

KINDS = {
    "web": "web",
}


def lister_of(kind: str) -> Lister:
    """Its libraries are loaded only now: most services have no source of a given kind."""
    return cast(Lister, import_module(f"arcdock.sources.protocols.{KINDS[kind]}").pages)
