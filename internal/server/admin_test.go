package server_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/store/sqlite"
)

func generatedSecret(data string) string {
	text, _ := os.ReadFile(filepath.Join(data, "admin-secret"))
	return strings.TrimSpace(string(text))
}

func TestFirstAdmin(t *testing.T) {
	t.Parallel()
	s := server.Settings{Data: t.TempDir(), Auth: "ON"}
	s.AllowLocation = []string{s.Data}
	n, file := start(t, s), filepath.Join(s.Data, "admin-secret")
	secret := generatedSecret(s.Data)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || n.nameOf(n.token(secret)) != "admin" {
		t.Fatalf("the secret's file: %v, %v", info, err)
	}
	n.call(400, "POST", "/v1/namespaces", `{"namespace":["db"],"properties":{"location":"`+file+`"}}`, "Authorization", "Bearer "+n.token(secret))
	token := n.token(secret)
	if n.stop(); strings.Contains(n.log.String(), secret) {
		t.Error("the log holds the secret")
	}

	must(t, os.Remove(file))
	n = start(t, secured(t, s))
	if n.nameOf(token) != "admin" || n.token(adminSecret) != "" || generatedSecret(s.Data) != "" {
		t.Error("a later start changed the admin")
	}
	if n.stop(); !strings.Contains(n.log.String(), "--admin-secret-file does not hold the admin's secret") {
		t.Error("the file was ignored in silence")
	}
}

func TestAStartThatCrashedBeforeItsCommit(t *testing.T) {
	t.Parallel()
	s := server.Settings{Data: t.TempDir(), Auth: "on", Listen: "127.0.0.1:0"}
	file, left := filepath.Join(s.Data, "admin-secret"), auth.GenerateSecret("admin")
	must(t, os.WriteFile(file, []byte(left), 0o600))
	must(t, os.Chmod(file, 0o644))
	if _, err := server.Open(t.Context(), s, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), "only its owner") {
		t.Fatalf("with a file that others can read: %v", err)
	}
	must(t, os.Chmod(file, 0o600))
	if start(t, s).token(left) == "" {
		t.Error("the secret in the file does not work")
	}
}

func TestNodesThatStartTogetherLeaveOneSecret(t *testing.T) {
	t.Parallel()
	s := sharedSettings(t)
	s.Warehouse = t.TempDir()
	start(t, s).stop() // So that they reach the admin at about the same time.
	s.Auth = "on"
	dirs := []string{t.TempDir(), t.TempDir(), s.Data, s.Data}
	nodes := make([]*node, len(dirs))
	var starts sync.WaitGroup
	for i, dir := range dirs {
		s := s
		s.Data = dir
		starts.Go(func() { nodes[i] = start(t, s) })
	}
	starts.Wait()
	var secrets []string
	for _, dir := range dirs[:3] {
		if secret := generatedSecret(dir); secret != "" {
			secrets = append(secrets, secret)
		}
	}
	if len(secrets) != 1 || slices.ContainsFunc(nodes, func(n *node) bool { return n.token(secrets[0]) == "" }) {
		t.Errorf("%d secrets were left, want one that works on every node", len(secrets))
	}
}

// Both nodes have found no admin, and the slower one's commit comes second.
func TestTheLoserOfAFirstStartChangesNothing(t *testing.T) {
	t.Parallel()
	db, err := sqlite.Open(t.Context(), t.TempDir())
	must(t, err)
	defer db.Close()
	svc, err := catalog.Open(t.Context(), db, catalog.Options{Warehouse: "file://" + t.TempDir()})
	must(t, err)
	defer svc.Close()
	must(t, svc.MakeFirstAdmin(t.Context(), adminSecret))
	must(t, svc.MakeFirstAdmin(t.Context(), auth.GenerateSecret("admin")))
	if _, secrets, err := svc.FirstAdmin(t.Context()); len(secrets) != 1 || !secrets[0].Matches(adminSecret) {
		t.Errorf("the winner's secret is gone: %v", err)
	}
}

func TestRecoverAdminBesideANode(t *testing.T) {
	t.Parallel()
	bounded := sharedSettings(t)
	bounded.Reads, bounded.MaxStaleness = "bounded", "300ms"
	for _, s := range []server.Settings{secured(t, server.Settings{}), secured(t, bounded)} {
		n := start(t, s)
		admin := n.token(adminSecret)
		other := n.token(n.as(admin, 200, "POST", "create-principal", `{"name":"other","roles":["admin"]}`))
		for _, mishap := range []func(){
			func() {},
			func() {
				n.as(other, 200, "POST", "unassign-roles", `{"kind":"principal","name":"admin","roles":["admin"]}`)
			},
			func() { n.as(other, 204, "POST", "drop-principal", `{"name":"admin"}`) },
		} {
			mishap()
			var target server.Target
			target.Flags()
			direct, err := target.Open(context.Background(), []string{"TARN_DATA=" + s.Data, "TARN_STORE=" + s.Store}, server.Visit)
			must(t, err)
			secret, err := direct.RecoverAdmin(t.Context(), "")
			must(t, err)
			must(t, direct.Close())
			n.as(admin, 401, "GET", "principals", "")
			admin = n.token(secret)
			n.as(admin, 200, "GET", "principals", "")
		}
		n.as(other, 204, "POST", "drop-principal", `{"name":"admin"}`)
		if n.stop(); start(t, s).token(adminSecret) != "" {
			t.Error("a restart brought back an admin that was dropped")
		}
	}
}
