#!/bin/sh
# Usage: pin.sh COMMIT NAME
# Lists a commit in releases.txt. A release's line never moves.
set -eu
cd "$(dirname "$0")"

fail() { echo "pin: $*" >&2; exit 1; }

commit=$(git rev-parse --verify --quiet "$1^{commit}") || fail "$1 names no commit"
name=$2
case $name in '' | *[!A-Za-z0-9._-]*) fail "give RELEASE a name made of letters, digits and . _ -" ;; esac
[ -n "$(git for-each-ref --count=1 --contains "$commit")" ] || fail "$1 is on no branch or tag, so a clone would lack it"

if awk '!/^#/ { print $1 }' releases.txt | grep -qxF -e "$name"; then
  fail "$name is listed already, and a release's line never moves"
fi

echo "$name $commit $(git rev-parse "$commit^{tree}")" >>releases.txt
echo "Pinned $name at $(git log -1 --format='%h (%s)' "$commit"). Commit releases.txt, and say why."
[ -n "$(git branch --remotes --contains "$commit")" ] || echo "That commit is not pushed. If you rebase it, delete its line and pin it again."
