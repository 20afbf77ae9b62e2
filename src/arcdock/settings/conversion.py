"""The limits of a conversion, which `arcdock check` and the gitsync service share."""

import os

from pydantic import Field

from arcdock.settings.shared import Settings


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class ConversionSettings(Settings):
    conversion_seconds: float = Field(60, gt=0)
    """The CPU time that converting a crate may take, and as much again for each 4 MiB of it."""
    conversion_memory_mb: int = Field(4096, gt=0)
    """The memory that converting one crate may take, in MiB."""
