package sandbox

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/guest/control"
	"github.com/laneward/laneward/test/prereq"
)

// vanish is the exit code at which localGuest reports none, as when a container dies.
const vanish = 99

// localGuest returns a Sandbox whose guest runs a shell script on this machine.
// It keeps the script's output open, as something that outlived it could.
func localGuest(t *testing.T, script string) *Sandbox {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	host, guest := os.NewFile(uintptr(pair[0]), "host"), os.NewFile(uintptr(pair[1]), "guest")
	defer host.Close()
	conn, err := net.FileConn(host)
	if err != nil {
		t.Fatal(err)
	}
	pipe := func() (r, w *os.File) {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { control.CloseAll([]*os.File{r, w}) })
		return r, w
	}
	statusOut, status := pipe()
	_, stdin := pipe()
	stdoutOut, stdout := pipe()
	if err := control.Send(guest, control.Reply{}, statusOut, stdin, stdoutOut); err != nil {
		t.Fatal(err)
	}

	cmd := exec.Command("sh", "-c", script)
	cmd.Stdout, cmd.SysProcAttr = stdout, &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		conn.Close()
	})
	go func() {
		defer status.Close()
		_ = cmd.Wait() // the exit code tells
		if code := cmd.ProcessState.ExitCode(); code != vanish {
			_, _ = status.Write([]byte{byte(code)})
		}
	}()
	go func() {
		defer guest.Close()
		for {
			var request control.Request
			if _, err := control.Receive(guest, &request); err != nil {
				return
			}
			if request.Signal != 0 {
				_ = syscall.Kill(-cmd.Process.Pid, request.Signal)
				_ = control.Send(guest, control.Reply{})
			}
		}
	}()
	return &Sandbox{guest: &guestConn{conn: conn.(*net.UnixConn)}}
}

// A slowReader counts bytes, with no lock, so that the race detector sees a write after Run.
type slowReader struct {
	first, each time.Duration
	count       int
}

func (r *slowReader) Write(p []byte) (int, error) {
	if r.count == 0 {
		time.Sleep(r.first)
	}
	time.Sleep(r.each)
	r.count += len(p)
	return len(p), nil
}

func TestALimitCountsOnlyTheCommandsOwnTime(t *testing.T) {
	prereq.Slow(t)
	const limit = 3 * time.Second
	cases := map[string]struct {
		script string
		reader slowReader
		bytes  int
		err    error
	}{
		"ended, with output unread":   {"head -c 50000 /dev/zero", slowReader{first: limit + 2*time.Second}, 50000, nil},
		"behind a stalled reader":     {"head -c 30000000 /dev/zero", slowReader{first: limit + time.Second}, 30000000, nil},
		"behind a slow reader":        {"head -c 3000000 /dev/zero", slowReader{each: 50 * time.Millisecond}, 3000000, nil},
		"overruns":                    {"echo begun; exec sleep 600", slowReader{}, 6, ErrTimeout},
		"floods":                      {"exec yes", slowReader{each: time.Millisecond}, -1, ErrTimeout},
		"its container ends under it": {"head -c 300000 /dev/zero; exit 99", slowReader{each: 50 * time.Millisecond}, 300000, ErrEndedEarly},
	}
	// They mostly sleep, so they all run at once, whatever -parallel says.
	done := make(chan struct{})
	for name, c := range cases {
		s := localGuest(t, c.script)
		go func() {
			defer func() { done <- struct{}{} }()
			_, err := s.Run(t.Context(), Command{Stdout: &c.reader, Timeout: limit})
			if !errors.Is(err, c.err) || c.bytes >= 0 && c.reader.count != c.bytes {
				t.Errorf("%s: %d bytes, %v", name, c.reader.count, err)
			}
		}()
	}
	for range cases {
		<-done
	}
}

func TestAStalledReaderExcusesNoCommandThatItDoesNotHoldUp(t *testing.T) {
	stopped := t.TempDir() + "/stopped"
	s := localGuest(t, "trap 'touch "+stopped+"; exit' TERM; echo one; sleep 0.2; echo two; sleep 600 & wait")
	reader, writer := io.Pipe()
	var got bytes.Buffer
	read := make(chan struct{})
	go func() {
		defer close(read)
		for deadline := time.Now().Add(time.Minute); unix.Access(stopped, unix.F_OK) != nil; time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Error("it was not stopped while its output was unread")
				break
			}
		}
		_, _ = got.ReadFrom(reader)
	}()
	_, err := s.Run(t.Context(), Command{Stdout: writer, Timeout: 2 * time.Second})
	writer.Close()
	<-read
	if !errors.Is(err, ErrTimeout) || got.String() != "one\ntwo\n" {
		t.Errorf("got %q, %v", &got, err)
	}
}

func TestACommandIsAskedToEndUnlessItIsKilledAtOnce(t *testing.T) {
	for killAtOnce, want := range map[bool]int{false: 7, true: 255} { // localGuest gives 255 for any signal
		ctx, cancel := context.WithCancel(t.Context())
		s := localGuest(t, "trap 'exit 7' TERM; echo ready; while :; do sleep 0.1; done")
		code, _ := s.Run(ctx, Command{Stdout: cancelOnWrite(cancel), KillAtOnce: killAtOnce})
		if code != want {
			t.Errorf("with KillAtOnce %t it exited %d, want %d", killAtOnce, code, want)
		}
	}
}

type cancelOnWrite context.CancelFunc

func (cancel cancelOnWrite) Write(p []byte) (int, error) {
	cancel()
	return len(p), nil
}
