"""Turns whatever arctrl raises into a sentence for the dataset's author."""

from collections.abc import Iterator
from contextlib import contextmanager

from arcdock.convert.result import ConversionError
from arcdock.kernel.words import printable

_MAX_REASON = 300


@contextmanager
def failing_as(summary: str) -> Iterator[None]:
    """Turns any error but MemoryError into a ConversionError, which is not retried.

    Conversion depends on its input alone, so it would fail the same way again.
    """
    try:
        yield
    except (ConversionError, MemoryError):
        raise
    except Exception as error:  # arctrl raises nothing more specific.
        raise ConversionError(f"{summary}: {reason_for(error)}") from error


def reason_for(error: Exception) -> str:
    return " ".join(printable(str(error)[:_MAX_REASON]).split())
