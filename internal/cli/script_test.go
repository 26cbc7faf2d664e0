package cli_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/cli"
	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"tarn": func() { os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdout, os.Stderr)) },
	})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Values[testKey{}] = env.T()
			server := servertest.Start(env.T().(testing.TB))
			env.Setenv("DATA", server.Data)
			env.Setenv("TARN_SERVER", server.URL)
			env.Setenv("ADDRESS", strings.TrimPrefix(server.URL, "http://"))
			env.Setenv("WAREHOUSE", server.Warehouse)
			env.Setenv("NOW", strconv.FormatInt(time.Now().UnixMilli(), 10))
			env.Setenv("GORACE", "atexit_sleep_ms=0") // Else each command lingers for a second.
			me, err := user.Current()
			if err == nil {
				env.Setenv("USER_NAME", me.Username)
			}
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"capture": capture, "cursor": cursor, "hooked": hooked, "status": status, "cutrun": cutRun, "namespaces": namespaces, "exits": exits, "follow": follow, "lastword": lastWord, "lose": lose, "manual": manual, "post": post, "proxy": proxy, "secure": secure, "serve": serve},
	})
}

// exits CODE PROGRAM ARG... runs a command that must fail with that code and
// leave stdout empty.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status(ts, false, args)
	if out := ts.ReadFile("stdout"); out != "" {
		ts.Fatalf("a failed command wrote to stdout: %s", out)
	}
}

// status is exits for a command that answers on stdout as well.
func status(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("the command ended with %v, want exit status %s", err, args[0])
	}
}

// capture NAME PATTERN sets a variable to what the pattern's group first matches on stdout.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("nothing on stdout matches %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// follow stdout|stderr TEXT runs the command that the last one suggested on the line that holds TEXT.
func follow(ts *testscript.TestScript, _ bool, args []string) {
	for line := range strings.Lines(ts.ReadFile(args[0])) {
		if _, command, found := strings.Cut(line, " tarn "); found && strings.Contains(line, args[1]) {
			ts.Check(ts.Exec("tarn", strings.Fields(command)...))
			return
		}
	}
	ts.Fatalf("no command was suggested")
}

// lastword NAME sets a variable to the last word on stdout.
func lastWord(ts *testscript.TestScript, _ bool, args []string) {
	words := strings.Fields(ts.ReadFile("stdout"))
	ts.Setenv(args[0], words[len(words)-1])
}

// manual PAGE HEADING prints the shell blocks of one section of a page in docs.
func manual(ts *testscript.TestScript, _ bool, args []string) {
	page, err := os.ReadFile("../../docs/" + args[0])
	ts.Check(err)
	_, section, _ := strings.Cut(string(page), "\n## "+args[1]+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, rest := range strings.Split(section, "```sh\n")[1:] {
		block, _, _ := strings.Cut(rest, "```")
		_, _ = io.WriteString(ts.Stdout(), block)
	}
}

// lose PATTERN removes the one file that matches.
func lose(ts *testscript.TestScript, _ bool, args []string) {
	files, err := filepath.Glob(args[0])
	if ts.Check(err); len(files) != 1 {
		ts.Fatalf("these match: %v", files)
	}
	ts.Check(os.Remove(files[0]))
}

// post PATH FILE does what an engine would. It expands variables in the file.
func post(ts *testscript.TestScript, _ bool, args []string) {
	body := os.Expand(ts.ReadFile(args[1]), ts.Getenv)
	req, err := http.NewRequest(http.MethodPost, ts.Getenv("TARN_SERVER")+"/v1/"+args[0], strings.NewReader(body))
	ts.Check(err)
	req.Header.Set("Content-Type", "application/json")
	if credential := ts.Getenv("TARN_CREDENTIAL"); credential != "" {
		secret := credential[strings.Index(credential, ":")+1:]
		token := (&servertest.Server{URL: ts.Getenv("TARN_SERVER")}).Token(ts.Value(testKey{}).(testing.TB), secret)
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := http.DefaultClient.Do(req)
	ts.Check(err)
	defer resp.Body.Close()
	if reply, _ := io.ReadAll(resp.Body); resp.StatusCode != http.StatusOK {
		ts.Fatalf("%s: %s", resp.Status, reply)
	}
}

// proxy recording|lossy|stopped sets $PROXY to a proxy that writes each request
// to the file last-request. A lossy one also loses the reply to every change.
func proxy(ts *testscript.TestScript, _ bool, args []string) {
	target, err := url.Parse(ts.Getenv("TARN_SERVER"))
	ts.Check(err)
	record := ts.MkAbs("last-request")
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) },
		ModifyResponse: func(resp *http.Response) error {
			if args[0] == "lossy" && resp.Request.Method != http.MethodGet {
				return errors.New("reply lost")
			}
			return os.WriteFile(record, []byte(resp.Request.Method+" "+resp.Request.URL.RequestURI()), 0o600)
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	ts.Defer(server.Close)
	ts.Setenv("PROXY", server.URL)
	if args[0] == "stopped" {
		server.Close()
	}
}

type testKey struct{}

// serve NAME DIR [WAREHOUSE] starts another server, and sets a variable to its URL.
func serve(ts *testscript.TestScript, _ bool, args []string) {
	other := servertest.Start(ts.Value(testKey{}).(testing.TB), func(s *server.Settings) {
		s.Data, s.Warehouse = ts.MkAbs(args[1]), strings.Join(args[2:], "")
	})
	ts.Defer(other.Stop)
	ts.Setenv(args[0], other.URL)
}

// secure swaps the script's server for a new one with sign-in, and signs in as admin through $TARN_CREDENTIAL.
func secure(ts *testscript.TestScript, _ bool, _ []string) {
	t := ts.Value(testKey{}).(testing.TB)
	secured := servertest.Start(t, servertest.WithAuth(t))
	ts.Setenv("DATA", secured.Data)
	ts.Setenv("TARN_SERVER", secured.URL)
	ts.Setenv("WAREHOUSE", secured.Warehouse)
	ts.Setenv("ADMIN", "admin:"+servertest.AdminSecret)
	ts.Setenv("TARN_CREDENTIAL", ts.Getenv("ADMIN"))
}

// hooked swaps the script's server for a new one, which may send webhooks to $RECEIVER.
func hooked(ts *testscript.TestScript, _ bool, _ []string) {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	ts.Defer(receiver.Close)
	srv := servertest.Start(ts.Value(testKey{}).(testing.TB), func(s *server.Settings) { s.WebhookHosts = []string{receiver.Listener.Addr().String()} })
	ts.Setenv("DATA", srv.Data)
	ts.Setenv("TARN_SERVER", srv.URL)
	ts.Setenv("RECEIVER", receiver.URL)
}

// cursor NAME sets a variable to the present end of the change feed.
func cursor(ts *testscript.TestScript, _ bool, args []string) {
	c, err := client.New(ts.Getenv("TARN_SERVER"))
	ts.Check(err)
	for e, err := range c.Watch(context.Background(), client.WatchOptions{}) {
		ts.Check(err)
		ts.Setenv(args[0], e.Cursor)
		break
	}
}
