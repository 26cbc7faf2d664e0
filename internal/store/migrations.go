package store

import (
	"fmt"
	"io/fs"
)

// PendingMigrations returns the text of the scripts in files' "migrations" directory
// that follow the first applied ones, in order of name. A backend runs them, and stores
// the new count, in one transaction.
func PendingMigrations(files fs.FS, applied int) ([]string, error) {
	names, err := fs.Glob(files, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	if applied > len(names) {
		return nil, fmt.Errorf("a newer Tarn wrote it: its schema is version %d, and this release knows up to %d", applied, len(names))
	}
	var scripts []string
	for _, name := range names[applied:] {
		script, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		scripts = append(scripts, string(script))
	}
	return scripts, nil
}
