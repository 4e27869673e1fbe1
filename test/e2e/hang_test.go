package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/stall"
)

// suspendProcess stops a process that the test brought about, as Ctrl-Z does.
func (w *world) suspendProcess(pid int) (resume func()) {
	w.t.Helper()
	process, err := os.FindProcess(pid)
	check(w.t, err)
	check(w.t, process.Signal(syscall.SIGSTOP))
	resume = func() { _ = process.Signal(syscall.SIGCONT) } // it may have ended
	w.t.Cleanup(resume)
	w.eventually("it is suspended", stall.Process(pid).Suspended)
	return resume
}

// runOnCue starts the lane "a", whose agent waits, and runs script once cue is called.
func (w *world) runOnCue(script string, flags ...string) (p *process, cue func()) {
	w.t.Helper()
	// A file, since a suspended run would not pass on its stdin.
	dir := filepath.Join(w.dir, "cue")
	check(w.t, os.Mkdir(dir, 0o755))
	script = "echo awaiting the cue; until test -e /opt/cue/go; do sleep 0.05; done; " + script
	p = w.background(slices.Concat([]string{"run", "a", "--json", "--mount", dir + ":/opt/cue"}, flags, []string{"--", "sh", "-c", script})...)
	p.await("awaiting the cue")
	return p, func() { check(w.t, os.WriteFile(filepath.Join(dir, "go"), nil, 0o644)) }
}

// startOwnService gives the world an engine that no other test uses, with no
// images, and returns the process id of its service.
func (w *world) startOwnService() int {
	if os.Geteuid() == 0 {
		w.t.Skip("all of root's commands share one engine")
	}
	runtimeDir, err := os.MkdirTemp("/tmp", "laneward-run-") // short enough for a socket
	check(w.t, err)
	shared := w.env
	w.env = append(slices.Clip(shared), "XDG_RUNTIME_DIR="+runtimeDir, "XDG_DATA_HOME="+filepath.Join(runtimeDir, "data"))
	w.ok("gc")
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: filepath.Join(runtimeDir, "laneward/engine/podman.sock")})
	check(w.t, err)
	defer conn.Close()
	service, err := engine.PeerOf(conn)
	check(w.t, err)

	w.t.Cleanup(func() {
		w.env = shared
		_ = syscall.Kill(int(service.Pid), syscall.SIGKILL)
		// Podman keeps a process for each runtime directory, which holds its namespaces.
		if pause, err := strconv.Atoi(strings.TrimSpace(w.read(runtimeDir, "libpod/tmp/pause.pid"))); err == nil {
			_ = syscall.Kill(pause, syscall.SIGKILL)
		}
		w.ok("podman", "unshare", "rm", "-rf", runtimeDir)
	})
	return int(service.Pid)
}

func TestASuspendedPodmanIsNamed(t *testing.T) {
	w := newWorld(t)
	service := w.startOwnService()
	resume := w.suspendProcess(service)
	fix := fmt.Sprint("kill -CONT ", service)

	commands := []*process{w.background("run", "a", "--", "true"), w.background("doctor"), w.background("gc")}
	for _, p := range commands {
		r := p.wait()
		if r.code != 125 {
			t.Error(r)
		}
		w.contains(r.stderr, "waiting for Podman: process", fix)
		w.contains(r.stdout+r.stderr, "gave up waiting for Podman")
	}
	w.ok("ls")
	resume()
	w.ok("gc")
}

func TestStopNamesASuspendedRun(t *testing.T) {
	w := newWorld(t)
	run, _ := w.runOnCue("true")
	resume := w.suspendProcess(run.Process.Pid)
	for _, command := range []string{"stop", "check"} {
		r := w.laneward(command, "a")
		if r.code != 2 {
			t.Error(r)
		}
		w.contains(r.stderr, "(laneward run a), which is suspended", fmt.Sprint("kill -CONT ", run.Process.Pid))
	}
	resume()
	if r := w.report(run.wait()); r.code != 143 || r.Status != lane.Pending || !r.Stopped {
		t.Error(r)
	}
}

func TestStopDuringTheFirstImageBuild(t *testing.T) {
	w := newWorld(t)
	step := fmt.Sprint("sleep 600.", os.Getpid())
	w.write("../image/Containerfile", "FROM localhost/laneward-base:latest\nRUN echo step $((1+1)); exec "+step+"\n")
	w.configure(fmt.Sprintf(`{"image": {"containerfile": %q}}`, filepath.Join(w.dir, "image/Containerfile")))
	run := w.background("run", "a", "--", "true")
	run.await("step 2\n")
	w.contains(w.ok("stop", "a"), "stopped before the lane was made")
	if r := run.wait(); r.code != 143 {
		t.Error(r)
	}
	commandLines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range commandLines {
		if line, _ := os.ReadFile(path); strings.HasPrefix(strings.ReplaceAll(string(line), "\x00", " "), step) {
			t.Errorf("the build's step still runs: %s", path)
		}
	}
	if r := w.laneward("stop", "a"); r.code != 2 {
		t.Errorf("with no lane and nobody making it: %s", r)
	}
}

