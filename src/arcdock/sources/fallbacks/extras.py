"""What a source with a browser or a model needs, beyond arcdock's plain installation."""

import shutil
from collections.abc import Iterable
from importlib.util import find_spec
from typing import TYPE_CHECKING

from arcdock.sources.site import Site

if TYPE_CHECKING:
    from arcdock.sources.fallbacks.llm.options import ModelOptions

_BROWSERS = ("chromium", "chromium-browser", "google-chrome")


def chromium() -> str | None:
    return next(filter(None, map(shutil.which, _BROWSERS)), None)


def require_readers(sites: Iterable[Site], model: "ModelOptions | None") -> None:
    """Raises ValueError, which says how to get what is missing."""
    for site in sites:
        if site.browser:
            _require_extra("browser", "playwright", "psutil")
            if not chromium():
                raise ValueError("Chromium is not on PATH. On Debian: apt-get install chromium")
        if site.model:
            _require_extra("model", "openai")
            if not (model and model.model_url and model.model_name):
                raise ValueError("To ask a model, set ARCDOCK_MODEL_URL and ARCDOCK_MODEL_NAME")


def _require_extra(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise ValueError(
            f"The {extra} extra is missing. Run pip install '.[{extra}]' in arcdock's source folder"
        )
