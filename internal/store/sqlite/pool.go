package sqlite

import (
	"context"
	"database/sql"
	"sync"
)

// pool is a set of connections that parses each statement once.
type pool struct {
	db         *sql.DB
	statements sync.Map // SQL text to *sql.Stmt
}

func newPool(dsn string, size int) (*pool, error) {
	db, err := sql.Open("sqlite", dsn)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return &pool{db: db}, nil
}

// statement needs a free connection the first time that it sees a query, so
// whatever runs inside a transaction must be given to prepare first.
func (p *pool) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	if known, ok := p.statements.Load(query); ok {
		return known.(*sql.Stmt), nil
	}
	stmt, err := p.db.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	if known, raced := p.statements.LoadOrStore(query, stmt); raced {
		return known.(*sql.Stmt), stmt.Close()
	}
	return stmt, nil
}

func (p *pool) prepare(ctx context.Context, queries ...string) error {
	for _, query := range queries {
		if _, err := p.statement(ctx, query); err != nil {
			return err
		}
	}
	return nil
}

// transact commits what f did, unless it fails.
func (p *pool) transact(ctx context.Context, f func(*sql.Tx) error) error {
	tx, err := p.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := f(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func (p *pool) close() error {
	if p == nil {
		return nil
	}
	return p.db.Close()
}

// collect runs a query and scans every row of its result.
func collect[T any](ctx context.Context, p *pool, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	stmt, err := p.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := stmt.QueryContext(ctx, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var all []T
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}
