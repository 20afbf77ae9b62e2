"""Imports arctrl's modules as a copy of our own.

`import arctrl` also loads its JSON codecs, openpyxl and requests, which conversion never calls.
A copy skips them, and lets `speedups` change helpers without touching anyone else's arctrl.
"""

import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

_PACKAGE = "_arcdock_arctrl"


def module(name: str) -> Any:
    """The copy of `arctrl.py.<name>`."""
    if _PACKAGE not in sys.modules:
        installed = importlib.util.find_spec("arctrl")
        if installed is None or installed.origin is None:
            raise ModuleNotFoundError("No module named 'arctrl'")
        spec = ModuleSpec(_PACKAGE, None, is_package=True)
        spec.submodule_search_locations = [str(Path(installed.origin).with_name("py"))]
        sys.modules[_PACKAGE] = importlib.util.module_from_spec(spec)
    return importlib.import_module(f"{_PACKAGE}.{name}")


def loaded_modules() -> dict[str, ModuleType]:
    prefix = _PACKAGE + "."
    return {
        name.removeprefix(prefix): loaded
        for name, loaded in sys.modules.items()
        if name.startswith(prefix)
    }
