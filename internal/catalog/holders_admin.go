package catalog

import (
	"context"
	"log/slog"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/cluster"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/telemetry"
)

var firstAdmin = principalNamed(auth.FirstAdmin)

// FirstAdmin reports whether the first admin has ever been made, and returns the secrets that it has now.
func (s *Service) FirstAdmin(ctx context.Context) (made bool, secrets []auth.Secret, err error) {
	if err := s.needAdmin(ctx); err != nil {
		return false, nil, err
	}
	root, err := s.ledger.Latest(ctx, store.Root)
	if err != nil {
		return false, nil, err
	}
	l, err := lifeOf(ctx, root.Get, firstAdmin)
	if err != nil {
		return false, nil, err
	}
	return l.row.ID != "", l.body.Secrets, nil
}

// MakeFirstAdmin does nothing if there has ever been one, so an admin that was dropped stays dropped.
func (s *Service) MakeFirstAdmin(ctx context.Context, secret string) error {
	return s.putAdmin(ctx, "Create the first admin", secret, false)
}

func (s *Service) putAdmin(ctx context.Context, message, secret string, again bool) error {
	if err := firstError(s.needAdmin(ctx), auth.CheckAdminSecret(secret)); err != nil {
		return err
	}
	return changeRoot(ctx, s, message, func(tx *ledger.Tx) error {
		l, err := lifeOf(ctx, tx.Get, firstAdmin)
		if err != nil || l.row.ID != "" && !again {
			return err
		}
		if l.body = new(*l.body); !l.alive {
			l.row, l.body = newRow(ctx, holderKey(firstAdmin), kindHolder), &holderBody{Drops: l.body.Drops}
		}
		l.body.Secrets = []auth.Secret{auth.NewSecret(secret)}
		if err := l.assign(ctx, tx, []string{auth.AdminRole}, nil); err != nil {
			return err
		}
		_, err = l.put(ctx, tx)
		return err
	})
}

// RecoverAdmin works straight on a store that nodes may be using. It brings back the first admin
// and its role, if either is gone, and leaves it the one secret that is given.
func RecoverAdmin(ctx context.Context, db store.Store, secret string) error {
	const author = "tarn recover-admin"
	quiet := slog.New(slog.DiscardHandler)
	s := &Service{opts: Options{Logger: quiet}, ledger: ledger.New(db, ledger.Options{Node: author, Terms: newTerms, CacheBytes: 8 << 20})}
	defer s.ledger.Close()
	s.member = cluster.NewMember(db, s.ledger, cluster.Identity{}, telemetry.NewMetrics(), quiet) // It never joins.
	ctx = auth.With(ctx, auth.System)
	return s.outwaitLag(ctx, s.putAdmin(ctx, "Recover the admin", secret, true))
}
