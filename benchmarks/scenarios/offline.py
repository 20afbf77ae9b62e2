"""Work that needs no server: converting a crate, and checking a zip."""

import time
import zipfile
from collections.abc import AsyncIterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import commands
from benchmarks.crates import generate
from benchmarks.results import Result
from benchmarks.session import Session

_CONVERSIONS = 11
_FILES, _DEPTH = 9700, 99


async def conversions(session: Session) -> AsyncIterator[Result]:
    from arcdock.convert.convert import convert  # Imported here, since it loads arctrl.

    for source in session.plan.sources:
        result, times = session.result("convert", source.label), []
        for crate in session.new_arcs(source, _CONVERSIONS).crates():
            began = time.process_time()
            files = convert(crate).files
            times.append(time.process_time() - began)
        result.note_faults([None if "isa.investigation.xlsx" in files else "no workbook"])
        result.count, result.seconds = len(times), sum(times)
        result.figures["cpu_ms"] = 1000 * median(times)
        yield result


async def deep_zip(session: Session) -> AsyncIterator[Result]:
    """The memory of `check` for one crate among many deep folders, less that for the crate."""
    with TemporaryDirectory(prefix="bench-") as folder:
        crate, path = Path(folder, "crate.json"), Path(folder, "deep.zip")
        crate.write_bytes(generate("small", 0, identifier="zipped"))
        with zipfile.ZipFile(path, "w") as archive:
            for number in range(_FILES):
                archive.writestr(f"{number}/{'d/' * (_DEPTH - 1)}note.txt", "")
            archive.write(crate, crate.name)
        case = f"a zip of {path.stat().st_size / 1e6:.1f} MB, {_DEPTH} folders deep"
        alone, result = [await _checked(session, case, one) for one in (crate, path)]
    more = result.figures["command_rss_mb"] - alone.figures["command_rss_mb"]
    result.figures["more_mb"] = max(more, 0)
    result.faults += alone.faults
    yield result


async def _checked(session: Session, case: str, path: Path) -> Result:
    result = session.result("zip", case)
    async with session.metered(result):
        output = await commands.run(result, [session.plan.program, "check", str(path), "--json"])
    result.note_faults([None if b"zipped" in output else "the crate was not found"])
    return result
