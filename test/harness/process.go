package harness

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Patience bounds every wait. It is there to report a hang, and times nothing.
const Patience = time.Minute

// Options says how to run "tarn serve".
type Options struct {
	Data string   // its --data
	Log  string   // the file that its log is appended to
	Args []string // further flags
	// Wrapper is put before the command. It must exec the server and not fork it,
	// so that signals reach the server and the exit status is the server's.
	Wrapper []string
}

// Process is a running server.
type Process struct {
	URL string

	cmd    *exec.Cmd
	log    string
	exited chan struct{}
	err    error // set before exited is closed
}

// Start runs a server on a free loopback port, and returns once it is serving.
func Start(opts Options) (*Process, error) {
	binary, err := Binary()
	if err != nil {
		return nil, err
	}
	argv := slices.Concat(opts.Wrapper, []string{binary, "serve", "--listen", "127.0.0.1:0", "--data", opts.Data}, opts.Args)
	return Launch(argv, opts.Log, "Tarn is serving at ")
}

// Launch runs any server whose first line of output is banner followed by its URL.
// The caller's TARN_* variables do not reach it.
func Launch(argv []string, log, banner string) (*Process, error) {
	logFile, err := os.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	defer logFile.Close()
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &Process{cmd: exec.Command(argv[0], argv[1:]...), log: log, exited: make(chan struct{})}
	p.cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "TARN_") })
	p.cmd.Env = append(p.cmd.Env, "AWS_EC2_METADATA_DISABLED=true")
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.SysProcAttr = stdout, logFile, dieWithParent()
	err = p.cmd.Start()
	_ = stdout.Close()
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	go func() {
		p.err = p.cmd.Wait()
		close(p.exited)
	}()

	var line string
	select {
	case line = <-firstLine(output):
	case <-time.After(Patience):
	}
	url, ok := strings.CutPrefix(line, banner)
	if !ok {
		p.Kill()
		return nil, fmt.Errorf("%s did not start (%v): it printed %q, and its log ends:\n%s", argv[0], p.cmd.ProcessState, line, p.LogTail())
	}
	p.URL = url
	return p, nil
}

// firstLine delivers one line and discards the rest, so that the writer never blocks.
func firstLine(output io.ReadCloser) <-chan string {
	first := make(chan string, 1)
	go func() {
		defer output.Close()
		line, _ := bufio.NewReader(output).ReadString('\n')
		first <- strings.TrimSpace(line)
		_, _ = io.Copy(io.Discard, output)
	}()
	return first
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal, and does not wait for its effect.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Wait returns nil once the process has exited with status 0. It kills one that outlasts Patience.
func (p *Process) Wait() error {
	select {
	case <-p.exited:
		return p.err
	case <-time.After(Patience):
		p.Kill()
		return fmt.Errorf("still running after %v", Patience)
	}
}

// Stop sends SIGTERM and waits.
func (p *Process) Stop() error { return errors.Join(p.Signal(syscall.SIGTERM), p.Wait()) }

// Kill is "kill -9", and returns once the process has gone. It may be repeated.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// LogTail returns the log's last lines, to go with the report of a failure.
func (p *Process) LogTail() string {
	content, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	lines := strings.SplitAfter(string(content), "\n")
	return strings.Join(lines[max(0, len(lines)-10):], "")
}
