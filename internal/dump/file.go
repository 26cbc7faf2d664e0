package dump

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteFile gives name what fill writes, once that is whole and on disk. It replaces nothing
// but an earlier dump, and that only then. A pipe or a device is written as it is.
func WriteFile(name string, fill func(io.Writer) error) error {
	switch info, err := os.Stat(name); {
	case errors.Is(err, fs.ErrNotExist):
		if os.IsPathSeparator(name[len(name)-1]) {
			return fmt.Errorf("%s names a directory; give a file's name", name)
		}
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a directory; give a file's name", name)
	case !info.Mode().IsRegular():
		pipe, err := os.OpenFile(name, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(fill(pipe), pipe.Close())
	default:
		if err := replaceable(name); err != nil {
			return err
		}
		if name, err = filepath.EvalSymlinks(name); err != nil {
			return err
		}
	}

	dir, err := os.Open(filepath.Dir(name))
	if err != nil {
		return err
	}
	defer dir.Close()
	draft, err := os.CreateTemp(dir.Name(), ".tarn-export-*.partial")
	if err != nil {
		return fmt.Errorf("write in %s: %w", dir.Name(), errors.Unwrap(err))
	}
	if err = fill(draft); err == nil {
		err = draft.Sync()
	}
	if err = errors.Join(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), name)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
		return err
	}
	return dir.Sync()
}

func replaceable(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.Size() == 0 { // As mktemp leaves one.
		return err
	}
	if _, err := unpack(file); err != nil {
		return fmt.Errorf("%s exists, and only an earlier dump is replaced: %w", name, err)
	}
	return nil
}

// Rereadable returns a file that can be read twice: in itself, or else a temporary copy, which has no name.
func Rereadable(in *os.File) (*os.File, error) {
	if info, err := in.Stat(); err != nil || info.Mode().IsRegular() || info.IsDir() {
		return in, err
	}
	spool, err := os.CreateTemp("", "tarn-import-*")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(spool.Name()); err == nil {
		_, err = io.Copy(spool, in)
	}
	if err == nil {
		_, err = spool.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	return spool, nil
}
