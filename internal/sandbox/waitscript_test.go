package sandbox

import (
	"errors"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// startWaitScript runs WaitScript on this machine, followed by a command that prints "ran".
func startWaitScript(t *testing.T, path string) (shell *process, finish func() string) {
	var out strings.Builder
	cmd := exec.Command("/bin/sh", "-c", WaitScript+"echo ran")
	cmd.Env, cmd.Stdout = []string{"PATH=" + path}, &out
	cmd.SysProcAttr = &unix.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	shell, err := openProcess(cmd.Process.Pid)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(shell.close)
	return shell, func() string {
		shell.awaitEnd()
		_ = unix.Kill(-shell.pid, unix.SIGKILL) // sleep, which in a container ends with the shell
		_ = cmd.Wait()                          // the output tells
		return out.String()
	}
}

func TestWaitScriptGoesOnOnlyAtTheGoAhead(t *testing.T) {
	for signal, want := range map[unix.Signal]string{goAheadSignal: "ran\n", unix.SIGTERM: ""} {
		shell, finish := startWaitScript(t, "/usr/bin:/bin")
		err := awaitWaitScript(t.Context(), shell)
		time.Sleep(50 * time.Millisecond)
		if err != nil || shell.ended() {
			t.Errorf("it did not wait: %v", err)
		}
		if err := shell.signal(signal); err != nil {
			t.Fatal(err)
		}
		if got := finish(); got != want {
			t.Errorf("after %v it printed %q", signal, got)
		}
	}
}

func TestWaitScriptThatCannotWaitEnds(t *testing.T) {
	shell, finish := startWaitScript(t, t.TempDir()) // which has no sleep
	if got := finish(); got != "" {
		t.Errorf("it printed %q", got)
	}
	if err := awaitWaitScript(t.Context(), shell); !errors.Is(err, ErrNotRunning) {
		t.Error(err)
	}
}
