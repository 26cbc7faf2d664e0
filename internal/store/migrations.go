package store

import "io/fs"

// PendingMigrations returns the text of the scripts in files' "migrations" directory
// that follow the first applied ones, in order of name. A backend runs them, and stores
// the new count, in one transaction. Scripts only add, so a store may have more of
// them than this release knows: its Format alone says who can use it.
func PendingMigrations(files fs.FS, applied int) ([]string, error) {
	names, err := fs.Glob(files, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	var scripts []string
	for _, name := range names[min(applied, len(names)):] {
		script, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		scripts = append(scripts, string(script))
	}
	return scripts, nil
}
