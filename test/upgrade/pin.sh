#!/bin/sh
# Usage: pin.sh COMMIT NAME
# Lists a commit in releases.txt, in place of the one named "unreleased". A release's line never moves.
set -eu
cd "$(dirname "$0")"

fail() { echo "pin: $*" >&2; exit 1; }

commit=$(git rev-parse --verify --quiet "$1^{commit}") || fail "$1 names no commit"
name=$2
case $name in '' | *[!A-Za-z0-9._-]*) fail "a release's name is made of letters, digits and . _ -" ;; esac
[ -n "$(git for-each-ref --count=1 --contains "$commit")" ] || fail "$1 is on no branch or tag, so a clone would lack it"

releases=$(awk '!/^#/ && NF && $1 != "unreleased" { print $1 }' releases.txt)
if [ -n "$releases" ] && [ "$name" = unreleased ] || echo "$releases" | grep -qxF -e "$name"; then
  fail "a released pin never moves. To add the next release, run: make pin COMMIT=... RELEASE=..."
fi

kept=$(awk '$1 != "unreleased"' releases.txt)
printf '%s\n%s %s %s\n' "$kept" "$name" "$commit" "$(git rev-parse "$commit^{tree}")" >releases.txt
echo "Pinned $name at $(git log -1 --format='%h (%s)' "$commit"). Commit releases.txt, and say why."
[ -n "$(git branch --remotes --contains "$commit")" ] || echo "That commit is not pushed. If you rebase it, pin it again."
