package engine

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/filelock"
	"github.com/laneward/laneward/internal/util/stall"
)

func TestOnlyAnObstacleThatLastsEndsACall(t *testing.T) {
	suspended := obstacle{process: 7, why: "it is suspended", fix: "resume it", limit: checksWhenSuspended}
	takesAnHour := func(ctx context.Context) error {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Hour):
			return nil
		}
	}
	synctest.Test(t, func(t *testing.T) {
		e := new(Engine)
		checks := 0
		nowAndThen := func(context.Context) obstacle {
			checks++
			if checks%checksWhenSuspended == 0 {
				return obstacle{}
			}
			return suspended
		}
		if err := e.watched(t.Context(), nowAndThen, takesAnHour); err != nil {
			t.Errorf("a long call with short suspensions: %v", err)
		}

		always := func(context.Context) obstacle {
			checks++
			return suspended
		}
		for _, want := range []int{checksWhenSuspended, 1} {
			checks = 0
			err := e.watched(t.Context(), always, takesAnHour)
			if !errors.Is(err, ErrStuck) || fault.HintOf(err) != "resume it" || checks != want {
				t.Errorf("after %d checks, where %d were due: %v", checks, want, err)
			}
		}
	})
}

// TestMain lets this program stand in for Podman's service, or for the holder of a lock.
func TestMain(m *testing.M) {
	role, path, _ := strings.Cut(os.Getenv("STAND_IN"), " ")
	switch role {
	case "":
		os.Exit(m.Run())
	case "locks":
		unlock, err := filelock.Wait(context.Background(), path)
		if err != nil {
			panic(err)
		}
		defer unlock()
	default:
		l, err := net.Listen("unix", path)
		if err != nil {
			panic(err)
		}
		defer l.Close()
		if role == "answers" {
			go func() { _ = http.Serve(l, http.NotFoundHandler()) }()
		}
		if role == "spins" {
			go func() {
				for {
					os.Getpid()
				}
			}()
		}
	}
	os.Stdout.WriteString("ready\n")
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// standIn starts this program in a role, and returns a function that waits until it plays it.
func standIn(t *testing.T, role, path string) (cmd *exec.Cmd, awaitReady func()) {
	cmd = exec.Command(os.Args[0])
	cmd.Env = []string{"STAND_IN=" + role + " " + path}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	_, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return cmd, func() {
		if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
			t.Fatal(err)
		}
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func TestAStuckServiceIsToldFromABusyOrSlowOne(t *testing.T) {
	serve := func(role string) (*Engine, *exec.Cmd) {
		dir, err := os.MkdirTemp("/tmp", "engine-") // short enough for a socket
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { os.RemoveAll(dir) })
		t.Setenv("XDG_RUNTIME_DIR", dir)
		e := &Engine{UID: os.Geteuid()}
		if err := e.MakeRuntimeDir(); err != nil {
			t.Fatal(err)
		}
		cmd, awaitReady := standIn(t, role, e.socket())
		awaitReady()
		return e, cmd
	}
	for _, role := range []string{"answers", "spins"} {
		e, service := serve(role)
		eventually(t, "a service that "+role+" is left alone", func() bool { return e.checkService(t.Context()) == obstacle{} })
		signalGroup(service, syscall.SIGSTOP)
		eventually(t, "it is seen to be suspended", func() bool {
			found := e.checkService(t.Context())
			return int(found.process) == service.Process.Pid && found.limit == checksWhenSuspended
		})
	}
	e, _ := serve("sleeps")
	eventually(t, "a service that does nothing is seen to be deaf", func() bool { return e.checkService(t.Context()).limit == checksWhenUnresponsive })
}

func TestACommandIsStuckOnlyBehindASuspendedHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "storage.lock")
	holder, awaitReady := standIn(t, "locks", path)
	awaitReady()
	waiter, _ := standIn(t, "locks", path)
	bystander, awaitReady := standIn(t, "locks", path+".other")
	awaitReady()

	signalGroup(holder, syscall.SIGSTOP)
	eventually(t, "the holder is named", func() bool { return int(checkCommand(waiter).process) == holder.Process.Pid })
	if found := checkCommand(bystander); found != (obstacle{}) {
		t.Errorf("a command that needs nothing of the holder: %s", found.why)
	}
	signalGroup(holder, syscall.SIGCONT)
	eventually(t, "the holder is resumed", func() bool { return !stall.Process(holder.Process.Pid).Suspended() })
	if found := checkCommand(waiter); found != (obstacle{}) {
		t.Errorf("behind a holder that is at work: %s", found.why)
	}
}
