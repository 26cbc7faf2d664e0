package cli

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/tarncatalog/tarn/internal/settings"
)

// login is what "tarn login" saves. Each server has a file, and nothing in it goes to any other.
type login struct {
	Server     string      `json:"server"`
	CAFile     string      `json:"ca-file,omitempty"`
	Credential string      `json:"credential,omitempty"`
	OIDC       *oidcTokens `json:"oidc,omitempty"`
}

// canonical spells a server's URL one way, without a password.
func canonical(server string) string {
	u, err := url.Parse(server)
	if err != nil {
		return "" // It may hold a password.
	}
	u.User, u.Host = nil, strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return strings.TrimRight(u.String(), "/")
}

func loginFile(server string) (string, error) {
	dir, err := os.UserConfigDir()
	sum := sha256.Sum256([]byte(canonical(server)))
	return filepath.Join(dir, "tarn", "logins", hex.EncodeToString(sum[:12])+".json"), err
}

// loadLogin returns an empty one if none is saved.
func loadLogin(server string) (login, error) {
	saved := login{Server: canonical(server)}
	file, homeless := loginFile(server)
	if homeless != nil {
		return saved, nil //nolint:nilerr // Without a home, nothing can have been saved.
	}
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
		return saved, nil // A service's $HOME is often another's.
	}
	if err != nil || json.Unmarshal(text, &saved) != nil {
		return login{}, withHint(fmt.Errorf("cannot read the saved sign-in in %s", file), `Run "tarn login" again, or "tarn logout".`)
	}
	return saved, nil
}

// lockLogin makes commands take turns, since a refresh token may work only once.
func lockLogin(ctx context.Context, server string) (file string, unlock func(), err error) {
	if file, err = loginFile(server); err == nil {
		err = os.MkdirAll(filepath.Dir(file), 0o700)
	}
	lock := flock.New(file + ".lock")
	if err == nil {
		_, err = lock.TryLockContext(ctx, lockPoll)
	}
	if err != nil {
		return "", nil, fmt.Errorf("open the saved sign-ins: %w", err)
	}
	return file, func() { _ = lock.Unlock() }, nil
}

const lockPoll = 20 * time.Millisecond

func (l login) write(file string) error {
	text, _ := json.MarshalIndent(l, "", "  ") // Text and a time cannot fail.
	if err := settings.ReplaceSecret(file, append(text, '\n')); err != nil {
		return fmt.Errorf("save the sign-in: %w", err)
	}
	return nil
}
