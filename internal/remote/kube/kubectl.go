package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/stall"
)

const (
	// requestTimeout bounds each request that kubectl makes.
	requestTimeout = "--request-timeout=20s"
	// callTimeout bounds the whole of a call, with kubectl's retries and its credential plug-in.
	callTimeout = 45 * time.Second
)

// errNoAnswer is the cause of a context that callTimeout has ended.
var errNoAnswer = errors.New("no answer in time")

// A process is a kubectl that has started.
type process struct {
	ended chan struct{} // closed when kubectl has been reaped
	err   error         // why it failed, once it has ended
}

// start starts kubectl, which is killed when ctx ends or this process dies.
func (c Cluster) start(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) (*process, error) {
	if c.Context == "" || c.Namespace == "" { // kubectl would take its current ones
		return nil, fault.Input("no Kubernetes context and namespace are given").
			Hint("set kubernetes.context and kubernetes.namespace in your config.json")
	}
	where := []string{"--context=" + c.Context, "--namespace=" + c.Namespace}
	cmd := exec.CommandContext(ctx, "kubectl", slices.Concat(where, args)...)
	cmd.Env = append(os.Environ(), "KUBERC=off") // a kuberc file can add options, such as one that makes delete ask first
	stderr := new(tail)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	// In a session of its own, kubectl does not get the terminal's Ctrl-C, and it cannot prompt there.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // with its credential plug-in
	cmd.WaitDelay = time.Second

	p := &process{ended: make(chan struct{})}
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // Pdeathsig is sent when the thread that started kubectl ends
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err != nil {
			return
		}
		err = cmd.Wait()
		if err != nil && !errors.Is(err, exec.ErrWaitDelay) { // a plug-in may leave a helper that holds stderr
			p.err = c.explain(ctx, err, string(stderr.text))
		}
		close(p.ended)
	}()
	if err := <-started; err != nil {
		return nil, c.explain(ctx, err, "")
	}
	return p, nil
}

// wait waits for kubectl to end, and returns why it failed.
func (p *process) wait() error {
	<-p.ended
	return p.err
}

// run runs kubectl to its end, and returns what it printed.
func (c Cluster) run(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	ctx, cancel := stall.WithTimeoutCause(ctx, callTimeout, errNoAnswer)
	defer cancel()
	var stdout bytes.Buffer
	p, err := c.start(ctx, bytes.NewReader(stdin), &stdout, append(args, requestTimeout)...)
	if err != nil {
		return nil, err
	}
	err = p.wait()
	if bytes.HasPrefix(stdout.Bytes(), []byte("Please enter Username")) { // on stdout, and then it fails with "EOF"
		return nil, c.notLoggedIn("the context's user has no credentials")
	}
	return stdout.Bytes(), err
}

// decode runs kubectl, and reads the JSON that it prints into result.
func (c Cluster) decode(ctx context.Context, result any, stdin []byte, args ...string) error {
	out, err := c.run(ctx, stdin, args...)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(out, result); err != nil {
		return unreadable(err)
	}
	return nil
}

func unreadable(err error) error {
	return fault.Host("kubectl's answer cannot be read: %w", err).Hint("check that the kubectl on PATH prints nothing of its own, as a wrapper may")
}

// A tail keeps the end of what is written to it.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	const size = 16 << 10
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-size):]
	return len(p), nil
}
