#!/bin/sh
# Builds a release into DIR: an archive for each platform, a Debian package for each Linux one, and SHA256SUMS.
#
# Usage: [VERSION=v1.2.3] dist.sh DIR [OS/ARCH...]
#
# The version defaults to HEAD's tag, or else to one made from its time and id. The files of an earlier
# release in DIR are replaced once every build has succeeded.
set -eu
umask 022

fail() {
	echo "$1" >&2
	exit 2
}
have() { command -v "$1" >/dev/null 2>&1; }

[ $# -gt 0 ] || fail "Usage: [VERSION=v1.2.3] $0 DIR [OS/ARCH...]"
out=$1
shift
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
for platform; do
	case $platform in
	linux/amd64 | linux/arm64) have dpkg-deb || fail "Missing: dpkg-deb, for the Debian packages. Install dpkg." ;;
	darwin/amd64 | darwin/arm64) ;;
	*) fail "'$platform' is not a platform: give linux or darwin, a slash, and amd64 or arm64." ;;
	esac
done
root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)

version=${VERSION:-}
if [ -z "$version" ]; then
	commit=$(TZ=UTC git -C "$root" log -1 --abbrev=12 --date=format-local:%Y%m%d%H%M%S --format=%cd-%h) ||
		fail "There is no commit to name the release after. Set VERSION, as in VERSION=v1.2.3."
	version=$(git -C "$root" describe --tags --exact-match --match 'v[0-9]*' 2>/dev/null) || version=v0.0.0-$commit
	[ -z "$(git -C "$root" status --porcelain --untracked-files=no)" ] || version=$version+dirty
fi
case $version in
*[!0-9A-Za-z.+-]*) false ;;
*) echo "$version" | grep -Eq '^v[0-9]+\.[0-9]+\.[0-9]+([-+].+)?$' ;;
esac || fail "'$version' is not a version such as v1.2.3 or v1.2.3-rc.1."
# Debian sorts 1.2.3~rc.1 before 1.2.3, and would take a hyphen for the start of its own revision.
debian_version=$(echo "${version#v}" | sed -e 's/^\([0-9.]*\)-/\1~/' -e 's/-/./g')

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
mkdir "$work/release"

# archive NAME packs the directory NAME, with root as the owner of its files.
archive() {
	case $(tar --version) in
	*GNU*) tar -C "$work" --owner=0 --group=0 -czf "$work/release/$1.tar.gz" "$1" ;;
	*) COPYFILE_DISABLE=1 tar -C "$work" --uid 0 --gid 0 -czf "$work/release/$1.tar.gz" "$1" ;;
	esac
}

# debian BINARY ARCH makes a package. Go and Debian have the same names for both architectures.
debian() (
	tree=$work/debian-$2
	cd "$root/packaging/debian"
	mkdir -p "$tree/DEBIAN" "$tree/etc/tarn" "$tree/usr/bin" "$tree/usr/lib/systemd/system" "$tree/usr/share/doc/tarn"
	install -m 755 "$1" "$tree/usr/bin/tarn"
	install -m 640 tarn.yaml "$tree/etc/tarn"
	install -m 644 tarn.service "$tree/usr/lib/systemd/system"
	install -m 644 "$root/LICENSE" "$tree/usr/share/doc/tarn/copyright"
	install -m 755 postinst prerm postrm "$tree/DEBIAN"
	echo /etc/tarn/tarn.yaml >"$tree/DEBIAN/conffiles"
	size=$(du -sk "$tree" | cut -f 1)
	sed -e "s/@VERSION@/$debian_version/" -e "s/@ARCH@/$2/" -e "s/@SIZE@/$size/" control >"$tree/DEBIAN/control"
	dpkg-deb --root-owner-group -Zgzip --build "$tree" "$work/release/tarn_${version#v}_$2.deb" >/dev/null
)

for platform; do
	os=${platform%/*} arch=${platform#*/}
	name=tarn_${version#v}_${os}_$arch
	echo "Building $version for $platform."
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go -C "$root" build -trimpath -o "$work/$name/tarn" \
		-ldflags "-s -w -X github.com/tarncatalog/tarn/internal/version.release=$version" ./cmd/tarn
	install -m 644 "$root/LICENSE" "$root/README.md" "$work/$name"
	archive "$name"
	if [ "$os" = linux ]; then debian "$work/$name/tarn" "$arch"; fi
done
(
	cd "$work/release"
	if have sha256sum; then sha256sum tarn_*; else shasum -a 256 tarn_*; fi >SHA256SUMS
)

mkdir -p -- "$out"
rm -f -- "$out"/tarn_*.tar.gz "$out"/tarn_*.deb
mv -- "$work"/release/* "$out"
echo "The release is in $out."
