// Package s3test runs a real MinIO on loopback, which enforces signatures and STS session policies.
//
// A test binary has one server. It starts on first use, and ends with the binary however that ends.
package s3test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

const (
	// Region is the server's only region.
	Region = "us-east-1"
	// Role may be passed to AssumeRole. MinIO ignores it, and gives the caller's own rights.
	Role = "arn:aws:iam::123456789012:role/tarn"

	patience = 90 * time.Second // bounds the start, so that a hang names its cause
)

// Server is a running MinIO. It answers for a bucket at Endpoint/BUCKET, and as host BUCKET.localhost.
type Server struct {
	// Endpoint serves both S3 and STS.
	Endpoint string
	// Keys belong to a user who is not root, may do anything to any bucket, and may call AssumeRole.
	Keys aws.Credentials
}

// Shared returns the test binary's server. Without MinIO it skips t, or fails it if CI is set.
func Shared(t testing.TB) *Server {
	t.Helper()
	s, err := Start()
	if errors.Is(err, ErrMissing) && os.Getenv("CI") == "" {
		t.Skipf("s3test: %v", err)
	}
	must(t, err)
	return s
}

// ErrMissing means that MinIO is not installed.
var ErrMissing = errors.New("found no MinIO: run `make minio` to install it")

// Start is Shared for programs that are not tests.
func Start() (*Server, error) { return shared() }

var shared = sync.OnceValues(func() (s *Server, err error) {
	if _, err := os.Stat(binary); err != nil {
		return nil, ErrMissing
	}
	// Another process may take the port before MinIO does.
	for range 3 {
		if s, err = launch(); !errors.Is(err, errExited) {
			break
		}
	}
	return s, err
})

// binary is in .tools, in the module that holds the directory where the test began.
var binary = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return filepath.Join(dir, ".tools", "minio", "bin", "minio")
}()

// keeper runs MinIO ($1) in $2 at address $3 until its input closes, and then removes $2.
// It closes its output when MinIO ends.
const keeper = `"$1" server --quiet --address "$3" --certs-dir "$2/certs" "$2/data" 3>&1 </dev/null >"$2/log" 2>&1 &
exec >/dev/null
read -r _
kill -s KILL $!
wait
rm -rf "$2"`

// lifeline is the keeper's input. It is global so that the garbage collector never closes it.
var lifeline io.Closer

var errExited = errors.New("MinIO exited")

func launch() (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := listener.Addr().String()
	dir, err := os.MkdirTemp("", "s3test-")
	if err := errors.Join(err, listener.Close()); err != nil {
		return nil, err
	}
	root := aws.Credentials{AccessKeyID: "root", SecretAccessKey: rand.Text()}
	cmd := exec.Command("sh", "-c", keeper, "s3test-keeper", binary, dir, address)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // It must survive Ctrl-C.
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir,
		"MINIO_ROOT_USER=" + root.AccessKeyID, "MINIO_ROOT_PASSWORD=" + root.SecretAccessKey,
		"MINIO_SITE_REGION=" + Region, "MINIO_DOMAIN=localhost",
		"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off", "MINIO_SCANNER_SPEED=slowest",
		"MINIO_CI_CD=1", // It then sets less memory aside, and accepts the root disk.
	}
	if lifeline, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, out)
		close(exited)
		_ = cmd.Wait()
	}()

	s := &Server{Endpoint: "http://" + address, Keys: aws.Credentials{AccessKeyID: "tarn-server", SecretAccessKey: rand.Text()}}
	if err := s.await(root, exited); err != nil {
		log, _ := os.ReadFile(filepath.Join(dir, "log"))
		return nil, errors.Join(fmt.Errorf("%w; its log:\n%s", err, log), lifeline.Close())
	}
	return s, nil
}

// await returns once the server has accepted its user, which nothing announces.
func (s *Server) await(root aws.Credentials, exited <-chan struct{}) error {
	client := &http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}
	for deadline := time.After(patience); ; {
		err := addUser(client, s.Endpoint, root, s.Keys)
		if err == nil {
			// Early in its start MinIO says yes, and yet drops the user's policy.
			_, err = s.Client(s.Keys).ListBuckets(context.Background(), nil)
		}
		if err == nil {
			return nil
		}
		select {
		case <-exited:
			return errExited
		case <-deadline:
			return fmt.Errorf("waited %v for MinIO: %w", patience, err)
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// Env gives a process the user's keys through the SDK's credential chain, and closes the chain's other sources.
func (s *Server) Env() []string {
	return []string{
		"AWS_ACCESS_KEY_ID=" + s.Keys.AccessKeyID, "AWS_SECRET_ACCESS_KEY=" + s.Keys.SecretAccessKey, "AWS_SESSION_TOKEN=",
		"AWS_REGION=" + Region, "AWS_PROFILE=", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_EC2_METADATA_DISABLED=true",
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("s3test: %v", err)
	}
}
