package settings

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSecretFileBytes = 64 << 10

// ReadSecret returns the one value in a file, however an editor saved it. An
// error leaves the path out, since a secret is easily given in its place.
func ReadSecret(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", withoutPath(err)
	}
	defer file.Close()
	return SecretFrom(file)
}

// SecretFrom is ReadSecret for a stream.
func SecretFrom(r io.Reader) (string, error) {
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxSecretFileBytes+1))
	text := strings.TrimSpace(string(content))
	switch {
	case err != nil:
		return "", withoutPath(err)
	case len(content) > maxSecretFileBytes:
		return "", fmt.Errorf("the file holds more than %d KiB", maxSecretFileBytes>>10)
	case text == "":
		return "", errors.New("the file is empty")
	case strings.ContainsAny(text, "\r\n"):
		return "", errors.New("the file has more than one line")
	}
	return text, nil
}

func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot read the file: %w", err)
}

// CreateSecret makes a file that only its owner can read, whole and durable or not at all.
// If there is one already, it fails with fs.ErrExist, and that one is durable too.
func CreateSecret(path string, content []byte) error { return writeSecret(path, content, os.Link) }

// ReplaceSecret is CreateSecret for a file that may exist.
func ReplaceSecret(path string, content []byte) error { return writeSecret(path, content, os.Rename) }

func writeSecret(path string, content []byte, publish func(from, to string) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*") // With mode 0600.
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	published := publish(draft.Name(), path)
	if runtime.GOOS == "windows" { // It cannot flush a directory.
		return published
	}
	dir, err := os.Open(filepath.Dir(path))
	if err == nil {
		err = errors.Join(dir.Sync(), dir.Close())
	}
	if err != nil {
		return err
	}
	return published
}
