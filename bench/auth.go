package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/oauth2/clientcredentials"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/test/harness"
)

// authTarget is the share of its rate that a warm load must keep once callers sign in.
const authTarget = 0.90

// auth compares two servers that differ only in --auth. It loads the smallest table, where a fixed cost shows most.
func (b *bench) auth() ([]row, error) {
	off, offLoad, err := b.serveOneTable("off")
	if err != nil {
		return nil, err
	}
	defer off.Kill()
	on, onLoad, err := b.serveOneTable("on")
	if err != nil {
		return nil, err
	}
	defer on.Kill()
	if reply, err := on.Send(harness.Request{Method: http.MethodGet, Path: onLoad.path}); err != nil || reply.Status != http.StatusUnauthorized {
		return nil, errors.Join(err, fmt.Errorf("with --auth on, a stranger's load got %d", reply.Status))
	}

	secret, err := os.ReadFile(filepath.Join(b.authData("on"), "admin-secret"))
	if err != nil {
		return nil, err
	}
	admin, err := signIn(on.URL, "admin", strings.TrimSpace(string(secret)))
	if err != nil {
		return nil, err
	}
	reader, err := newReader(on.URL, admin)
	if err != nil {
		return nil, err
	}
	as := func(token string) trial {
		load := onLoad
		load.headers = "Authorization: Bearer " + token + "\r\n"
		return load.against(on.URL)
	}
	rates, err := b.medians("Warm loads with and without auth", offLoad.against(off.URL), as(admin), as(reader))
	if err != nil {
		return nil, err
	}
	return []row{
		ratioRow("Warm load with auth, as the admin", rates[1], rates[0], "auth off", authTarget),
		ratioRow("Warm load with auth, through a role's grant on the namespace", rates[2], rates[0], "auth off", authTarget),
	}, nil
}

func (b *bench) authData(mode string) string { return filepath.Join(b.dir, "auth-"+mode) }

// serveOneTable makes a table without signing in, and then starts the server again in the given mode.
func (b *bench) serveOneTable(mode string) (_ *harness.Process, _ query, err error) {
	opts := harness.Options{Data: b.authData(mode), Log: b.authData(mode) + ".log"}
	if b.tarn, err = harness.Start(opts); err != nil {
		return nil, query{}, err
	}
	var t table
	if _, err = b.tarn.Do(harness.CreateNamespace()); err == nil {
		t, err = b.newTable(1)
	}
	if err := errors.Join(err, b.tarn.Stop()); err != nil {
		return nil, query{}, err
	}
	opts.Args = []string{"--auth", mode}
	server, err := harness.Start(opts)
	return server, query{path: t.path, status: http.StatusOK, length: len(t.Body)}, err
}

func signIn(url, id, secret string) (string, error) {
	token, err := (&clientcredentials.Config{TokenURL: url + "/v1/oauth/tokens", ClientID: id, ClientSecret: secret}).Token(context.Background())
	if err != nil {
		return "", err
	}
	return token.AccessToken, nil
}

// newReader returns the token of a principal whose only right is its role's: to read the namespace.
func newReader(url, adminToken string) (string, error) {
	ctx, role := context.Background(), client.Holder{Kind: client.HolderRole, Name: "readers"}
	admin, err := client.New(url, client.WithToken(adminToken))
	if err != nil {
		return "", err
	}
	if _, err := admin.CreateHolder(ctx, role, client.HolderDefinition{}); err != nil {
		return "", err
	}
	if _, err := admin.Grant(ctx, client.Securable{Path: []string{"work"}}, role, client.PrivilegeRead); err != nil {
		return "", err
	}
	reader, err := admin.CreateHolder(ctx, client.Holder{Kind: client.HolderPrincipal, Name: "reader"}, client.HolderDefinition{Roles: []string{role.Name}})
	if err != nil {
		return "", err
	}
	return signIn(url, reader.Name, reader.Secret)
}
