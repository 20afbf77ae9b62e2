"""Programs from conda-forge, Debian and PyPI, installed on first use."""

import fcntl
import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

from platformdirs import user_cache_path

from arcdock.local.programs import from_conda

_APT_INSTALL = Path(__file__).resolve().parents[2] / "scripts/apt-install.sh"


def installed(package, version):
    """The folder with the conda-forge package's programs."""
    return from_conda(package, version) / "bin"


def from_debian(program, package=None):
    """The path of a program. Its package has the same name, unless another is given."""
    if not shutil.which(program):
        subprocess.run([_APT_INSTALL, package or program], check=True)
    return shutil.which(program) or f"/usr/sbin/{program}"


def python_with(requirements):
    """The Python of an environment in the user's cache that has a file's pinned packages."""
    pins = hashlib.sha256(requirements.read_bytes() + sys.base_prefix.encode()).hexdigest()[:12]
    name = requirements.stem.removesuffix("-requirements")
    prefix = user_cache_path("arcdock", ensure_exists=True) / f"{name}-{pins}"
    python = prefix / "bin" / "python"
    with prefix.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "installed").exists():
            subprocess.run([sys.executable, "-m", "venv", "--clear", prefix], check=True)
            subprocess.run([python, "-m", "pip", "install", "-qr", requirements], check=True)
            (prefix / "installed").touch()
    return python
