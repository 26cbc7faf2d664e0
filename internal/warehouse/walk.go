package warehouse

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// Walk visits every file below a directory, in any order and in bounded memory, each named by its
// path from there. It is for a caller that deletes what it does not know, so it refuses a directory
// that holds a warehouse, Tarn's own database, or a symbolic link, which would give a file a second name.
func (p Path) Walk(ctx context.Context, visit func(File) error) error {
	if err := p.checkOwnable(); err != nil {
		return err
	}
	checked := func(file File) error {
		if strings.HasPrefix(path.Base(file.Name), MarkerPrefix) {
			return p.holdsWarehouse()
		}
		return visit(file)
	}
	if p.onS3() {
		return p.area.s3.walk(ctx, p, checked)
	}
	if _, err := os.Lstat(p.root); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return p.inRoot(func(root *os.Root, name string) error { return p.walk(ctx, root, name, "", checked) })
}

func (p Path) checkOwnable() error {
	if p.HoldsPrefix() || !p.onS3() && slices.ContainsFunc(p.area.reserved, func(dir string) bool { return within(dir, p.real) }) {
		return &LocationError{p.location, "it holds a warehouse, or Tarn's own database"}
	}
	return nil
}

func (p Path) walk(ctx context.Context, root *os.Root, top, below string, visit func(File) error) error {
	dir, err := root.OpenFile(path.Join(top, below), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	for ctx.Err() == nil {
		infos, err := dir.Readdir(RemovalBatch)
		if errors.Is(err, io.EOF) {
			return nil
		}
		for i := 0; i < len(infos) && err == nil; i++ {
			file := describeFile(infos[i])
			switch file.Name = path.Join(below, file.Name); {
			case file.IsDir:
				err = p.walk(ctx, root, top, file.Name, visit)
			case infos[i].Mode()&fs.ModeSymlink != 0:
				err = &LocationError{p.location, "it holds a symbolic link, " + file.Name}
			case infos[i].Mode().IsRegular():
				err = visit(file)
			}
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (s *S3) walk(ctx context.Context, p Path, visit func(File) error) error {
	prefix := p.keyPrefix()
	for page, err := range s.pages(ctx, p, prefix, "", RemovalBatch) {
		for i := 0; i < len(page) && err == nil; i++ {
			if file := page[i]; !strings.HasSuffix(file.Name, "/") { // That only marks a directory.
				file.Name = file.Name[len(prefix):]
				err = visit(file)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Listed returns a file by the name that Walk gave it. That name is exact, so nothing in it is decoded or cleaned.
func (p Path) Listed(name string) Path {
	p.location = strings.TrimSuffix(p.location, "/") + "/" + name
	p.real = strings.TrimSuffix(p.real, "/") + "/" + name
	return p
}

// RemoveEmptyTree does its best to delete each directory in p that holds no file, and then p.
func (p Path) RemoveEmptyTree() {
	if p.onS3() {
		return
	}
	entries, _ := os.ReadDir(p.real)
	for _, entry := range entries {
		if entry.IsDir() {
			p.Listed(entry.Name()).RemoveEmptyTree()
		}
	}
	p.RemoveIfEmpty()
}
