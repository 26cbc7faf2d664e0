#!/bin/sh
# Installs what package pgtest runs: PostgreSQL and PgBouncer. What is there already is kept.
#
# Usage: install.sh DIR [VERSION...]
#
# The versions default to 15 and 18, or to 15 through 18 when TARN_TEST_POSTGRES=all. Each comes
# from conda-forge into DIR if micromamba is on PATH, and otherwise from Debian, which needs root.
# Debian carries one version per release, so a missing version is only a warning, unless no
# version is left or CI is set.
set -eu

if [ $# -eq 0 ]; then
	echo "Usage: $0 DIR [VERSION...]" >&2
	exit 2
fi
mkdir -p -- "$1"
dir=$(CDPATH='' cd -- "$1" && pwd)
shift
if [ $# -eq 0 ]; then
	if [ "${TARN_TEST_POSTGRES:-}" = all ]; then set -- 15 16 17 18; else set -- 15 18; fi
fi
for version; do
	case $version in
	1[5-9] | [2-9][0-9]) ;;
	*)
		echo "'$version' is not a major version of PostgreSQL from 15 on." >&2
		exit 2
		;;
	esac
done

have() { command -v "$1" >/dev/null 2>&1; }

# from_conda NAME SPEC installs SPEC in DIR/NAME. Only a finished install has the .done file.
from_conda() {
	have micromamba || return 1
	echo "Installing $2 from conda-forge."
	rm -rf "${dir:?}/$1"
	if micromamba create --quiet -y -p "$dir/$1" --override-channels -c conda-forge "$2"; then
		touch "$dir/$1/.done"
	else
		rm -rf "${dir:?}/$1"
		return 1
	fi
}

updated=
from_debian() {
	have apt-get && [ "$(id -u)" -eq 0 ] || return 1
	[ -n "$updated" ] || apt-get -qq update || return 1
	updated=yes
	echo "Installing $1 from Debian."
	DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$1"
}

have_postgres() { [ -f "$dir/postgres-$1/.done" ] || [ -x "/usr/lib/postgresql/$1/bin/postgres" ]; }

have_any_postgres() {
	for candidate in $(seq 15 99); do
		if have_postgres "$candidate"; then return 0; fi
	done
	return 1
}

status=0
for version; do
	if have_postgres "$version" || from_conda "postgres-$version" "postgresql=$version" ||
		from_debian "postgresql-$version"; then
		continue
	fi
	echo "Missing: PostgreSQL $version, so it is not tested. Put micromamba on PATH, or install the package postgresql-$version." >&2
	if [ -n "${CI:-}" ]; then status=1; fi
done
if ! have_any_postgres && ! { from_debian postgresql && have_any_postgres; }; then
	echo "Missing: any PostgreSQL from 15 on. The tests cannot run without one." >&2
	status=1
fi

# Debian comes first here, because conda-forge may not offer PgBouncer.
if ! { [ -f "$dir/pgbouncer/.done" ] || [ -x /usr/sbin/pgbouncer ] || have pgbouncer ||
	from_debian pgbouncer || from_conda pgbouncer pgbouncer; }; then
	echo "Missing: PgBouncer. Install the package pgbouncer and run make again." >&2
	status=1
fi
exit $status
