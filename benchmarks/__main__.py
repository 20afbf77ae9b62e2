"""Measures arcdock, and the peer beside it. Exits with 1 if arcdock gives a wrong result."""

import argparse
import asyncio
import os
import shlex
import signal
import sys
from dataclasses import replace
from pathlib import Path

import uvloop

from benchmarks import page, report
from benchmarks.plot import plot
from benchmarks.results import Result
from benchmarks.runner import NEED_RECORDS, SCENARIOS, run
from benchmarks.servers import BASELINE, PEER, Command, Server
from benchmarks.session import Plan
from benchmarks.sources import SIZES, FromFile, Generated
from benchmarks.targets import compare

_FULL = Plan((), seconds=3, idle_seconds=12, rdi_size=100_000, huge_share=1)
_QUICK = Plan((), seconds=1, idle_seconds=4, rdi_size=5000, huge_share=0.25)
_ARCDOCK = shlex.quote(str(Path(sys.executable).with_name("arcdock")))
_UP = " up --data {data} --port {port} {sync}"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("scenarios", nargs="*", choices=SCENARIOS, help="default: all that can run, but growth")
    add("--growth", action="store_true", help="add growth to the default scenarios")
    add("--out", type=Path, default=Path("build/bench"), help="folder for JSON, Markdown and plot")
    add("--page", action="store_true", help="put these scenarios' figures in docs/performance.md")

    add = parser.add_argument_group("work").add_argument
    add("--quick", action="store_true", help="short parts, 5,000 ARCs and a 0.75 MB huge crate")
    add("--seconds", type=float, help="the aim for each timed part (3; doubled with the sync on)")
    add(
        "--rdi-size",
        type=int,
        help="ARCs in a full RDI, of which growth has ten (100,000)",
    )
    add("--shape", action="append", choices=SIZES, default=[], help="only this size; repeatable")
    add("--crate", action="append", type=_crate, default=[], metavar="FILE", help="repeatable")

    add = parser.add_argument_group("records, for fidelity and night").add_argument
    add(
        "--records",
        action="append",
        type=Path,
        default=[],
        metavar="PATH",
        help="repeatable; night takes the first",
    )
    add("--labels", type=Path, metavar="FILE", help="fidelity then judges seven fields' meaning")
    add("--sample", type=int, metavar="N", help="only so many of each, evenly spread")
    add(
        "--pull",
        metavar="ARGUMENTS",
        default="",
        help="'URL --kind KIND' of a server that has the records; default: each as a web page",
    )
    add(
        "--harvester",
        metavar="COMMAND",
        default="",
        help="pulls {sitemap} into the peer at {url}, as the RDI {rdi}",
    )

    add = parser.add_argument_group(
        "servers to start",
        "A command runs a server in the foreground until SIGTERM, on {port} and the fresh folder "
        "{data}, with repositories at {data}/git/<arc_id>.git. It must allow the RDIs bench-0 to "
        "bench-199, without certificates. If ARCDOCK_GITLAB_URL, _TOKEN, _GROUP and _CA_FILE are "
        "set, it syncs there instead.",
    ).add_argument
    add("--peer", metavar="COMMAND", help="its {sync} becomes sync or nosync")
    add("--baseline", metavar="PROGRAM", help=f"`arcdock` of release {BASELINE}, for batch")
    add(
        "--arcdock",
        metavar="COMMAND",
        default=_ARCDOCK + _UP,
        help="its {sync} becomes nothing or --sync-workers 0",
    )
    add(
        "--only", choices=("arcdock", PEER), help="start only this one; with --url, say which it is"
    )

    add = parser.add_argument_group(
        "a running server", "It keeps the benchmark's ARCs, and its sync stays as it is."
    ).add_argument
    add("--url", help="http://HOST:PORT")
    add("--data", type=Path, help="its data folder, for the scenarios with git or gRPC")
    add("--pid", type=int, help="its top process, for CPU and memory")
    return parser


def _crate(path: str) -> FromFile:
    try:
        return FromFile(Path(path))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise argparse.ArgumentTypeError(f"{path} is not a usable RO-Crate: {error!r}") from error


def _plan(options: argparse.Namespace) -> Plan:
    plan = _QUICK if options.quick else _FULL
    chosen = [*map(Generated, options.shape), *options.crate]
    return replace(
        plan,
        sources=chosen or [*map(Generated, SIZES)],
        seconds=options.seconds or plan.seconds,
        rdi_size=options.rdi_size or plan.rdi_size,
        records=options.records,
        sample=options.sample,
        labels=options.labels,
        program=shlex.split(options.arcdock)[0],
        pull=options.pull,
        harvester=options.harvester,
    )


def _servers(options: argparse.Namespace) -> list[Command | Server]:
    if options.url:
        return [Server(options.only or "arcdock", options.url, options.data, options.pid)]
    ours = Command("arcdock", options.arcdock, sync_on="", sync_off="--sync-workers 0")
    commands = [ours]
    if options.baseline:
        commands.append(replace(ours, name=BASELINE, template=shlex.quote(options.baseline) + _UP))
    if options.peer:
        commands.append(Command(PEER, options.peer))
    return [command for command in commands if options.only in (None, command.name)]


async def _measure(options: argparse.Namespace) -> list[Result]:
    if task := asyncio.current_task():  # Unwinding, as on Ctrl-C, stops the servers.
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    options.out.mkdir(parents=True, exist_ok=True)
    print(report.HEADING)
    results = []
    left_out = set() if options.growth else {"growth"}
    left_out |= set() if options.records else NEED_RECORDS
    usual = [name for name in SCENARIOS if name not in left_out]
    async for result in run(_servers(options), options.scenarios or usual, _plan(options)):
        results.append(result)
        print(report.line(result), flush=True)
        (options.out / "results.json").write_text(report.as_json(results))
    return results


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    if options.url and not options.url.startswith("http://"):
        parser.error("--url must start with http://")
    if NEED_RECORDS.intersection(options.scenarios) and not options.records:
        parser.error("fidelity and night need --records")
    if options.page and (options.url or options.arcdock != _ARCDOCK + _UP):
        parser.error("--page names this tree's commit, so it goes with neither --url nor --arcdock")
    if not _servers(options):
        parser.error("--only peer needs --peer or --url")
    if _plan(options).seconds < 0.1 or _plan(options).rdi_size < 1000:
        parser.error("--seconds must be at least 0.1, and --rdi-size at least 1000")
    # Many container images set this, and each command would then be timed compiling its source.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    commit = page.current_commit() if options.page else ""
    try:
        results = uvloop.run(_measure(options))
    except (asyncio.CancelledError, KeyboardInterrupt):
        sys.exit("Interrupted.")
    rows = compare(results)
    (options.out / "results.md").write_text(report.as_markdown(results, rows))
    plot(rows, options.out / "results.svg")
    if options.page:
        page.write(page.updated(page.load(), results, commit, _plan(options)))
    if rows:
        print(f"\n{report.side_by_side(rows)}")
    print(f"\nWritten to {options.out}")
    return int(any(result.faults for result in results if result.server != PEER))


if __name__ == "__main__":
    sys.exit(main())
