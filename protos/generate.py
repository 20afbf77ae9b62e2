"""Generates src/arcdock/v1 from the protos; with --check, tells whether it is current."""

import filecmp
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

PROTOS = Path(__file__).resolve().parent
SOURCE = PROTOS.parent / "src"
PACKAGE = Path("arcdock/v1")


def generate(into: Path) -> None:
    subprocess.run(
        [
            *(sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS}"),
            f"-I{sysconfig.get_path('purelib')}",  # google/api, from googleapis-common-protos
            *(f"--{plugin}_out={into}" for plugin in ("python", "grpc_python")),
            *(f"--{plugin}_out=quiet:{into}" for plugin in ("mypy", "mypy_grpc")),
            *map(str, sorted((PROTOS / PACKAGE).glob("*.proto"))),
        ],
        env={**os.environ, "PATH": sysconfig.get_path("scripts")},
        check=True,
    )


def stale_files() -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        generate(Path(folder))
        fresh, kept = Path(folder) / PACKAGE, SOURCE / PACKAGE
        names = {path.name for root in (fresh, kept) for path in root.glob("*_pb2*")}
        _, different, absent = filecmp.cmpfiles(fresh, kept, names, shallow=False)
    return sorted(different + absent)


if __name__ == "__main__":
    if "--check" not in sys.argv:
        generate(SOURCE)
    elif stale := stale_files():
        sys.exit(f"Generated code is out of date ({', '.join(stale)}). Run: make protos")
