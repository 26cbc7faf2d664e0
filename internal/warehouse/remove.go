package warehouse

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
)

// Remove deletes a regular file, along with the checksum file that Hadoop keeps
// beside a local one. Where there is no such file it does nothing.
func (p Path) Remove(ctx context.Context) error { return RemoveAll(ctx, []Path{p}) }

// RemoveAll is Remove for files of one area, in few requests. After an error, any of them may be left.
func RemoveAll(ctx context.Context, files []Path) error {
	for len(files) > 0 {
		first, n := files[0], 1
		err := context.Cause(ctx)
		if err == nil && first.onS3() {
			var keys []string
			for n = 0; n < len(files) && files[n].bucket == first.bucket; n++ {
				if key := files[n].objectKey(); key != "" {
					keys = append(keys, key)
				}
			}
			err = first.area.s3.remove(ctx, first, keys)
		} else if err == nil {
			err = first.remove()
		}
		if err != nil {
			return err
		}
		files = files[n:]
	}
	return nil
}

func (p Path) remove() error {
	err := p.inRoot(func(root *os.Root, name string) error {
		if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
			return err
		}
		_ = root.Remove(path.Join(path.Dir(name), "."+path.Base(name)+".crc"))
		return root.Remove(name)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// RemoveIfEmpty deletes an empty directory, unless it is an allowed prefix.
func (p Path) RemoveIfEmpty() {
	if p.onS3() {
		return
	}
	_ = p.inRoot(func(root *os.Root, name string) error {
		if info, err := root.Lstat(name); err != nil || !info.IsDir() || name == "." {
			return err
		}
		p.area.durable.Invalidate(p.real)
		return root.Remove(name)
	})
}
