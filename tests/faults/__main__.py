"""The long run: python -m tests.faults [--seeds 0-19] [--faults NAME...] [--layout LAYOUT]"""

import argparse
import asyncio
import shutil
import sys
import time
import traceback
from pathlib import Path

from tests.faults.injections import FAULTS, GITLAB_FAULTS
from tests.faults.rig import Layout, running_rig
from tests.faults.runs import CONTROLS, plan, run, run_without

_LAYOUTS = {str(layout): layout for layout in (Layout(a, b) for a in (0, 1) for b in (0, 1))}


async def _passes(seed, layout, faults, folder):
    """A run that fails leaves its history, logs and data in its folder."""
    shutil.rmtree(folder, ignore_errors=True)
    print(f"seed {seed} on {layout}: {', '.join(faults)}", flush=True)
    began = time.monotonic()
    try:
        async with running_rig(folder, layout) as rig:
            history = await run(rig, seed, faults)
    except Exception:
        print(f"  FAILED, see {folder}\n{traceback.format_exc()}", flush=True)
        return False
    uploads = [upload for arc in history.arcs.values() for upload in arc.uploads]
    print(
        f"  {sum(upload.outcome is not None for upload in uploads)} uploads acknowledged,"
        f" {len(history.arcs)} ARCs, {sum(map(len, history.harvests.values()))} harvests,"
        f" {history.statuses['503']} replies 503, {history.statuses['lost']} lost,"
        f" {time.monotonic() - began:.0f} s",
        flush=True,
    )
    if not history.violations:
        shutil.rmtree(folder)
        return True
    history.save(folder / "history.json")
    _show(history.violations)
    print(f"  FAILED, see {folder}", flush=True)
    return False


async def _turns_red(folder):
    """Shows that the checker can fail."""
    shutil.rmtree(folder, ignore_errors=True)
    verdicts = []
    async with running_rig(folder, Layout()) as rig:
        for safeguard in CONTROLS:
            violations = await run_without(rig, safeguard)
            print(
                f"without the {safeguard}: {'red, as it must be' if violations else 'STILL GREEN'}"
            )
            _show(violations)
            verdicts.append(bool(violations))
    if all(verdicts):
        shutil.rmtree(folder)
    return all(verdicts)


def _show(violations):
    for violation in violations:
        print(f"  promise {violation.promise}: {violation.text}", flush=True)


def _span(text):
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def main():
    parser = argparse.ArgumentParser(description="Checks arcdock's promises under faults.")
    parser.add_argument("--seeds", type=_span, default="0-19", help="one seed, or FIRST-LAST")
    parser.add_argument("--faults", nargs="+", choices=FAULTS | GITLAB_FAULTS, metavar="FAULT")
    parser.add_argument("--layout", choices=_LAYOUTS)
    parser.add_argument("--folder", type=Path, default=Path("build/faults"))
    parser.add_argument("--no-controls", action="store_true", help="skip the runs that must fail")
    options = parser.parse_args()
    failed = []
    if not (options.no_controls or asyncio.run(_turns_red(options.folder.resolve() / "controls"))):
        failed.append("controls")
    for seed in options.seeds:
        layout, faults = plan(seed)
        layout = _LAYOUTS.get(options.layout, layout)
        faults = [name for name in options.faults or faults if layout.gitlab or name in FAULTS]
        if not asyncio.run(_passes(seed, layout, faults, options.folder.resolve() / str(seed))):
            failed.append(seed)
    print(f"Failed: {failed}" if failed else f"All {len(options.seeds)} seeds passed.")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
