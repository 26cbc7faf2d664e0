#!/bin/sh
# Installs the MinIO server that package s3test and the client tests run, as DIR/minio/bin/minio.
#
# Usage: install.sh DIR
#
# It comes from conda-forge if micromamba is on PATH, and is otherwise built from its Go module,
# which takes some minutes. Without it the S3 tests are skipped, unless CI is set.
set -eu

conda_version=2025.01.20.14.49.07
go_version=v0.0.0-20260212201848-7aac2a2c5b7c

if [ $# -ne 1 ]; then
	echo "Usage: $0 DIR" >&2
	exit 2
fi
mkdir -p -- "$1"
dir=$(CDPATH='' cd -- "$1" && pwd)/minio

# Only a finished install has the .done file, which holds its version.
if [ "$(cat "$dir/.done" 2>/dev/null)" = "$conda_version" ]; then exit 0; fi

have() { command -v "$1" >/dev/null 2>&1; }

from_conda() {
	have micromamba || return 1
	echo "Installing MinIO from conda-forge."
	rm -rf "$dir"
	micromamba create --quiet -y -p "$dir" --override-channels -c conda-forge "minio-server=$conda_version"
}

from_source() {
	have go || return 1
	echo "Building MinIO from source."
	rm -rf "$dir"
	CGO_ENABLED=0 GOBIN="$dir/bin" go install "github.com/minio/minio@$go_version"
}

if from_conda || from_source; then
	echo "$conda_version" >"$dir/.done"
	exit 0
fi
rm -rf "$dir"
echo "Missing: MinIO, so S3 is not tested. Put micromamba on PATH and run make again." >&2
[ -z "${CI:-}" ]
