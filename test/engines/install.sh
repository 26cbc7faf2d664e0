#!/bin/sh
# Installs Trino, with the Java that it needs, from conda-forge into DIR/trino. The download is about 1 GB.
#
# Usage: install.sh DIR
set -eu

version=434

if [ $# -ne 1 ]; then
	echo "Usage: $0 DIR" >&2
	exit 2
fi
mkdir -p -- "$1"
dir=$(CDPATH='' cd -- "$1" && pwd)/trino

# Only a finished install has the .done file, which holds its version.
if [ "$(cat "$dir/.done" 2>/dev/null)" = "$version" ]; then exit 0; fi

if ! command -v micromamba >/dev/null 2>&1; then
	echo "Missing: Trino. Put micromamba on PATH and run make again." >&2
	exit 1
fi
echo "Installing Trino $version from conda-forge."
rm -rf "$dir"
micromamba create --quiet -y -p "$dir" --override-channels -c conda-forge "trino-server=$version"
echo "$version" >"$dir/.done"
