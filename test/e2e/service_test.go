package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/conductor/unit"
	"github.com/laneward/laneward/internal/lane"
)

// serviceStatus is what `service status --json` prints.
type serviceStatus struct {
	Unit                          string `json:"unit_path"`
	Installed, Enabled, Lingering bool
	State                         string
	PID                           int
}

func TestRootServiceSaysWhatToDoInstead(t *testing.T) {
	w := newWorld(t)
	switch {
	case os.Geteuid() == 0:
		w.refused("hint: install it from your own account", "service", "install")
	case findEngine(t).ManagerDir() == "":
		w.refused("hint: start one: sudo loginctl enable-linger", "service", "install")
	default:
		w.env = append(w.env, "MAX_ACTIVE_LANES=none")
		w.refused("MAX_ACTIVE_LANES", "service", "install")
	}
}

// An account has one unit, so one test goes through its whole life.
func TestSystemdQuadletServiceRunsUnattended(t *testing.T) {
	w, e := newWorld(t, ignoreRelease...), findEngine(t)
	status := func(r result) serviceStatus { return decode[serviceStatus](w, r.stdout) }
	if r := w.laneward("service", "status", "--json"); r.code != 1 || status(r).Installed {
		t.Fatalf("this account has a service of its own, which the test would replace\n%s", r)
	}
	systemctl := func(verb string) {
		t.Helper()
		_, err := e.Systemctl(t.Context(), verb, unit.Name)
		check(t, err)
	}

	odd := filepath.Join(w.dir, `50%h of $HOME ${USER}`)
	check(t, os.CopyFS(odd, os.DirFS(bin)))
	install := func(flags ...string) result {
		return w.finish(w.command(filepath.Join(odd, "laneward"), append([]string{"service", "install"}, flags...)...))
	}
	settings := []string{"LANEWARD_LOG_DIR=" + odd + `/"logs" \n`, "LANEWARD_NOTIFY=", "LANEWARD_MODEL_FAST=a\nExecStartPost=/bin/false", "MAX_ACTIVE_LANES=2"}
	w.env = slices.Concat(w.env, settings, []string{"API_TOKEN=made-up", "PIP_INDEX_URL=https://me:made-up@pypi.example.test"})
	t.Cleanup(func() { w.ok("service", "uninstall") })

	taken, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer taken.Close()
	if r := install("--port", fmt.Sprint(taken.Addr().(*net.TCPAddr).Port)); r.code != 125 || !strings.Contains(r.stderr, "did not start") {
		t.Fatal(r)
	}
	r := install("--port=0")
	w.contains(w.must(r)+r.stderr, "running as process", "lingering", "PIP_INDEX_URL holds a password")
	first := status(w.laneward("service", "status", "--json"))
	if first.State != "active" || !first.Enabled || first.Lingering == strings.Contains(r.stdout, "sudo loginctl enable-linger "+e.Name) {
		t.Errorf("got %+v\n%s", first, r)
	}
	environ := w.read("/proc", fmt.Sprint(first.PID), "environ")
	for _, entry := range append(settings, w.env[0]) {
		w.contains(environ, entry+"\x00")
	}
	if strings.Contains(environ+w.read(first.Unit), "made-up") {
		t.Error("the service got a secret")
	}

	w.add("db", `exec bash -ec 'exec 3<>/dev/tcp/127.0.0.1/5432; printf "\0\0\0\10\4\322\26\57" >&3; test $(head -c1 <&3) = S'`, "--db")
	if r := w.awaitStatus("db", lane.Completed); r.Database == nil || r.Database.StartedBy != "quadlet" {
		t.Error(r)
	}

	w.add("queued", "echo edit >> src/edits; "+untilReleased, "--own", "src", "--attempts", "1", "--db")
	terminal := w.background("run", "terminal", "--json", "--", "sh", "-c", untilReleased)
	terminal.await("waiting\n")
	w.awaitWaiting("queued", 1)
	systemctl("stop")
	if l, err := w.store().Get(t.Context(), "queued"); err != nil || l.Status != lane.Pending || l.Attempts != 0 || l.Paused {
		t.Fatalf("it was not handed back: %+v, %v", l, err)
	}
	if left := databaseContainers(t, w.homeID(), "{{.Names}}"); left != "" {
		t.Errorf("%s is left", left)
	}
	w.release("terminal")
	w.completed(w.report(terminal.wait()))

	systemctl("start")
	w.awaitWaiting("queued", 2)
	pid := status(w.laneward("service", "status", "--json")).PID
	if pid <= 1 {
		t.Fatalf("the service has pid %d", pid)
	}
	check(t, syscall.Kill(pid, syscall.SIGKILL))
	w.awaitWaiting("queued", 3)
	w.release("queued")
	w.awaitStatus("queued", lane.Completed)

	w.contains(w.ok("service", "uninstall"), "your lanes are kept")
	if after := status(w.laneward("service", "status", "--json")); after.Installed || after.Enabled || after.PID != 0 {
		t.Errorf("got %+v", after)
	}
	if r := w.show("queued"); r.Attempts != 1 || w.read(r.Worktree, "src/edits") != strings.Repeat("edit\n", 3) {
		t.Error(r)
	}
	conductor := w.conduct()
	w.refused("a conductor is running already", "service", "install")
	conductor.end(syscall.SIGTERM)
}
