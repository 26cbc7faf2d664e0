package postgres

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/version"
)

//go:embed migrations/*.sql
var migrations embed.FS

// migrationWait bounds a migration's wait for each table. All other use of that table queues behind it,
// so it gives way to a long reader, such as an export, with store.ErrUnavailable. The node then tries again.
const migrationWait = 100 * time.Millisecond

// migrate brings the schema up to date. The work is one message, so a node that
// freezes holds no lock. Nodes that start together queue on an advisory lock, and
// all but the first then fail on the version's key, look again, and find nothing to do.
func migrate(ctx context.Context, conn *pgx.Conn, existing bool) error {
	for {
		applied, hasSchema, err := schemaVersion(ctx, conn)
		if err != nil {
			return err
		}
		if applied > 0 { // A release adds nothing to a store that it cannot use.
			if _, err := conn.Exec(ctx, `SELECT `+storeUsable); err != nil {
				return err
			}
		}
		scripts, err := store.PendingMigrations(migrations, applied)
		switch {
		case len(scripts) == 0:
			return err
		case existing && applied == 0:
			return store.ErrNoStore
		case existing:
			return store.ErrOldSchema
		}
		work := []string{`SELECT pg_advisory_xact_lock(1952543342)`}
		if applied > 0 {
			work = append(work, fmt.Sprintf(`SET LOCAL lock_timeout = %d`, migrationWait.Milliseconds()))
		}
		if !hasSchema { // An operator may make the schema for a role that cannot.
			work = append(work, `CREATE SCHEMA tarn`)
		}
		if applied == 0 {
			work = append(work, `CREATE TABLE tarn.migrations (version integer PRIMARY KEY, time timestamptz NOT NULL DEFAULT now())`)
		}
		for i, script := range scripts {
			work = append(work, fmt.Sprintf(`INSERT INTO tarn.migrations (version) VALUES (%d)`, applied+i+1), script)
		}
		if applied == 0 {
			work = append(work, fmt.Sprintf(`UPDATE tarn.lines SET format = %d; INSERT INTO tarn.formats (format, release, time) VALUES (%[1]d, $release$%s$release$, now())`,
				store.NewestFormat, version.String()))
		}
		_, err = conn.PgConn().Exec(ctx, strings.Join(work, ";\n")).ReadAll()
		if _, refused := errors.AsType[*pgconn.PgError](err); !refused {
			return err
		}
		if now, _, _ := schemaVersion(ctx, conn); now <= applied {
			return fmt.Errorf(`set up the "tarn" schema: %w`, blameLock(err))
		}
	}
}

func schemaVersion(ctx context.Context, conn *pgx.Conn) (applied int, hasSchema bool, err error) {
	var hasTable bool
	err = conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'tarn'),
		EXISTS (SELECT FROM pg_tables WHERE schemaname = 'tarn' AND tablename = 'migrations')`).Scan(&hasSchema, &hasTable)
	if hasTable {
		err = conn.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM tarn.migrations`).Scan(&applied)
	}
	return applied, hasSchema, err
}