func TestStopWhileNobodyReadsTheOutput(t *testing.T) {
	w := newWorld(t)
	run := w.command("laneward", "run", "a", "--", "yes")
	output, err := run.StdoutPipe()
	check(t, err)
	check(t, run.Start())
	defer func() {
		output.Close()
		_ = run.Wait()
	}()
	_, err = output.Read(make([]byte, 1))
	check(t, err)
	w.contains(w.ok("stop", "a"), "stopped, with its work kept")
}

func TestAWaitForASuspendedHolderOfALockIsExplained(t *testing.T) {
	w := newWorld(t)
	w.ok("add", "a")
	locks, _ := filepath.Glob(filepath.Join(w.dir, "state/cache/*/git/*.lock"))
	if len(locks) == 0 {
		t.Fatal("making a lane took no lock")
	}
	var holders []*process
	for _, path := range locks {
		holder := w.start(exec.Command("flock", "--no-fork", path, "sh", "-c", "echo held; exec sleep 600"))
		holder.await("held")
		w.suspendProcess(holder.Process.Pid)
		holders = append(holders, holder)
	}
	add := w.background("add", "b")
	add.await("and is suspended; to resume it: kill -CONT")
	for _, holder := range holders {
		check(t, holder.Process.Kill())
	}
	w.must(add.wait())
}

func TestALaneOutlastsAShortageOfDescriptors(t *testing.T) {
	w := newWorld(t)
	run, cue := w.runOnCue(`
		git commit -m mine &
		echo '{"jsonrpc": "2.0", "id": 1, "method": "ping"}' | /opt/laneward/bin/laneward-guest mcp &
		curl -s http://unlisted.example.test &
		echo all have asked; wait; echo all were answered`)
	var usual unix.Rlimit
	check(t, unix.Prlimit(run.Process.Pid, unix.RLIMIT_NOFILE, nil, &usual))
	check(t, unix.Prlimit(run.Process.Pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 3, Max: usual.Max}, nil))
	cue()
	run.await("all have asked")
	time.Sleep(2 * time.Second) // the length of the shortage
	check(t, unix.Prlimit(run.Process.Pid, unix.RLIMIT_NOFILE, &usual, nil))
	run.await("all were answered")
	r := w.failed(w.report(run.wait()), lane.KindGit, "commit -m mine")
	w.contains(r.stdout, "unlisted.example.test")
}

func TestAContainerWhoseConmonWasKilledIsRemoved(t *testing.T) {
	w := newWorld(t)
	run, cue := w.runOnCue("true")
	container := strings.TrimSpace(w.ok("podman", "ps", "--quiet", "--filter=label=dev.laneward.home="+w.homeID()))
	conmon, err := strconv.Atoi(strings.TrimSpace(w.ok("podman", "inspect", "--format={{.State.ConmonPid}}", container)))
	if err != nil || conmon <= 0 {
		t.Fatal(conmon, err)
	}
	check(t, syscall.Kill(conmon, syscall.SIGKILL))
	cue()
	w.completed(w.report(run.wait()))
	w.awaitNoContainers()
}

func TestAQuickAgentIsNotTimedOutByASuspendedRun(t *testing.T) {
	const limit = 5 * time.Second
	w := newWorld(t)
	run, cue := w.runOnCue("yes | head -c 1000000; echo the end", "--timeout", limit.String())
	resume := w.suspendProcess(run.Process.Pid)
	cue()
	time.Sleep(limit + time.Second)
	resume()
	w.contains(w.completed(w.report(run.wait())).stderr, "the end")
}

func TestAQuickAgentIsNotTimedOutByAStalledReader(t *testing.T) {
	const limit = 5 * time.Second
	w := newWorld(t)
	run := w.command("laneward", "run", "a", "--timeout", limit.String(), "--", "sh", "-c", "yes @ | head -c 4000000")
	output, err := run.StdoutPipe()
	check(t, err)
	check(t, run.Start())
	_, err = output.Read(make([]byte, 1))
	check(t, err)
	time.Sleep(limit + time.Second)
	rest, err := io.ReadAll(output)
	check(t, err)
	if err := run.Wait(); err != nil || strings.Count(string(rest), "@") != 2000000-1 {
		t.Errorf("%v, after %d bytes that end %q", err, len(rest), rest[max(0, len(rest)-200):])
	}
}

func TestResultsThatCannotBeWrittenAreAnError(t *testing.T) {
	w := newWorld(t)
	w.completed(w.run("a", "echo b >> src/a.txt; echo done", "--own", "src"))
	for _, command := range []string{"ls", "ls --json", "show a", "logs a", "diff a", "exec a -- echo hello", "man", "--help", "--version"} {
		r := w.finish(w.command("sh", "-c", "laneward "+command+" > /dev/full"))
		if r.code != 125 || strings.Count(r.stderr, "no space left on device") != 1 {
			t.Error(r)
		}
	}

	// A reader that has seen enough is no error, and cuts nothing short.
	reader, closedPipe, err := os.Pipe()
	check(t, err)
	defer closedPipe.Close()
	reader.Close()
	for _, args := range [][]string{{"run", "b", "--json", "--", "echo", "hello"}, {"check", "b"}} {
		cmd := w.command("laneward", args...)
		cmd.Stdout, cmd.Stderr = closedPipe, closedPipe
		if err := cmd.Run(); err != nil {
			t.Errorf("%q into a closed pipe: %v", args, err)
		}
	}
}
