package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

const adminUser = "postgres"

var adminPassword = sync.OnceValue(rand.Text)

// NewDatabase returns the URL of an empty database, owned by a new role that is no superuser.
// The URL asks for sslmode=verify-full if the server has TLS, and for sslmode=disable otherwise.
func (s *Server) NewDatabase(t testing.TB) string {
	t.Helper()
	databaseURL, err := s.CreateDatabase()
	must(t, err)
	if s.t == nil {
		t.Cleanup(func() {
			_, err := s.admin(fmt.Sprintf("DROP DATABASE IF EXISTS %s WITH (FORCE)", parse(databaseURL).User.Username()))
			must(t, err)
		})
	}
	return databaseURL
}

// CreateDatabase is NewDatabase for a program that is not a test.
func (s *Server) CreateDatabase() (string, error) {
	name, password := "test_"+strings.ToLower(rand.Text()[:12]), rand.Text()
	_, err := s.admin(
		fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'", name, password),
		fmt.Sprintf("CREATE DATABASE %s OWNER %[1]s", name))
	return s.url(url.UserPassword(name, password), name), err
}

// AdminURL returns a superuser's URL for the database that databaseURL names, straight to this
// server even if databaseURL leads to a proxy or to this standby's primary.
func (s *Server) AdminURL(databaseURL string) string {
	return s.url(url.UserPassword(adminUser, adminPassword()), strings.TrimPrefix(parse(databaseURL).Path, "/"))
}

// URL returns databaseURL with this server's address, for use on a standby.
func (s *Server) URL(databaseURL string) string {
	u := parse(databaseURL)
	u.Host = s.Addr()
	return u.String()
}

func (s *Server) url(user *url.Userinfo, database string) string {
	query := url.Values{"sslmode": {"disable"}}
	if s.caFile != "" {
		query = url.Values{"sslmode": {"verify-full"}, "sslrootcert": {s.caFile}}
	}
	return (&url.URL{Scheme: "postgres", User: user, Host: s.Addr(), Path: "/" + database, RawQuery: query.Encode()}).String()
}

// plainURL returns databaseURL at another address, without TLS.
func plainURL(databaseURL, addr string) string {
	u := parse(databaseURL)
	query := u.Query()
	query.Set("sslmode", "disable")
	query.Del("sslrootcert")
	u.Host, u.RawQuery = addr, query.Encode()
	return u.String()
}

func parse(databaseURL string) *url.URL {
	u, err := url.Parse(databaseURL)
	if err != nil || u.Port() == "" || strings.Contains(u.Host, ",") {
		panic("pgtest: the database URL must name one host and its port, as those from NewDatabase do")
	}
	return u
}

// admin runs statements as the superuser and returns the last value that any of them selected.
func (s *Server) admin(statements ...string) (value string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgconn.Connect(ctx, s.url(url.UserPassword(adminUser, adminPassword()), "postgres"))
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		result := conn.ExecParams(ctx, statement, nil, nil, nil, nil).Read()
		if result.Err != nil {
			return "", result.Err
		}
		for _, row := range result.Rows {
			value = string(row[0])
		}
	}
	return value, nil
}
