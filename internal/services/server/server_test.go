package server

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/util/fault"
)

// idle returns a Server without an engine, so that a call to Podman would panic.
func idle(t *testing.T) *Server {
	t.Helper()
	s := &Server{Dir: t.TempDir()}
	check(t, os.Mkdir(s.path(runDir), 0o700))
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLinkedSocketIsNotFollowed(t *testing.T) {
	s, other := idle(t), idle(t)
	t.Chdir(other.path(runDir)) // the whole path may be too long for an address
	l, err := net.Listen("unixpacket", filepath.Base(other.socket()))
	check(t, err)
	defer l.Close()
	check(t, os.Symlink(other.socket(), s.socket()))
	if !other.Status().Running || s.Status().Running || !errors.Is(s.awaitReady(t.Context(), nil), sandbox.ErrNotRunning) {
		t.Error("only the socket itself may be reached")
	}
}

func TestLogTail(t *testing.T) {
	s := idle(t)
	log := s.path("run/log")
	check(t, os.WriteFile(log, []byte(strings.Repeat("old\n", 1000)+"\x1b[2Jlast\n"), 0o600))
	if got := s.logTail(); got != `old; old; \x1b[2Jlast` {
		t.Errorf("got %q", got)
	}
	check(t, errors.Join(os.Rename(log, s.path("private")), os.Symlink("../private", log)))
	linked := s.logTail()
	check(t, errors.Join(os.Remove(log), syscall.Mkfifo(log, 0o600)))
	if piped := s.logTail(); linked != "" || piped != "" {
		t.Errorf("read %q through a link and %q from a FIFO", linked, piped)
	}
}

func TestDataOfAnotherLoginIsRefused(t *testing.T) {
	for recorded, refused := range map[string]bool{"": false, "mine": false, "another": true} {
		s := idle(t)
		s.program.Login = "mine"
		check(t, os.WriteFile(s.path(dataReadyMark), []byte(recorded), 0o600))
		if err := s.checkLogin(); (err != nil) != refused || refused && !strings.Contains(fault.HintOf(err), "db reset") {
			t.Errorf("%q: %v", recorded, err)
		}
	}
}

func TestUnusedServerLeavesNothing(t *testing.T) {
	s := &Server{Dir: filepath.Join(t.TempDir(), "db")}
	check(t, errors.Join(s.Release(), s.Drop()))
	if s.has(".") || s.Status() != (Status{}) {
		t.Errorf("it has a directory, or the status %+v", s.Status())
	}
}

func TestServerOfARemovedLaneDoesNotStart(t *testing.T) {
	s := &Server{Dir: filepath.Join(t.TempDir(), "removed", "db")}
	if err := s.Start(t.Context()); !errors.Is(err, os.ErrNotExist) || s.has("..") {
		t.Errorf("%v, and the lane's directory is there: %t", err, s.has(".."))
	}
}
