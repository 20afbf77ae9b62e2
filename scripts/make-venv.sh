#!/bin/sh
# Makes .venv, on a suitable Python from PATH or else on one from conda-forge.
set -eu
cd "$(dirname "$0")/.."

# Runs it, since a version manager's shim may exist and still fail.
suitable() {
    "$1" -c 'import sqlite3, ssl, sys
assert (3, 12) <= sys.version_info < (3, 14)
print(sys.executable)' 2>/dev/null
}

if suitable .venv/bin/python >/dev/null; then
    exit 0
fi
python=$(suitable python3.13 || suitable python3.12 || suitable python3) ||
    python=$(.bootstrap/bin/python -P src/arcdock/local/conda.py python 3.13)/bin/python
.bootstrap/bin/uv venv --quiet --clear --python "$python" .venv
