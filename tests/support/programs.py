"""Programs from conda-forge and Debian, installed on first use."""

import shutil
import subprocess
from pathlib import Path

from arcdock.local.programs import from_conda

_APT_INSTALL = Path(__file__).resolve().parents[2] / "scripts/apt-install.sh"


def installed(package, version):
    """The folder with the conda-forge package's programs."""
    return from_conda(package, version) / "bin"


def from_debian(program):
    """The path of a program whose package has the same name."""
    subprocess.run([_APT_INSTALL, program], check=True)
    return shutil.which(program) or f"/usr/sbin/{program}"
