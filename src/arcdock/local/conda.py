"""Installs a conda-forge package into the user's cache, once, and prints the folder.

    python conda.py NAME VERSION

`make install` runs this file on Python 3.11 before arcdock is there, so it imports none of it.
"""

import asyncio
import fcntl
import os
import shutil
import sys
from pathlib import Path

from platformdirs import user_cache_path


def prefix_of(name: str, version: str) -> Path:
    return user_cache_path("arcdock") / f"{name}-{version}"


def is_installed(prefix: Path) -> bool:
    return (prefix / "installed").exists()


async def install(name: str, version: str) -> Path:
    prefix = prefix_of(name, version)
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with (prefix.parent / "install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if is_installed(prefix):
            return prefix
        import rattler

        print(f"Installing {name} {version} from conda-forge into {prefix}", file=sys.stderr)
        # A conda environment cannot be built elsewhere and moved, so a marker file shows that its
        # installation was finished. Without the marker, start again.
        shutil.rmtree(prefix, ignore_errors=True)
        downloads = prefix.parent / "downloads"
        records = await rattler.solve(
            ["conda-forge"],
            [f"{name}={version}"],
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, prefix, cache_dir=downloads / "packages", show_progress=False
        )
        (prefix / "installed").touch()
    return prefix


if __name__ == "__main__":
    try:
        print(asyncio.run(install(*sys.argv[1:])), flush=True)
    except Exception as error:  # rattler's errors share no base class.
        print(f"{sys.argv[1]} could not be installed: {error}", file=sys.stderr, flush=True)
        os._exit(1)
    # rattler's threads may still be running, and can crash an interpreter that is shutting down.
    os._exit(0)
