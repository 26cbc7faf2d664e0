package oidc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const audience = "urn:tarn"

type object = map[string]any

type provider struct {
	t   *testing.T
	url string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startProvider(t *testing.T) *provider {
	t.Helper()
	installed, err := filepath.Abs("../../.tools/oidc")
	must(t, err)
	if _, err := os.Stat(filepath.Join(installed, ".done")); err != nil && os.Getenv("CI") == "" {
		t.Skip(`oidc-provider is missing: run "make oidc"`)
	}
	node := exec.Command("node", "provider.mjs", installed)
	node.Stderr = t.Output()
	stdin, err := node.StdinPipe()
	must(t, err)
	stdout, err := node.StdoutPipe()
	must(t, err)
	must(t, node.Start())
	t.Cleanup(func() {
		_ = stdin.Close()
		_ = node.Wait()
	})
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	return &provider{t, strings.TrimSpace(line)}
}

type counts struct{ KeyFetches, Refreshes int }

// control calls one of provider.mjs's controls.
func (p *provider) control(name string, arguments object) (c counts) {
	p.t.Helper()
	body, err := json.Marshal(arguments)
	must(p.t, err)
	resp, err := http.Post(p.url+"/test/"+name, "application/json", bytes.NewReader(body))
	must(p.t, err)
	defer resp.Body.Close()
	must(p.t, json.NewDecoder(resp.Body).Decode(&c))
	return c
}

// token returns one that the provider issues for a resource, with some claims added or replaced.
func (p *provider) token(resource string, claims object) string {
	p.t.Helper()
	p.control("set", object{"claims": claims})
	resp, err := http.PostForm(p.url+"/token", url.Values{
		"grant_type": {"client_credentials"}, "client_id": {"service"}, "client_secret": {"secret"}, "resource": {resource},
	})
	must(p.t, err)
	defer resp.Body.Close()
	var reply object
	must(p.t, json.NewDecoder(resp.Body).Decode(&reply))
	token, ok := reply["access_token"].(string)
	if !ok {
		p.t.Fatalf("the provider answered %v", reply)
	}
	return token
}

func (p *provider) setting(more string) string { return p.url + " audience=" + audience + " " + more }
