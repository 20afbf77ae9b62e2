"""The lines at the end of arcdock's commit messages."""

import re
from datetime import datetime

from dulwich.objects import Commit

from arcdock.gitsync.sync.model import Trailers

_KEEPS = "Arcdock-Keeps: "
_TRAILERS = re.compile(
    rb"""\n\nArcdock-Revision:\ (\d{1,9})
    \nArcdock-Hash:\ ([!-~]+)
    \nArcdock-Changed-At:\ ([!-~]+)
    \nArcdock-Converter:\ (\d{1,9})
    \nArcdock-Files:\ (\w+)\n
    ((?:Arcdock-Keeps:\ [ -~]+\n)*)\Z""",
    re.VERBOSE,
)


def trailer_lines(trailers: Trailers) -> str:
    return (
        f"Arcdock-Revision: {trailers.revision}\n"
        f"Arcdock-Hash: {trailers.arc_hash}\n"
        f"Arcdock-Changed-At: {trailers.changed_at.isoformat()}\n"
        f"Arcdock-Converter: {trailers.converter}\n"
        f"Arcdock-Files: {trailers.files_digest}\n"
    ) + "".join(f"{_KEEPS}{path}\n" for path in trailers.keeps)


def author_time(trailers: Trailers) -> int:
    return max(int(trailers.changed_at.timestamp()), 0)


def trailers_in(commit: Commit) -> Trailers | None:
    """The commit's trailers, if arcdock made it, under whichever committer name was set then.

    A cherry-pick or an amendment copies the trailers, but has another committer or author's time.
    """
    found = _TRAILERS.search(commit.message) if commit.committer == commit.author else None
    if found is None:
        return None
    revision, arc_hash, changed_at, converter, files, kept = map(bytes.decode, found.groups())
    try:
        when = datetime.fromisoformat(changed_at)
    except ValueError:
        return None
    keeps = tuple(line.removeprefix(_KEEPS) for line in kept.splitlines())
    trailers = Trailers(int(revision), arc_hash, when, int(converter), files, keeps)
    return trailers if commit.author_time == author_time(trailers) else None
