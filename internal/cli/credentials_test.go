package cli_test

import (
	"encoding/pem"
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/cli"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

func TestAPrivateCAIsTrustedOnlyWhenNamed(t *testing.T) {
	target, _ := url.Parse(servertest.Start(t, servertest.WithAuth(t)).URL)
	front := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(target))
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	front.StartTLS()
	defer front.Close()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	ca, secret := filepath.Join(home, "ca"), filepath.Join(home, "secret")
	for file, content := range map[string][]byte{ca: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), secret: []byte(servertest.AdminSecret)} {
		if err := os.WriteFile(file, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		want string
		args []string
	}{
		{"TARN_CA_FILE", []string{"whoami"}},
		{"holds no PEM certificate", []string{"login", "--secret-file", secret, "--ca-file", secret}},
		{"Signed in", []string{"login", "--secret-file", secret, "--ca-file", ca}},
		{"admin", []string{"whoami"}},
	} {
		var out strings.Builder
		if cli.Run(t.Context(), append(c.args, "--server", front.URL), &out, &out); !strings.Contains(out.String(), c.want) {
			t.Errorf("%v: got %q, want %q", c.args, &out, c.want)
		}
	}
}
