package manual

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/tarncatalog/tarn/test/harness"
)

func TestMain(m *testing.M) {
	defer harness.RemoveBinary()
	m.Run()
}

// shell is a reader's terminal, in an empty directory. It differs from a real one in that
// "tarn serve" returns once it is serving, on a free port, which then stands in for 8181;
// "stop" stops that server; and a refusal of curl's request is a failure.
type shell struct {
	t      *testing.T
	runner *interp.Runner
	output string // a file, since both ends of a pipe write to it
	server *harness.Process
}

func newShell(t *testing.T) *shell {
	t.Helper()
	home := t.TempDir()
	s := &shell{t: t, output: filepath.Join(t.TempDir(), "output")}
	output, err := os.OpenFile(s.output, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	must(t, err)
	t.Cleanup(func() { _ = output.Close() })
	s.runner, err = interp.New(
		interp.Dir(home),
		interp.Env(expand.ListEnviron("HOME="+home, "PATH="+os.Getenv("PATH"), "AWS_EC2_METADATA_DISABLED=true")),
		interp.StdIO(nil, output, output),
		interp.Params("-e", "-u", "-o", "pipefail"),
		interp.CallHandler(func(_ context.Context, args []string) ([]string, error) {
			if args[0] == "umask" { // It would hold for the whole test binary.
				return []string{"true"}, nil
			}
			return args, nil
		}),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return s.exec }),
	)
	must(t, err)
	return s
}

// run stops at the first command that fails. Variables last from one script to the next.
func (s *shell) run(script string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err == nil {
		err = s.runner.Run(s.t.Context(), file)
	}
	if err != nil {
		output, _ := os.ReadFile(s.output)
		return fmt.Errorf("%w, after this output:\n%s", err, output)
	}
	return nil
}

var documentedAddress = regexp.MustCompile(`^(http://)?(localhost|127\.0\.0\.1):8181`)

func (s *shell) exec(ctx context.Context, args []string) error {
	binary, err := harness.Binary()
	if err != nil {
		return err
	}
	at := interp.HandlerCtx(ctx)
	var environ []string
	for name, variable := range at.Env.Each {
		if variable.Exported {
			environ = append(environ, name+"="+variable.String())
		}
	}
	switch {
	case len(args) > 1 && args[0] == "tarn" && args[1] == "serve":
		return s.serve(at.Dir, environ, slices.Concat([]string{binary}, args[1:]))
	case s.server == nil:
		return fmt.Errorf("%s comes before tarn serve", args[0])
	case args[0] == "stop":
		return s.server.Stop()
	case args[0] == "tarn":
		args = slices.Concat([]string{binary}, args[1:])
	case args[0] == "curl" && slices.ContainsFunc(args, documentedAddress.MatchString):
		args = slices.Concat([]string{"curl", "--silent", "--show-error", "--fail-with-body"}, args[1:])
	case !slices.Contains([]string{"cp", "mv", "mkdir", "grep", "sed", "cat", "openssl"}, args[0]):
		return fmt.Errorf("%q might reach beyond this test's files and server", args)
	}
	cmd := exec.CommandContext(ctx, args[0])
	for _, arg := range args[1:] {
		cmd.Args = append(cmd.Args, documentedAddress.ReplaceAllLiteralString(arg, s.server.URL))
	}
	environ = append(environ, "TARN_SERVER="+s.server.URL)
	cmd.Dir, cmd.Env = at.Dir, environ
	cmd.Stdin, cmd.Stdout, cmd.Stderr = at.Stdin, at.Stdout, at.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%q: %w", args, err)
	}
	return nil
}

func (s *shell) serve(dir string, environ, command []string) error {
	if slices.Contains(command, "--listen") {
		return errors.New("a test's server listens only on a free loopback port")
	}
	argv := slices.Concat([]string{"env", "-i"}, environ, []string{"sh", "-c", `cd "$0" && exec "$@" --listen 127.0.0.1:0`, dir}, command)
	server, err := harness.Launch(argv, filepath.Join(s.t.TempDir(), "log"), "Tarn is serving at ")
	if err == nil {
		s.server = server
		s.t.Cleanup(server.Kill)
	}
	return err
}

func TestShellStopsAtAFailure(t *testing.T) {
	for script, want := range map[string]string{
		"tarn table list": "before tarn serve",
		"tarn serve\ntarn table show no.such\ntarn table list": `"no.such"`,
		"tarn serve\ncurl localhost:8181/v1/namespaces/none":   "404",
		"tarn serve\ntarn table show no.such | cat":            `"no.such"`,
		"tarn serve\ntarn table list $UNSET":                   "UNSET",
	} {
		if err := newShell(t).run(script); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want an error about %s", script, err, want)
		}
	}
}
