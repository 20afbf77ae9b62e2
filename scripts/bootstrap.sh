#!/bin/sh
# Makes .bootstrap: uv and py-rattler, on the machine's own Python.
set -eu
cd "$(dirname "$0")/.."

if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "Installing arcdock needs Python 3.11 or newer as python3." >&2
    exit 1
fi
# Debian splits this off from its Python.
python3 -c 'import ensurepip' 2>/dev/null || scripts/apt-install.sh python3-venv
python3 -m venv --clear .bootstrap
.bootstrap/bin/python -m pip install --quiet --disable-pip-version-check \
    uv==0.14.0 py-rattler==0.30.0 platformdirs==4.16.0
