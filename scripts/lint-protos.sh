#!/bin/sh
# buf needs every import inside its module, so it lints a copy that has google/api beside ours.
set -eu
cd "$(dirname "$0")/.."

buf=$(.venv/bin/python -m arcdock.local.conda buf 1.66)/bin/buf
packages=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R protos/. "$copy"
mkdir -p "$copy/google/api" "$copy/google/rpc"
cp "$packages"/google/api/*.proto "$copy/google/api"
cp "$packages"/google/rpc/*.proto "$copy/google/rpc"
cd "$copy"
"$buf" lint --path arcdock
