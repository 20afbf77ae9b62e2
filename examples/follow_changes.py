"""A portal keeps its own copy of arcdock's crates, in a folder, by following the change feed.

    python examples/follow_changes.py URL FOLDER [--cert FILE --key FILE --cacert FILE] [--once]

FOLDER gets ARC_ID.json for each active ARC. It also holds the cursor, so a restart goes on.
"""

import argparse
import contextlib
import time
from pathlib import Path

from arcdock.client.api import Client
from arcdock.kernel.errors import GoneError, NotFoundError


def catch_up(client: Client, folder: Path) -> None:
    saved = folder / "cursor"
    while True:
        try:
            page = client.changes(saved.read_text() if saved.exists() else "")
        except GoneError:  # arcdock was restored from a backup, so the copy may hold too much.
            for file in [*folder.glob("*.json"), saved]:
                file.unlink()
            continue
        for change in page.changes:
            file = folder / f"{change.arc_id}.json"
            if change.status == "ACTIVE":
                with contextlib.suppress(NotFoundError):  # Just erased: a later page says so.
                    replace(file, client.crate(change.arc_id))
            else:
                file.unlink(missing_ok=True)
        # Only now: after a crash the page comes again, which does no harm.
        replace(saved, page.cursor.encode())
        if not page.changes:
            return


def replace(file: Path, content: bytes) -> None:
    draft = file.with_name("draft")
    draft.write_bytes(content)
    draft.replace(file)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("url")
    parser.add_argument("folder", type=Path)
    for name in ("--cert", "--key", "--cacert"):
        parser.add_argument(name)
    parser.add_argument("--once", action="store_true")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    with (
        Client(given.url, cert=given.cert, key=given.key, cacert=given.cacert) as client,
        contextlib.suppress(KeyboardInterrupt),
    ):
        catch_up(client, given.folder)
        while not given.once:
            time.sleep(10)
            catch_up(client, given.folder)
