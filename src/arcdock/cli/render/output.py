"""What commands print. Users' text goes through `plain`, so it cannot steer a terminal."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched, islice, takewhile
from typing import TYPE_CHECKING, Any, TextIO

from arcdock.cli import process

if TYPE_CHECKING:
    from google.protobuf.message import Message
    from google.protobuf.timestamp_pb2 import Timestamp

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_DEFAULT_LIMIT = 50
_ROWS_A_TABLE = 1000
_WIDEST = 80
_QUIET_SECONDS = 10


def plain(text: object) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def say(*lines: str, aside: bool = False) -> None:
    """`aside` writes to standard error."""
    stream = sys.stderr if aside else sys.stdout
    for line in lines:
        print(_shown(line, stream), file=stream)
    stream.flush()


def prints_as_it_is(text: str) -> bool:
    return _shown(text, sys.stdout) == text


def _shown(text: str, stream: TextIO) -> str:
    encoding = stream.encoding or "utf-8"
    return plain(text).encode(encoding, "backslashreplace").decode(encoding)


def when(moment: "Timestamp") -> str:
    return f"{moment.ToDatetime():%Y-%m-%d %H:%M:%S}Z" if moment.seconds else ""


def json_text(value: Any) -> str:
    """Takes messages and plain values. Messages look as they do in the HTTP API."""
    import json

    return json.dumps(value, default=_json_value, separators=(",", ":"))


def answer(value: Any, as_json: bool, *lines: str) -> None:
    """Prints `value` as JSON if `as_json` is set, and otherwise the lines."""
    if as_json:
        print(json_text(value))
    else:
        say(*lines)


def _json_value(value: Any) -> Any:
    from google.protobuf.message import Message
    from msgspec import to_builtins

    from arcdock.rpc.messages import fields_of

    return to_builtins(fields_of(value) if isinstance(value, Message) else value)


@contextmanager
def json_array() -> Iterator[Callable[[Any], None]]:
    """Prints a JSON array, an element for each call of the function that it yields.

    After an error the array is left unclosed, so that a script cannot take it for complete.
    """
    separator = "["

    def emit(value: Any) -> None:
        nonlocal separator
        sys.stdout.write(separator + json_text(value))
        separator = ",\n"

    yield emit
    print("[]" if separator == "[" else "]")


def fields(*pairs: tuple[str, object]) -> None:
    """Prints names and values in two columns, leaving out the empty values."""
    width = max(len(name) for name, _ in pairs)
    say(*(f"{name:{width}}  {value}" for name, value in pairs if value not in ("", None)))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> int:
    """Prints a table and returns its number of rows. Cells stay whole, so ids can be copied."""
    from rich.cells import cell_len

    total = 0
    for part in batched(rows, _ROWS_A_TABLE):
        shown = [headings, *part] if not total else part
        cells = [[f"{c:,}" if isinstance(c, int) else plain(c) for c in row] for row in shown]
        widths = [min(max(map(cell_len, column)), _WIDEST) for column in zip(*cells, strict=True)]
        numeric = [isinstance(cell, int) for cell in part[0]]
        for row in cells:
            padded = (
                cell.rjust(width) if right else cell + " " * (width - cell_len(cell))
                for cell, width, right in zip(row, widths, numeric, strict=True)
            )
            say("  ".join(padded).rstrip())
        total += len(part)
    return total


def listing[M: "Message"](
    records: Iterator[M],
    headings: Sequence[str],
    row: Callable[[M], Sequence[object]],
    *,
    limit: int | None,
    as_json: bool,
    total: Callable[[], str] = str,
) -> None:
    """Prints a table, or one JSON array, as the records arrive.

    `total` gives words such as " of 1,234" for the note below a list that was cut short.
    """
    if limit is None and not as_json:
        limit = _DEFAULT_LIMIT
    shown = takewhile(lambda _: process.output_is_read(), islice(records, limit or None))
    if as_json:
        with json_array() as emit:
            for record in shown:
                emit(record)
    elif not table(headings, map(row, shown)):
        say("None found.", aside=True)
    elif limit and next(records, None) is not None:
        say(f"These are the first {limit:,}{total()}. For all, add --limit 0", aside=True)


@contextmanager
def progress(doing: str, total: int | None) -> Iterator[Callable[..., None]]:
    """Shows a progress bar, or a line now and then if standard error is not a terminal.

    It yields a function that takes the number done and, optionally, a new total.
    """
    due = time.monotonic() + _QUIET_SECONDS

    def log(done: int, total: int | None = total) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _QUIET_SECONDS
            say(f"{doing}: {done:,}" + (f" of {total:,}" if total else ""), aside=True)

    if not sys.stderr.isatty():
        yield log
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn())
    with bars.Progress(
        doing, *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(doing, total=total)
        yield lambda done, total=total: bar.update(task, completed=done, total=total)
