package kube

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// connect connects with a context that ends at once, which must not end the connection.
func connect(t *testing.T) net.Conn {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	conn, err := cluster.Connect(ctx, "a-pod")
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestConnectCarriesBytesUntilClosed(t *testing.T) {
	kubectl := newKubectl(t, `echo $$ >"$dir/pid"; exec cat`)
	conn := connect(t)
	sent := bytes.Repeat([]byte("\x00\r\n\xff"), 1<<18)
	go func() { _, _ = conn.Write(sent) }() // a failure shows in what is read
	got := make([]byte, len(sent))
	if _, err := io.ReadFull(conn, got); err != nil || !bytes.Equal(got, sent) {
		t.Fatalf("the bytes differ: %v", err)
	}
	if call := kubectl.read("calls"); !strings.HasSuffix(call, "exec --stdin --container=laneward pod/a-pod -- laneward pod connect") {
		t.Errorf("got %s", call)
	}

	must(t, conn.SetDeadline(time.Now()))
	if _, err := conn.Read(got); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("after the deadline: %v", err)
	}
	pid, err := strconv.Atoi(kubectl.read("pid"))
	must(t, err)
	if group, err := syscall.Getpgid(pid); err != nil || group != pid {
		t.Errorf("kubectl is in the group %d, where Ctrl-C reaches it: %v", group, err)
	}

	must(t, conn.Close())
	if _, err := conn.Read(got); !errors.Is(err, net.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
	if _, err := syscall.Getpgid(pid); err == nil {
		t.Error("kubectl was not reaped")
	}
}

func TestConnectionSaysWhyKubectlEnded(t *testing.T) {
	newKubectl(t, `printf last; echo 'error: lost connection: connection reset by peer' >&2; exit 1`)
	conn := connect(t)
	got, err := io.ReadAll(conn)
	if string(got) != "last" || !errors.Is(err, ErrUnreachable) {
		t.Errorf("got %q, %v", got, err)
	}
	_, err = conn.Write([]byte("more"))
	wantError(t, err, "reset by peer")
}

func TestKubectlEndsWhenWeAreKilled(t *testing.T) {
	const victim = "LANEWARD_TEST_BE_KILLED"
	if os.Getenv(victim) != "" {
		_, err := connect(t).Read(make([]byte, 1))
		must(t, err)
		must(t, syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}
	kubectl := newKubectl(t, `echo $$ >"$dir/pid"; echo; exec sleep 60`)
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), victim+"=1")
	wantError(t, cmd.Run(), "killed")
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		stat, err := os.ReadFile("/proc/" + kubectl.read("pid") + "/stat")
		if err != nil || bytes.Contains(stat, []byte(") Z ")) {
			return
		}
	}
	t.Error("kubectl still runs")
}
