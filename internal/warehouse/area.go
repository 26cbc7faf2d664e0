package warehouse

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/maypok86/otter/v2"

	"github.com/tarncatalog/tarn/internal/cache"
)

// Area is the set of places in which a catalog may have files.
type Area struct {
	s3       *S3 // may be nil, and then all I/O on S3 fails
	prefixes []prefix
	reserved []string
	durable  cache.Cache[string, struct{}] // directories whose own names are known to be flushed
}

type prefix struct{ bucket, written, real string }

func (p prefix) holds(at place) bool {
	return at.bucket == p.bucket && (within(at.name, p.written) || within(at.name, p.real))
}

// NewArea allows everything under the given prefixes, except what is under a
// reserved directory. None of them has to exist yet.
func NewArea(s3 *S3, prefixes []string, reserved ...string) (*Area, error) {
	a := &Area{s3: s3, durable: otter.Must(&otter.Options[string, struct{}]{MaximumSize: 100_000})}
	for _, location := range prefixes {
		written, err := parse(location)
		if err != nil {
			return nil, err
		}
		p := prefix{written.bucket, written.name, written.name}
		if p.bucket == "" {
			if p.real, err = realPath(p.written); err != nil {
				return nil, explain(location, err)
			}
		}
		if !slices.Contains(a.prefixes, p) {
			a.prefixes = append(a.prefixes, p)
		}
	}
	for _, dir := range reserved {
		resolved, err := realPath(dir)
		if err != nil {
			return nil, err
		}
		a.reserved = append(a.reserved, resolved)
	}
	return a, nil
}

// Path is a checked location.
type Path struct {
	area     *Area
	location string
	bucket   string // empty for a local file
	root     string // the allowed prefix that holds it, which I/O cannot leave
	real     string // absolute, with no symbolic links; on S3, a slash and the key
}

// Location is the path as it was given to Resolve.
func (p Path) Location() string { return p.location }

// String spells the path in the one way that all of its spellings share.
func (p Path) String() string { return place{p.bucket, p.real}.String() }

// AsDir is String with a trailing slash, so that it is a prefix of what it holds.
func (p Path) AsDir() string { return Join(p.String()) }

// Parent returns the directory that holds p, in the form of AsDir.
func (p Path) Parent() string { return Join(place{p.bucket, path.Dir(p.real)}.String()) }

// Resolve checks a location. One that is not spelled under an allowed prefix is
// refused before the file system is touched. No object store is ever asked.
func (a *Area) Resolve(location string) (Path, error) {
	written, err := parse(location)
	if err != nil {
		return Path{}, err
	}
	if !slices.ContainsFunc(a.prefixes, func(p prefix) bool { return p.holds(written) }) {
		return Path{}, &LocationError{location, "it is outside the allowed prefixes (" + a.describe() + "); see --allow-location"}
	}
	if written.bucket != "" {
		return Path{area: a, location: location, bucket: written.bucket, real: written.name}, nil
	}
	resolved, err := realPath(written.name)
	if err != nil {
		return Path{}, explain(location, err)
	}
	if len(resolved) > MaxLocationBytes {
		return Path{}, &LocationError{location, fmt.Sprintf("with its symbolic links followed, it is longer than %d bytes", MaxLocationBytes)}
	}
	if slices.ContainsFunc(a.reserved, func(dir string) bool { return within(resolved, dir) }) {
		return Path{}, &LocationError{location, "Tarn keeps its own database there"}
	}
	for _, p := range a.prefixes {
		if p.bucket == "" && within(resolved, p.real) {
			return Path{area: a, location: location, root: p.real, real: resolved}, nil
		}
	}
	return Path{}, &LocationError{location, "a symbolic link leads outside the allowed prefixes (" + a.describe() + ")"}
}

// ResolveDir is Resolve for a location that must be a directory, or not exist yet.
func (a *Area) ResolveDir(location string) (Path, error) {
	p, err := a.Resolve(location)
	if err != nil || p.onS3() {
		return p, err
	}
	if info, err := os.Lstat(p.real); err == nil && !info.IsDir() {
		return Path{}, &LocationError{location, "it is a file, not a directory"}
	}
	return p, nil
}

func (a *Area) describe() string {
	names := make([]string, len(a.prefixes))
	for i, p := range a.prefixes {
		names[i] = place{p.bucket, p.written}.String()
	}
	return strings.Join(names, ", ")
}

var errBrokenLink = errors.New("it passes through a broken or circular symbolic link")

// realPath follows the symbolic links in the part of name that exists.
func realPath(name string) (string, error) {
	if slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return len(part) > 255 }) {
		return "", syscall.ENAMETOOLONG
	}
	for existing := name; ; existing = path.Dir(existing) {
		info, err := os.Lstat(existing)
		if errors.Is(err, fs.ErrNotExist) && existing != path.Dir(existing) {
			continue
		} else if err != nil {
			return "", err
		}
		switch resolved, err := filepath.EvalSymlinks(existing); {
		case err == nil:
			return path.Join(resolved, name[len(existing):]), nil
		case info.Mode()&fs.ModeSymlink != 0:
			return "", errBrokenLink
		case !errors.Is(err, fs.ErrNotExist) || existing == path.Dir(existing):
			return "", err
		} // Otherwise it was removed just now.
	}
}

// explain turns the failures that the location itself causes into refusals.
// Others, such as a full disk, are the server's.
func explain(location string, err error) error {
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return &LocationError{location, "a part of it is a file, not a directory"}
	case errors.Is(err, syscall.ENAMETOOLONG):
		return &LocationError{location, "it is too long for the file system, or a part of it is"}
	case errors.Is(err, syscall.ELOOP), errors.Is(err, errBrokenLink):
		return &LocationError{location, errBrokenLink.Error()}
	case errors.Is(err, fs.ErrPermission):
		return &LocationError{location, "the file system denies Tarn access to it"}
	}
	return err
}

// Identify returns what Path.String would be for the file that an engine reaches
// by a location, however oddly that is spelled. It serves to protect files, so
// unlike Resolve it refuses nothing, and it gives no access.
func Identify(location string) (string, error) {
	if OnS3(location) {
		return identifyS3(location), nil
	}
	name := location
	if scheme, rest, found := strings.Cut(location, ":"); found && strings.EqualFold(scheme, "file") {
		name = strings.TrimPrefix(rest, "//localhost")
	}
	if !strings.HasPrefix(name, "/") {
		return location, nil
	}
	resolved, err := realPath(path.Clean(name))
	if err != nil && errors.Is(explain(location, err), ErrRefused) {
		return location, nil // It leads to no file that Tarn could delete.
	}
	return "file://" + resolved, err
}
