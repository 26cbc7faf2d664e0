package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/settings"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// adminSecretFile is where, in the data directory, a generated secret goes.
const adminSecretFile = "admin-secret"

func readAdminSecret(file string) (string, error) {
	text, err := settings.ReadSecret(file)
	if err == nil {
		err = auth.CheckAdminSecret(text)
	}
	return text, err
}

// makeAdmin makes the first admin, if there has never been one.
//
// Invariant: the secret is durable in its file before the commit, and a start that finds the
// file uses it. So neither a crash nor a rival node can leave an admin whose secret nobody has.
func (s *Server) makeAdmin(ctx context.Context, chosenFile, data string) error {
	ctx = auth.With(ctx, auth.System)
	file, what := expandHome(chosenFile), "--admin-secret-file"
	if chosenFile == "" {
		file = filepath.Join(data, adminSecretFile)
		what = file
	}
	made, secrets, err := s.catalogs.FirstAdmin(ctx)
	if err != nil {
		return err
	}
	wrote := false
	if !made && chosenFile == "" {
		if wrote, err = generateSecretFile(file); err != nil {
			return fmt.Errorf("write the admin's secret, or give --admin-secret-file: %w", err)
		}
	}
	text, unread := readAdminSecret(file)
	if !made {
		if unread != nil {
			return fmt.Errorf("%s: %w", what, unread)
		}
		if err := s.catalogs.MakeFirstAdmin(ctx, text); err != nil {
			return fmt.Errorf("make the first admin: %w", err)
		}
		if _, secrets, err = s.catalogs.FirstAdmin(ctx); err != nil {
			return err
		}
	}
	switch works := slices.ContainsFunc(secrets, func(secret auth.Secret) bool { return secret.Matches(text) }); {
	case works && !made:
		s.AdminSecretFile = file
		s.log.Info("made the first admin", "principal", auth.FirstAdmin, "secret_file", file)
	case !works && wrote:
		s.log.Info("another node made the first admin, and has its secret")
		return os.Remove(file)
	case !works && (chosenFile != "" || !errors.Is(unread, fs.ErrNotExist)):
		s.log.Warn(what + ` does not hold the admin's secret. Only the first start uses it; "tarn recover-admin" sets a new one`)
	}
	return nil
}

// generateSecretFile leaves alone a file that is there, so long as it is private.
func generateSecretFile(file string) (wrote bool, err error) {
	if err := warehouse.MakeDir(filepath.Dir(file)); err != nil {
		return false, err
	}
	if err = settings.CreateSecret(file, []byte(auth.GenerateSecret(auth.FirstAdmin)+"\n")); !errors.Is(err, fs.ErrExist) {
		return err == nil, err
	}
	info, err := os.Lstat(file)
	if err == nil && (!info.Mode().IsRegular() || info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows") {
		err = fmt.Errorf("%s is there already, and is not a file that only its owner can read", file)
	}
	return false, err
}

// RecoverAdmin makes the first admin work again, with the secret in a file or else with a new one, which it returns.
func (d *Direct) RecoverAdmin(ctx context.Context, file string) (generated string, err error) {
	if file == "" {
		generated = auth.GenerateSecret(auth.FirstAdmin)
		return generated, catalog.RecoverAdmin(ctx, d.Store, generated)
	}
	text, err := readAdminSecret(expandHome(file))
	if err != nil {
		return "", fmt.Errorf("--secret-file: %w", err)
	}
	return "", catalog.RecoverAdmin(ctx, d.Store, text)
}
