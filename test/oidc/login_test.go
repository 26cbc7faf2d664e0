package oidc

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/cli"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

// The test binary is also the tarn command, so that each user has a home and variables of their own.
func TestMain(m *testing.M) {
	if os.Getenv("TEST_AS_TARN") != "" {
		os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

type user struct {
	t            *testing.T
	home, server string
}

func newUser(t *testing.T, tarn *servertest.Server) user { return user{t, t.TempDir(), tarn.URL} }

func (u user) command(env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.t.Context(), os.Args[0], args...)
	cmd.Env = append([]string{"TEST_AS_TARN=1", "HOME=" + u.home, "TARN_SERVER=" + u.server, "GORACE=atexit_sleep_ms=0"}, env...)
	return cmd
}

func (u user) run(env []string, args ...string) string {
	u.t.Helper()
	out, err := u.command(env, args...).CombinedOutput()
	if err != nil {
		u.t.Fatalf("tarn %v: %v: %s", args, err, out)
	}
	return string(out)
}

// login confirms the code as an account, or with none refuses it.
func (u user) login(p *provider, account string) string {
	cmd := u.command(nil, "login")
	pipe, err := cmd.StdoutPipe()
	must(u.t, err)
	cmd.Stderr = cmd.Stdout
	must(u.t, cmd.Start())
	out := bufio.NewReader(pipe)
	line, _ := out.ReadString('\n')
	_, code, asked := strings.Cut(strings.TrimSpace(line), " and confirm the code ")
	if !asked {
		u.t.Fatalf("tarn login began with %q", line)
	}
	p.control("confirm", object{"code": code, "account": account})
	rest, _ := io.ReadAll(out)
	if err := cmd.Wait(); (err == nil) != (account != "") {
		u.t.Fatalf("tarn login ended with %v: %s", err, rest)
	}
	return string(rest)
}

// age makes the saved token due for renewal.
func (u user) age() {
	var file string
	must(u.t, filepath.Walk(u.home, func(path string, info os.FileInfo, err error) error {
		if strings.HasSuffix(path, ".json") && info.Mode().Perm() == 0o600 {
			file = path
		}
		return err
	}))
	text, err := os.ReadFile(file)
	must(u.t, err)
	var saved object
	must(u.t, json.Unmarshal(text, &saved))
	saved["oidc"].(object)["renew"], saved["oidc"].(object)["token"] = "2000-01-01T00:00:00Z", "spent"
	text, err = json.Marshal(saved)
	must(u.t, err)
	must(u.t, os.WriteFile(file, text, 0o600))
}

func TestLogin(t *testing.T) {
	t.Parallel()
	p := startProvider(t)
	tarn := startTarn(t, p.setting("client-id=cli resource="+audience+" scope=openid scope=offline_access"))
	u := newUser(t, tarn)
	want(t, "a refused code", u.login(p, ""), "tarn: the issuer refused: access_denied")
	want(t, "login", u.login(p, "ana"), "Signed in to "+tarn.URL+" as oidc:ana")

	// The provider takes a refresh token once, and ends the sign-in if it sees one twice.
	for round := 1; round <= 2; round++ {
		u.age()
		commands := []*exec.Cmd{u.command(nil, "whoami"), u.command(nil, "whoami"), u.command(nil, "whoami")}
		for _, cmd := range commands {
			cmd.Stderr = t.Output()
			must(t, cmd.Start())
		}
		for _, cmd := range commands {
			must(t, cmd.Wait())
		}
		if n := p.control("set", nil).Refreshes; n != round {
			t.Errorf("%d refreshes after round %d", n, round)
		}
	}
	u.age()
	p.control("set", object{"down": true})
	if out, err := u.command(nil, "whoami").CombinedOutput(); err == nil || !strings.Contains(string(out), "tarn login") {
		t.Errorf("with the issuer down: %v: %s", err, out)
	}
	want(t, "logout", u.run(nil, "logout"), "Signed out of "+tarn.URL)
	if out, err := u.command(nil, "whoami").CombinedOutput(); err == nil || !strings.Contains(string(out), "Sign in") {
		t.Errorf("after logout: %v: %s", err, out)
	}
}
