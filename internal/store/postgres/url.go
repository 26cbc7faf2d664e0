package postgres

import (
	"errors"
	"net"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Describe names the database at url, without credentials.
func Describe(url string) string {
	config, err := parseURL(url, time.Second)
	if err != nil {
		return "postgres://"
	}
	return describe(config.ConnConfig)
}

func describe(c *pgx.ConnConfig) string {
	hosts := []string{net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port)))}
	for _, f := range c.Fallbacks {
		if host := net.JoinHostPort(f.Host, strconv.Itoa(int(f.Port))); host != hosts[len(hosts)-1] {
			hosts = append(hosts, host)
		}
	}
	return "postgres://" + strings.Join(hosts, ",") + "/" + c.Database
}

func parseURL(url string, timeout time.Duration) (*pgxpool.Config, error) {
	const form = "write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE"
	scheme, rest, _ := strings.Cut(url, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, errors.New("the PostgreSQL URL is not valid: " + form)
	}
	// Given one of these bare, the driver would take the rest of the password for a host
	// or a database, and quote it in errors.
	if at := strings.LastIndex(rest, "@"); at >= 0 && strings.ContainsAny(rest[:at], "/?@") {
		return nil, errors.New(`the PostgreSQL URL is ambiguous: percent-encode each "/" and "?" in its password, and each "@" but the one before its host`)
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The driver quotes the URL, and cannot find the password in a malformed one.
		cause := form + ", with the password percent-encoded"
		if bad, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
			bad.ConnString = ""
			if said := strings.TrimPrefix(bad.Error(), "cannot parse ``: "); !strings.HasPrefix(said, "failed to parse") {
				cause = said
			}
		}
		return nil, errors.New("the PostgreSQL URL is not valid: " + cause)
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = int32(min(max(12, 2*runtime.GOMAXPROCS(0)), 24))
	}
	config.PingTimeout = timeout
	c := config.ConnConfig
	if c.ConnectTimeout == 0 {
		c.ConnectTimeout = timeout * 2 / 3 // For each host, so that a dead one leaves time for the next.
	}
	// Whatever the URL asks for: a standby would answer with the past.
	c.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	c.RuntimeParams["client_encoding"] = "UTF8"
	if c.RuntimeParams["application_name"] == "" {
		c.RuntimeParams["application_name"] = "tarn"
	}
	return config, nil
}

// ForeignConfig reads the URL of a database that is not Tarn's, and may be a standby. Its errors never quote the URL.
func ForeignConfig(url string, timeout time.Duration) (*pgx.ConnConfig, error) {
	config, err := parseURL(url, timeout)
	if err != nil {
		return nil, err
	}
	config.ConnConfig.ValidateConnect = nil
	return config.ConnConfig, nil
}
