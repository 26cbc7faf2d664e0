package warehouse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
)

// HoldsPrefix reports that p is one of its area's allowed prefixes, or lies above one.
func (p Path) HoldsPrefix() bool {
	return slices.ContainsFunc(p.area.prefixes, func(allowed prefix) bool { return allowed.bucket == p.bucket && within(allowed.real, p.real) })
}

// Within resolves a name relative to p, which it may not leave.
func (p Path) Within(name string) (Path, error) {
	if name = strings.TrimLeft(name, "/"); name == "" {
		return p, nil
	}
	inner, err := p.area.Resolve(Join(p.location, name))
	if err == nil && !within(inner.real, p.real) {
		return Path{}, &LocationError{inner.location, "a symbolic link leads outside " + p.location}
	}
	return inner, err
}

// MakeDir makes a directory, and puts its name and each above it on disk. S3 has none to make.
func (p Path) MakeDir() error {
	if p.onS3() {
		return nil
	}
	if err := MakeDir(p.root); err != nil {
		return explain(p.location, err)
	}
	return p.inRoot(func(root *os.Root, name string) error {
		if err := root.MkdirAll(name, 0o777); err != nil {
			return err
		}
		return syncAbove(root, name)
	})
}

// File is an item of a directory.
type File struct {
	Name     string
	IsDir    bool
	Size     int64
	Modified time.Time // the start of 1970 for a directory on S3
}

func describeFile(info fs.FileInfo) File {
	if info.IsDir() {
		return File{Name: info.Name(), IsDir: true, Modified: info.ModTime()}
	}
	return File{Name: info.Name(), Size: info.Size(), Modified: info.ModTime()}
}

// List returns what a directory holds, in order of name, or a file itself. It refuses more than limit items.
func (p Path) List(ctx context.Context, limit int) (files []File, err error) {
	if p.onS3() {
		files, err = p.area.s3.list(ctx, p, limit)
	} else {
		files, err = p.list(limit)
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return files, err
}

func (p Path) tooMany(limit int) error {
	return &LocationError{p.location, fmt.Sprintf("it holds more than %d files, which is the most that Tarn lists", limit)}
}

func (p Path) list(limit int) (files []File, err error) {
	err = p.inRoot(func(root *os.Root, name string) error {
		if info, err := root.Lstat(name); err != nil {
			return err
		} else if !info.IsDir() {
			files = []File{describeFile(info)}
			return nil
		}
		infos, err := readDir(root, name, limit+1)
		if len(infos) > limit {
			return p.tooMany(limit)
		}
		for _, info := range infos {
			files = append(files, describeFile(info))
		}
		return err
	})
	return files, err
}

func readDir(root *os.Root, name string, limit int) ([]fs.FileInfo, error) {
	dir, err := root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	infos, err := dir.Readdir(limit)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return infos, err
}

// MarkerPrefix starts the name of a file by which nodes check that they share a warehouse.
const MarkerPrefix = ".tarn-"

// RemovalBatch is how many files are deleted on one approval, and the most that S3 deletes in one request.
const RemovalBatch = 1000

// RemoveTree deletes a directory and all that is in it. It follows no symbolic link, and stops at a
// warehouse or a reserved directory. It calls approve after listing some files and before it deletes them,
// and stops if that fails. A local file that has changed since it was listed waits for the next approval.
func (p Path) RemoveTree(ctx context.Context, approve func() error) error {
	if err := p.checkOwnable(); err != nil {
		return err
	}
	if p.onS3() {
		return p.area.s3.removeTree(ctx, p, approve)
	}
	err := p.inRoot(func(root *os.Root, name string) error {
		parent, err := root.OpenRoot(path.Dir(name))
		if err != nil {
			return err
		}
		defer func() { _ = parent.Close() }()
		return p.removeTree(parent, path.Base(name), approve)
	})
	p.area.durable.InvalidateAll()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (p Path) holdsWarehouse() error {
	return &LocationError{p.location, "it holds another catalog's warehouse"}
}

func (p Path) removeTree(parent *os.Root, name string, approve func() error) error {
	listed, err := parent.Lstat(name)
	if err != nil {
		return err
	}
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(listed, opened) {
		return errors.Join(err, &LocationError{p.location, "a directory in it has become a symbolic link"})
	}
	for {
		infos, err := readDir(dir, ".", RemovalBatch)
		if err == nil {
			err = approve()
		}
		if err != nil {
			return err
		}
		if len(infos) == 0 {
			return parent.Remove(name)
		}
		if slices.ContainsFunc(infos, func(info fs.FileInfo) bool { return strings.HasPrefix(info.Name(), MarkerPrefix) }) {
			return p.holdsWarehouse()
		}
		for _, info := range infos {
			if info.IsDir() {
				err = p.removeTree(dir, info.Name(), approve)
			} else {
				err = removeUnchanged(dir, info)
			}
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
}

func removeUnchanged(dir *os.Root, listed fs.FileInfo) error {
	now, err := dir.Lstat(listed.Name())
	if err != nil || !os.SameFile(listed, now) || !now.ModTime().Equal(listed.ModTime()) {
		return err
	}
	return dir.Remove(listed.Name())
}
