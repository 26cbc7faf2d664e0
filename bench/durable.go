package main

import (
	"errors"
	"os"
	"time"
)

// durableFiles does the one thing that each commit must: it makes new files durable, with their directory.
// They stay under parent, since deleting them would slow the next trial.
func durableFiles(parent string, bytes int64) trial {
	content := make([]byte, bytes)
	return func(d time.Duration) (float64, error) {
		var dirs [clients]*os.File
		for i := range dirs {
			name, err := os.MkdirTemp(parent, "files-")
			if err != nil {
				return 0, err
			}
			if dirs[i], err = os.Open(name); err != nil {
				return 0, err
			}
			defer dirs[i].Close()
		}
		return rate(d, func(client int) error {
			file, err := os.CreateTemp(dirs[client].Name(), "")
			if err != nil {
				return err
			}
			_, err = file.Write(content)
			return errors.Join(err, file.Sync(), file.Close(), dirs[client].Sync())
		})
	}
}
