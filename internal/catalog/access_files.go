package catalog

import (
	"context"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
)

// FileAccess is what a caller may do with the files of a table or a fileset.
type FileAccess struct {
	Dirs  []string // each ends in a slash
	Write bool
}

// fileAccess refuses a caller who may not read the files. Rights to them are the entry's, whatever
// the branch; but a tag or a commit is read-only.
func (b *Branch) fileAccess(ctx context.Context, kind Kind, path Path) (FileAccess, error) {
	snapshot, err := b.allowed(ctx, kind, path, auth.Read)
	if err != nil {
		return FileAccess{}, err
	}
	entry, err := find(ctx, snapshot.Get, kind, path)
	if err != nil {
		return FileAccess{}, err
	}
	var files FileAccess
	switch kind {
	case Table:
		body, err := ledger.Decode[pointer](entry)
		if err != nil {
			return FileAccess{}, err
		} else if !body.File.unchecked() {
			files.Dirs = body.Dirs
		}
	case Fileset:
		_, body, err := findAsset(ctx, snapshot.Get, kind, path)
		if err != nil {
			return FileAccess{}, err
		}
		files.Dirs = body.Fileset.Dirs
	}
	if b.pinned == nil {
		files.Write, err = b.judge(snapshot).may(ctx, entry.Row, auth.Write)
	}
	return files, err
}

// stagedAccess is fileAccess for a table that is yet to be created at path, in directories that the client names.
func (b *Branch) stagedAccess(ctx context.Context, path Path, dirs []string) (FileAccess, error) {
	snapshot, err := b.snapshot(ctx)
	if err == nil {
		err = firstError(b.CheckWritable(), b.judge(snapshot).needToCreate(ctx, path))
	}
	if err == nil {
		err = b.needOnRef(ctx, *b.ref, auth.Write)
	}
	if err != nil {
		return FileAccess{}, err
	}
	files := FileAccess{Write: true}
	for _, location := range dirs {
		dir, err := b.area.ResolveDir(location)
		if err == nil {
			err = b.checkPlace(ctx, snapshot, path, dir.AsDir())
		}
		if err != nil {
			return FileAccess{}, classify(err)
		}
		files.Dirs = addDir(files.Dirs, dir.AsDir())
	}
	return files, nil
}
