"""Tells schema.org JSON from crates, and has crates made of it as a pull would."""

import asyncio
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain

from msgspec.structs import asdict, replace

from arcdock.cli.inputs.texts import resembles_crate
from arcdock.cli.report import Report
from arcdock.client.api import Client
from arcdock.client.batches import Item
from arcdock.crate.text import utf8_of

_DATASET = re.compile(rb'[":/]Dataset"')


def as_crates(
    items: Iterator[Item],
    report: Report,
    runner: asyncio.Runner,
    target: tuple[Client, str] | None,
    *,
    full: bool,
) -> Generator[Item]:
    """Those made of schema.org come last. They adopt the ARCs of `target`, a server and an RDI."""
    for first in items:
        if _is_schema_org(first):
            break
        yield first
    else:
        return
    # A push of crates starts faster without these.
    from arcdock.cli.pulling import StoredArcs
    from arcdock.sources.files import Files, NoDataset

    with closing(Files[Item]()) as files:
        for item in chain([first], items):
            if not _is_schema_org(item):
                yield item
                continue
            file = replace(item, crate=b"")
            for position, found in runner.run(files.add(file, utf8_of(item.crate))):
                entry = _at(file, position)
                if not isinstance(found, NoDataset):
                    yield replace(entry, failure=str(found))
                elif full and found.is_doubtful:
                    yield replace(entry, failure=f"It is a {found.type}, and might be a dataset")
                else:
                    report.note("Passed over in lists", entry, f"a {found.type}")
        made = files.submissions(StoredArcs(*target) if target else None, is_whole=full)
        while step := runner.get_loop().run_until_complete(anext(made, None)):
            file, position, submission = step
            yield replace(_at(file, position), **asdict(submission))


def _is_schema_org(item: Item) -> bool:
    text = utf8_of(item.crate)
    return not resembles_crate(text) and bool(_DATASET.search(text))


def _at(file: Item, position: int | None) -> Item:
    return file if position is None else replace(file, part=f"{file.part}[{position}]")
