package catalog

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
)

// Limits on a principal's secrets.
const (
	MaxSecrets = 10
	MaxGrace   = 30 * 24 * time.Hour
)

// IssuedSecret is a new secret. Its text is not stored, so this is the one chance to show it.
type IssuedSecret struct {
	ID, Text string
}

func principalNamed(name string) auth.Holder { return auth.Holder{Kind: auth.Principal, Name: name} }

// checkMayHaveSecret keeps the names that OIDC issuers vouch for apart from those that a secret proves.
func checkMayHaveSecret(name string) error {
	if strings.Contains(name, ":") {
		return refuse(ErrInvalid, `Principal %.200q can have no secret: a name with ":" signs in through an OIDC issuer`, name)
	}
	return nil
}

// CreateServicePrincipal makes a principal with a secret, which works on every node when it returns.
func (s *Service) CreateServicePrincipal(ctx context.Context, name string, def HolderDefinition) (Holder, IssuedSecret, error) {
	if err := firstError(s.needAdmin(ctx), checkMayHaveSecret(name)); err != nil {
		return Holder{}, IssuedSecret{}, err
	}
	text := auth.GenerateSecret(name)
	def.Secrets = []auth.Secret{auth.NewSecret(text)}
	h, err := s.CreateHolder(ctx, principalNamed(name), def)
	if err = s.outwaitLag(ctx, err); err != nil {
		return Holder{}, IssuedSecret{}, err
	}
	return h, IssuedSecret{def.Secrets[0].ID, text}, nil
}

// RotateSecret gives a principal a new secret. Its others, and their tokens, end after grace, which may be zero.
func (s *Service) RotateSecret(ctx context.Context, name string, grace time.Duration) (Holder, IssuedSecret, error) {
	text := auth.GenerateSecret(name)
	fresh := auth.NewSecret(text)
	h, err := s.editSecrets(ctx, "Rotate the secret of ", name, func(secrets []auth.Secret) ([]auth.Secret, error) {
		switch {
		case grace < 0 || grace > MaxGrace:
			return nil, refuse(ErrInvalid, "The grace period must be between 0 and %.0f days", MaxGrace.Hours()/24)
		case grace == 0:
			secrets = nil
		case len(secrets) >= MaxSecrets:
			return nil, refuse(ErrInvalid, "A principal may have at most %d secrets: revoke one, or rotate without a grace period", MaxSecrets)
		}
		end := time.Now().Add(grace).UnixMilli()
		for i, old := range secrets {
			if old.ExpiresMS == 0 || old.ExpiresMS > end {
				secrets[i].ExpiresMS = end
			}
		}
		return append(secrets, fresh), nil
	})
	if err != nil {
		return Holder{}, IssuedSecret{}, err
	}
	return h, IssuedSecret{fresh.ID, text}, nil
}

// RevokeSecret ends one of a principal's secrets, or all of them if id is empty, and their tokens.
func (s *Service) RevokeSecret(ctx context.Context, name, id string) (Holder, error) {
	return s.editSecrets(ctx, "Revoke a secret of ", name, func(secrets []auth.Secret) ([]auth.Secret, error) {
		left := slices.DeleteFunc(secrets, func(secret auth.Secret) bool { return id == "" || secret.ID == id })
		if id != "" && len(left) == len(secrets) {
			// The id is not quoted, in case it is the secret itself.
			return nil, refuse(ErrInvalid, "Principal %s has no live secret with that id", name)
		}
		lasting := slices.ContainsFunc(left, func(secret auth.Secret) bool { return secret.ExpiresMS == 0 })
		if caller := s.Caller(ctx); caller.Admin && caller.Name == name && !lasting {
			return nil, refuse(ErrInvalid, "An admin cannot revoke its own newest secret: rotate it, or ask another admin")
		}
		return left, nil
	})
}

// editSecrets is for an admin, or for a service principal itself. It gives edit a copy of the live secrets.
func (s *Service) editSecrets(ctx context.Context, message, name string, edit func([]auth.Secret) ([]auth.Secret, error)) (Holder, error) {
	caller, who := s.Caller(ctx), principalNamed(name)
	if caller.Name != name || caller.Handle == "" {
		if err := s.needAdmin(ctx); err != nil {
			return Holder{}, err
		}
	}
	if err := checkMayHaveSecret(name); err != nil {
		return Holder{}, err
	}
	return s.editHolder(ctx, message+who.String(), who, func(tx *ledger.Tx, l life) (err error) {
		now := time.Now()
		live := slices.DeleteFunc(slices.Clone(l.body.Secrets), func(secret auth.Secret) bool { return !secret.Live(now) })
		if own, err := s.callersSecret(ctx, tx); err != nil {
			return err
		} else if own != nil && own.ExpiresMS != 0 && caller.Name == name {
			return s.deny(ctx, "%s signed in with a secret that has been replaced, and that cannot change its secrets", name)
		}
		l.body.Secrets, err = edit(live)
		return err
	})
}

// callersSecret returns the secret that the caller signed in with, if any, and refuses one that has ended since.
// A client can hold a request open for minutes, and must not use one to let itself back in.
func (s *Service) callersSecret(ctx context.Context, tx *ledger.Tx) (*auth.Secret, error) {
	id := auth.SecretFrom(ctx)
	if id == "" {
		return nil, nil
	}
	caller := s.Caller(ctx)
	l, err := lifeOf(ctx, tx.Before, principalNamed(caller.Name))
	if err != nil {
		return nil, err
	}
	for i, secret := range l.body.Secrets {
		if secret.ID == id && secret.Live(time.Now()) {
			return &l.body.Secrets[i], nil
		}
	}
	return nil, s.deny(ctx, "the secret that %s signed in with has ended", caller.Name)
}
