package postgres

import (
	"context"
	"errors"
	"net"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// errUnreplicated marks a commit that the primary has and its synchronous standby may lack.
var errUnreplicated = errors.New("the wait for a synchronous standby was cancelled")

const unreplicatedKey = "tarn.unreplicated"

// guardConnection sets up one pooled connection, before it is made.
func guardConnection(_ context.Context, c *pgx.ConnConfig) error {
	// When a wait for a standby is cancelled, COMMIT succeeds, and only this warning says otherwise.
	c.OnNotice = func(conn *pgconn.PgConn, notice *pgconn.Notice) {
		if notice.Routine == "SyncRepWaitForLSN" {
			conn.CustomData()[unreplicatedKey] = true
		}
	}
	// The driver dials again to cancel a query that it has given up on. That would show
	// readers a commit that the standby lacks, and on a silent network it would keep the
	// connection's place in the pool for 15 seconds.
	var connected atomic.Bool
	dial := c.DialFunc
	c.DialFunc = func(ctx context.Context, network, addr string) (net.Conn, error) {
		if connected.Load() {
			return nil, errors.ErrUnsupported
		}
		return dial(ctx, network, addr)
	}
	c.AfterConnect = func(context.Context, *pgconn.PgConn) error {
		connected.Store(true)
		return nil
	}
	return nil
}

// unreplicated reports, once, that a commit on conn did not wait for its standby.
func unreplicated(conn *pgconn.PgConn) bool {
	_, warned := conn.CustomData()[unreplicatedKey]
	delete(conn.CustomData(), unreplicatedKey)
	return warned
}

// abandon spares a broken connection the driver's wait for a server that may never answer.
func abandon(conn *pgx.Conn) {
	if conn.IsClosed() {
		_ = conn.PgConn().Conn().Close()
	}
}
