package warehouse

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
)

// inRoot runs f on p's name within its prefix. The root keeps a symbolic link
// that appears after Resolve from leading anywhere else.
func (p Path) inRoot(f func(root *os.Root, name string) error) error {
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return explain(p.location, err)
	}
	defer func() { _ = root.Close() }()
	return explain(p.location, f(root, path.Clean("./"+strings.TrimPrefix(p.real, p.root))))
}

// Exists returns an error of kind fs.ErrNotExist if the file has gone. On S3, a
// directory must be spelled with its slash, and exists while it holds something.
func (p Path) Exists(ctx context.Context) error {
	if p.onS3() {
		return p.area.s3.exists(ctx, p)
	}
	return p.Glance()
}

// Glance is Exists where that is nearly free, and otherwise assumes that the file is there.
func (p Path) Glance() error {
	if p.onS3() {
		return nil
	}
	_, err := os.Lstat(p.real)
	if errors.Is(err, syscall.ENOTDIR) {
		return fs.ErrNotExist
	}
	return err
}

// Open opens a regular file. A missing one gives an error of kind fs.ErrNotExist.
func (p Path) Open(ctx context.Context) (_ *Reader, err error) {
	r := &Reader{}
	if p.onS3() {
		r.source, err = p.area.s3.open(ctx, p)
	} else {
		r.source, err = p.open()
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (p Path) open() (*os.File, error) {
	var file *os.File
	err := p.inRoot(func(root *os.Root, name string) (err error) {
		// Without O_NONBLOCK, opening a named pipe would wait for a writer.
		if file, err = root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0); err != nil {
			return err
		}
		info, err := file.Stat()
		if err == nil && !info.Mode().IsRegular() {
			err = &LocationError{p.location, "it is not a regular file"}
		}
		if err != nil {
			_ = file.Close()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Create writes a new file. When it returns nil, the file and every directory
// that leads to it are on disk; otherwise a local file is not left behind.
func (p Path) Create(ctx context.Context, data []byte) error {
	if p.onS3() {
		return p.area.s3.create(ctx, p, data)
	}
	err := p.create(data)
	// A purge removes empty directories, so one can vanish between the two steps.
	for tries := 0; errors.Is(err, fs.ErrNotExist) && tries < 5; tries++ {
		if err = p.MakeParent(); err == nil {
			err = p.create(data)
		}
	}
	if err != nil && !errors.Is(err, ErrRefused) {
		return fmt.Errorf("write %s: %w", p.location, err)
	}
	return err
}

// MakeParent makes the directory that is to hold p. Create flushes it later.
func (p Path) MakeParent() error {
	if p.onS3() {
		return nil
	}
	p.area.durable.Invalidate(path.Dir(p.real))
	if err := MakeDir(p.root); err != nil {
		return explain(p.location, err)
	}
	return p.inRoot(func(root *os.Root, name string) error { return root.MkdirAll(path.Dir(name), 0o777) })
}

func (p Path) create(data []byte) error {
	return p.inRoot(func(root *os.Root, name string) error {
		// A root opens a name one segment at a time, so the directory is looked up only once.
		dir, err := root.OpenRoot(path.Dir(name))
		if err != nil {
			return err
		}
		defer func() { _ = dir.Close() }()
		file, err := dir.OpenFile(path.Base(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		if _, err = file.Write(data); err == nil {
			err = file.Sync()
		}
		if err = errors.Join(err, file.Close()); err == nil {
			err = syncDir(dir.Open("."))
		}
		if _, known := p.area.durable.GetIfPresent(path.Dir(p.real)); err == nil && !known {
			// An engine may have made the directory without flushing its name.
			if err = syncAbove(root, path.Dir(name)); err == nil {
				p.area.durable.Set(path.Dir(p.real), struct{}{})
			}
		}
		if err != nil {
			_ = dir.Remove(path.Base(name))
		}
		return err
	})
}

// Sync puts a file that someone else wrote on disk, with every directory that leads to it.
func (p Path) Sync() error {
	if p.onS3() {
		return nil
	}
	file, err := p.open()
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return p.inRoot(syncAbove)
}

// syncAbove flushes each directory from the one that holds name up to the root.
func syncAbove(root *os.Root, name string) error {
	for name != "." {
		name = path.Dir(name)
		if err := syncDir(root.Open(name)); err != nil {
			return err
		}
	}
	return nil
}

func syncDir(dir *os.File, err error) error {
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// MakeDir makes a directory of the operator's, and flushes each name that it adds.
func MakeDir(dir string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return &fs.PathError{Op: "mkdir", Path: dir, Err: syscall.ENOTDIR}
	} else if !errors.Is(err, fs.ErrNotExist) || dir == path.Dir(dir) {
		return err
	}
	if err := MakeDir(path.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDir(os.Open(path.Dir(dir)))
}
