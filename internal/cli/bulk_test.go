package cli_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tarncatalog/tarn/client"
)

// cutRun lose|interrupt ARG... runs tarn, which must fail, and sets $RUN to the id that it printed. A proxy
// either lets the first batches land and loses the reply, or holds them back and interrupts the command.
func cutRun(ts *testscript.TestScript, _ bool, args []string) {
	target, err := url.Parse(ts.Getenv("TARN_SERVER"))
	ts.Check(err)
	forward := httputil.NewSingleHostReverseProxy(target)
	started := make(chan *os.Process, 1)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.HasSuffix(r.URL.Path, "/continue-bulk"):
			forward.ServeHTTP(w, r)
		case args[0] == "lose":
			forward.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
		default:
			_, _ = io.Copy(io.Discard, r.Body) // Only then does net/http notice that the client has gone.
			_ = (<-started).Signal(os.Interrupt)
			<-r.Context().Done()
		}
	}))
	defer proxy.Close()

	var stderr strings.Builder
	cmd := exec.Command("tarn", args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "TARN_SERVER="+proxy.URL), ts.Stdout(), io.MultiWriter(ts.Stderr(), &stderr)
	ts.Check(cmd.Start())
	started <- cmd.Process
	err = cmd.Wait()
	id := regexp.MustCompile(`^Run (\w+)\n`).FindStringSubmatch(stderr.String())
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 || id == nil {
		ts.Fatalf("the command ended with %v, want a run's id and exit status 1", err)
	}
	ts.Setenv("RUN", id[1])
}

// namespaces N makes the namespaces n0000, n0001 and so on.
func namespaces(ts *testscript.TestScript, _ bool, args []string) {
	n, err := strconv.Atoi(args[0])
	ts.Check(err)
	c, err := client.New(ts.Getenv("TARN_SERVER"))
	ts.Check(err)
	for i := range n {
		_, err := c.CreateNamespace(ts.Value(testKey{}).(testing.TB).Context(), client.Namespace{fmt.Sprintf("n%04d", i)}, nil)
		ts.Check(err)
	}
}
