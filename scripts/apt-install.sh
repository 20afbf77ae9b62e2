#!/bin/sh
# Installs a Debian package, unless the program of that name is there already.
set -eu
package=$1

# Debian puts servers in a folder that is on root's PATH only.
if (PATH=$PATH:/usr/sbin && command -v "$package") >/dev/null; then
    exit 0
fi
sudo=
[ "$(id -u)" -eq 0 ] || sudo=sudo
if ! command -v apt-get >/dev/null || ! command -v "${sudo:-apt-get}" >/dev/null; then
    echo "$package is missing. Install it as root (on Debian: apt-get install $package)." >&2
    exit 1
fi
echo "Installing $package with ${sudo:+sudo }apt-get" >&2
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "$package" >/dev/null
