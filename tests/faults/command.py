"""The long run: python -m tests.faults [--seeds 0-19] [--faults STEP...] [--layout LAYOUT]"""

import argparse
import asyncio
import os
import shutil
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import get_context
from pathlib import Path

from tests.faults.controls import CONTROLS, command_without
from tests.faults.history import History
from tests.faults.plans import FAULTS, LAYOUTS, ROUND, plan
from tests.faults.rig import Layout, running_rig
from tests.faults.runs import run

_LAYOUTS = {str(layout): layout for layout in LAYOUTS}
# A control waits for what will never happen.
_CONTROLS_PATIENCE = 12
# Many safeguards matter only in a race, which a run may happen to miss.
_CONTROLS_TRIES = 3


async def run_seed(folder, seed, layout, steps):
    """Whether it passed, and what to print."""
    history = History()
    async with running_rig(folder, layout) as rig:
        await run(rig, history, seed, steps)
    uploads = [upload for arc in history.arcs.values() for upload in arc.uploads]
    summary = (
        f"{sum(upload.outcome is not None for upload in uploads)} uploads acknowledged,"
        f" {len(history.arcs)} ARCs, {sum(map(len, history.harvests.values()))} harvests,"
        f" {history.statuses['503']} replies 503, {history.statuses['lost']} lost"
    )
    return not history.violations, [summary, *_shown(history.violations)]


async def run_control(folder, name):
    """Passes if the checker fails, and for the right reason."""
    for number in range(1, _CONTROLS_TRIES + 1):
        if found := await _broken_promises(folder / str(number), name):
            return True, [f"red at try {number}, as it must be", *_shown(found)]
    return False, [f"STILL GREEN after {_CONTROLS_TRIES} tries"]


async def _broken_promises(folder, name):
    """One run without the safeguard. It ends as soon as it has the evidence."""
    control, history = CONTROLS[name], History()
    layout = Layout(control.clustered, tls=control.tls)
    async with running_rig(folder, layout, {control.service: command_without(name)}) as rig:
        running = asyncio.create_task(run(rig, history, 0, control.steps, _CONTROLS_PATIENCE))
        while not running.done() and not _evidence(control, history):
            await asyncio.wait([running], timeout=0.2)
        running.cancel()
        # Without its safeguard a run may break off. Only the evidence decides.
        [ending] = await asyncio.gather(running, return_exceptions=True)
        if isinstance(ending, Exception):
            traceback.print_exception(ending)
    return _evidence(control, history)


def _evidence(control, history):
    """A violation for each of the control's witnesses, or none while one is lacking."""
    broken = [one for one in history.violations if one.promise == control.promise]
    found = [next((one for one in broken if word in one.text), None) for word in control.witnesses]
    return found if all(found) else []


def _shown(violations):
    return [f"promise {violation.promise}: {violation.text}" for violation in violations]


def _attempt(work, folder, *arguments):
    """A run that fails leaves its history, logs and data in its folder."""
    shutil.rmtree(folder, ignore_errors=True)
    began = time.monotonic()
    try:
        passed, lines = asyncio.run(work(folder, *arguments))
    except Exception:
        passed, lines = False, traceback.format_exc().splitlines()
    if passed:
        shutil.rmtree(folder)
    verdict = "passed" if passed else f"FAILED, see {folder},"
    return passed, [*lines, f"{verdict} in {time.monotonic() - began:.0f} s"]


def _span(text):
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1) if text != "none" else ()


def _step(text):
    if unknown := set(text.split("+")) - FAULTS.keys():
        raise argparse.ArgumentTypeError(f"no {unknown.pop()} among: {', '.join(FAULTS)}")
    return text


def _options():
    parser = argparse.ArgumentParser(description="Checks arcdock's promises under faults.")
    add = parser.add_argument
    add("--seeds", type=_span, default=range(ROUND), help="one seed, FIRST-LAST or none")
    add("--faults", nargs="+", type=_step, metavar="STEP", help="a fault, or two joined by +")
    add("--layout", choices=_LAYOUTS)
    add("--controls", nargs="+", choices=CONTROLS, default=CONTROLS, help="only these")
    add("--no-controls", dest="controls", action="store_const", const=())
    add("--jobs", type=int, default=os.cpu_count(), help="runs at once; by default, one a core")
    add("--folder", type=Path, default=Path("build/faults"))
    return parser.parse_args()


def _runs(options):
    """The title of each, with the arguments of `_attempt`."""
    folder = options.folder.resolve()
    for name in options.controls:
        yield f"without the {name}", (run_control, folder / name, name)
    for seed in options.seeds:
        layout, steps = plan(seed)
        layout = _LAYOUTS.get(options.layout, layout)
        steps = [
            step
            for step in options.faults or steps
            if all(FAULTS[name].fits(layout) for name in step.split("+"))
        ]
        title = f"seed {seed} on {layout} ({', '.join(steps)})"
        yield title, (run_seed, folder / str(seed), seed, layout, steps)


def main():
    options, failed = _options(), []
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        titles = {pool.submit(_attempt, *arguments): title for title, arguments in _runs(options)}
        for done in as_completed(titles):
            passed, lines = done.result()
            print(titles[done], *lines, sep="\n  ", flush=True)
            if not passed:
                failed.append(titles[done])
    print(*["Failed:", *failed] if failed else [f"All {len(titles)} runs passed."], sep="\n  ")
    sys.exit(bool(failed))
