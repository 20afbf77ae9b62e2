"""Programs from conda-forge, installed on first use."""

import subprocess
import sys

from arcdock.local import conda


def installed(package, version):
    """The folder with the package's programs."""
    prefix = conda.prefix_of(package, version)
    if not conda.is_installed(prefix):
        subprocess.run([sys.executable, "-m", conda.__name__, package, version], check=True)
    return prefix / "bin"
