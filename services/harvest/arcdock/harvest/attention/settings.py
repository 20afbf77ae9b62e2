"""When something needs attention, and who is told."""

import json
from typing import Annotated

from pydantic import BeforeValidator, Field, SecretStr
from pydantic_settings import NoDecode

from arcdock.settings.shared import Settings


def _json_list(value: object) -> object:
    """pydantic-settings' own error would be a traceback."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError('Expected a JSON list, such as ["mailtos://…"]') from None


class AttentionSettings(Settings):
    notify: Annotated[tuple[SecretStr, ...], NoDecode, BeforeValidator(_json_list)] = ()
    """Where to send each new item that needs attention, as a JSON list of Apprise URLs."""
    notify_seconds: float = Field(15, gt=0)
    """How often new items are looked for."""
    harvest_stalled_minutes: float = Field(60, gt=0)
    """A running harvest with no upload for this long needs attention."""
    sync_stalled_minutes: float = Field(15, gt=0)
    """A sync that has waited for this long needs attention."""
