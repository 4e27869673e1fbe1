package kube

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"github.com/laneward/laneward/internal/util/stall"
)

// Connect runs `laneward pod connect` in a pod that Look has named, and returns its
// input and output as a connection. ctx does not bound the connection; close it.
//
// Connect returns as soon as kubectl has started, so a refusal comes from Read or Write,
// as the error that any other call would give. So does ErrUnreachable, if nothing
// at all has been read within callTimeout. Read gives io.EOF only if the command succeeded.
func (c Cluster) Connect(ctx context.Context, pod string) (net.Conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	stdin, toPod, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	fromPod, stdout, err := os.Pipe()
	if err != nil {
		toPod.Close()
		return nil, err
	}
	defer stdout.Close()

	life, kill := context.WithCancelCause(context.Background())
	kubectl, err := c.start(life, stdin, stdout, "exec", "--stdin", "--container="+containerName, "pod/"+pod, "--", "laneward", "pod", "connect")
	if err != nil {
		kill(err)
		toPod.Close()
		fromPod.Close()
		return nil, err
	}
	silence, answered := context.WithCancel(life)
	go func() {
		if stall.Sleep(silence, callTimeout, nil) {
			kill(errNoAnswer)
		}
	}()
	return &conn{pod: pod, toPod: toPod, fromPod: fromPod, kubectl: kubectl, kill: kill, answered: answered}, nil
}

// A conn is the standard input and output of a kubectl exec.
type conn struct {
	pod            string
	toPod, fromPod *os.File
	kubectl        *process
	kill           context.CancelCauseFunc
	answered       func() // stops the wait for the first byte
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.fromPod.Read(p)
	if n > 0 {
		c.answered()
	}
	return n, c.explain(err)
}

func (c *conn) Write(p []byte) (int, error) {
	n, err := c.toPod.Write(p)
	return n, c.explain(err)
}

// explain replaces the error of a pipe that kubectl has left with the reason why it ended.
func (c *conn) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return os.ErrDeadlineExceeded // which is a net.Error
	case errors.Is(err, os.ErrClosed):
		return net.ErrClosed
	}
	if failure := c.kubectl.wait(); failure != nil {
		return failure
	}
	if errors.Is(err, io.EOF) {
		return io.EOF
	}
	return io.ErrClosedPipe
}

// Close ends kubectl and waits for it. What it has not yet sent is lost.
func (c *conn) Close() error {
	c.kill(net.ErrClosed)
	c.toPod.Close()
	c.fromPod.Close()
	<-c.kubectl.ended
	return nil
}

func (c *conn) SetDeadline(t time.Time) error {
	if err := c.SetReadDeadline(t); err != nil {
		return err
	}
	return c.SetWriteDeadline(t)
}

func (c *conn) SetReadDeadline(t time.Time) error  { return c.fromPod.SetReadDeadline(t) }
func (c *conn) SetWriteDeadline(t time.Time) error { return c.toPod.SetWriteDeadline(t) }
func (c *conn) LocalAddr() net.Addr                { return address("kubectl") }
func (c *conn) RemoteAddr() net.Addr               { return address(c.pod) }

type address string

func (a address) Network() string { return "kubectl" }
func (a address) String() string  { return string(a) }
