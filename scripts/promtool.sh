#!/bin/sh
# Runs promtool: the one on PATH, or else Debian's. Its package is only unpacked, since installing
# it would start a Prometheus server.
set -eu

if command -v promtool >/dev/null; then
    exec promtool "$@"
fi
cache=${XDG_CACHE_HOME:-$HOME/.cache}/arcdock
if [ ! -x "$cache/promtool" ]; then
    unpacked=$(mktemp -d)
    (cd "$unpacked" && apt-get download -qq prometheus && dpkg-deb --extract ./*.deb .)
    mkdir -p "$cache"
    mv "$unpacked/usr/bin/promtool" "$cache/promtool"
    rm -rf "$unpacked"
fi
exec "$cache/promtool" "$@"
