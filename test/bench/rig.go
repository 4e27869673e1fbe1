package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/util/dirtree"
)

// A rig is a person with a Laneward state and repositories of their own. Only
// the engine is shared with the caller.
type rig struct {
	ctx        context.Context
	dir        string
	bin, peers string
	probe      string
	env        []string
	origin     *origin
}

func newRig(ctx context.Context, bin, peers string) (r *rig, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	r = &rig{ctx: ctx, peers: peers, probe: filepath.Join(filepath.Dir(self), "probe")}
	if r.bin, err = filepath.Abs(bin); err != nil {
		return nil, err
	}
	// Not /tmp, which is often in memory, where no repository is.
	if r.dir, err = os.MkdirTemp("/var/tmp", "laneward-bench-"); err != nil {
		return nil, err
	}
	r.env = []string{
		"LANEWARD_HOME=" + r.path("state"), "XDG_CONFIG_HOME=" + r.path("config"),
		"SSL_CERT_FILE=" + r.path("roots.pem"), "npm_config_cafile=" + r.path("roots.pem"),
		"GOPROXY=https://" + goName, "GOSUMDB=off", "GOTOOLCHAIN=local", "GOENV=off",
		"BENCH_TOKEN=" + token, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_SYSTEM=" + os.DevNull,
		"npm_config_registry=https://" + npmName + "/", "npm_config_userconfig=" + os.DevNull,
	}
	for _, name := range []string{"PATH", "HOME", "USER", "XDG_RUNTIME_DIR", "XDG_DATA_HOME", "CONTAINERS_CONF", "CONTAINERS_STORAGE_CONF"} {
		if value, ok := os.LookupEnv(name); ok {
			r.env = append(r.env, name+"="+value)
		}
	}
	if r.origin, err = newOrigin(r.path("roots.pem")); err != nil {
		return nil, errors.Join(err, os.RemoveAll(r.dir))
	}
	return r, nil
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) close() error {
	r.origin.close()
	return r.removeFiles()
}

// apart gives a row a state, settings and repositories of its own, and frees their disk when the row ends.
func apart(measure func(*rig) error) func(*rig) error {
	return func(r *rig) (err error) {
		own := *r
		if own.dir, err = os.MkdirTemp(r.dir, "row"); err != nil {
			return err
		}
		own.env = slices.Concat(r.env, []string{"LANEWARD_HOME=" + own.path("state"), "XDG_CONFIG_HOME=" + own.path("config")})
		defer func() { err = errors.Join(err, own.removeFiles()) }()
		defer func() { err = errors.Join(err, own.removeLanes()) }()
		return measure(&own)
	}
}

func (r *rig) removeFiles() error {
	return errors.Join(dirtree.RemoveAll(home.At(r.path("state")).Data), dirtree.RemoveAll(r.dir))
}

func (r *rig) describe() error {
	engine, err := output(r.laneward(r.dir, "podman", "info", "--format", "Podman {{.Version.Version}} with {{.Host.OCIRuntime.Name}}, Linux {{.Host.Kernel}}"))
	if err == nil {
		fmt.Printf("%s, %d cores, uid %d\n", strings.TrimSpace(engine), runtime.NumCPU(), os.Geteuid())
	}
	return err
}

func (r *rig) command(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.ctx, program, args...)
	cmd.Dir, cmd.Env = dir, slices.Clip(r.env)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

func (r *rig) laneward(dir string, args ...string) *exec.Cmd {
	return r.command(dir, filepath.Join(r.bin, "laneward"), args...)
}

// output runs cmd, which must succeed, and returns its stdout.
func output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	cmd.Stderr = &stderr
	err := explain(cmd, cmd.Run(), &stderr)
	return stdout.String(), err
}

func explain(cmd *exec.Cmd, err error, stderr fmt.Stringer) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%.200s: %w\n%.2000s", cmd, err, stderr)
}

// A waiter is a command that prints a line and then waits for the end of its input.
type waiter struct {
	*exec.Cmd
	stdin  io.Closer
	stdout *bufio.Reader
	stderr bytes.Buffer
}

func startWaiter(cmd *exec.Cmd) (*waiter, error) {
	w := &waiter{Cmd: cmd}
	cmd.Stderr = &w.stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	w.stdin, w.stdout = stdin, bufio.NewReader(stdout)
	return w, cmd.Start()
}

// line returns what the command printed, or "" if it ended first; finish then says why.
func (w *waiter) line() string {
	line, _ := w.stdout.ReadString('\n')
	return line
}

func (w *waiter) finish() error {
	w.stdin.Close()
	return explain(w.Cmd, w.Wait(), &w.stderr)
}

// newID names a lane. It is unlike any other on the host, so that its processes can be found.
func newID() string { return "bench-" + strings.ToLower(rand.Text()[:10]) }

// probeFlags let a lane run /mnt/probe against the origin.
func (r *rig) probeFlags() []string {
	return []string{
		"--mount", r.probe + ":/mnt/probe",
		"--allow", bulkName, "--map-host", bulkName + ":443=" + r.origin.bulk.Addr().String(),
		"--secret", "BENCH_TOKEN=" + eventsName, "--map-host", eventsName + ":443=" + r.origin.events.Listener.Addr().String(),
	}
}

// addLane makes a lane on a repository of that many files, and returns how to run a command in it.
func (r *rig) addLane(files int, flags ...string) (in func(argv ...string) *exec.Cmd, err error) {
	id := newID()
	repo, err := r.repo(files)
	if err == nil {
		_, err = output(r.laneward(repo, slices.Concat([]string{"add", id}, flags, []string{"--", "true"})...))
	}
	return func(argv ...string) *exec.Cmd {
		return r.laneward(repo, append([]string{"exec", id, "--"}, argv...)...)
	}, err
}

// removeLanes also works after an interrupt.
func (r *rig) removeLanes() error {
	steady := *r
	steady.ctx = context.WithoutCancel(r.ctx)
	listing, err := output(steady.laneward(r.dir, "ls", "--json"))
	if err != nil {
		return err
	}
	var lanes []struct {
		ID string `json:"lane_id"`
	}
	err = json.Unmarshal([]byte(listing), &lanes)
	for _, l := range lanes {
		_, rmErr := output(steady.laneward(r.dir, "rm", "--force", l.ID))
		err = errors.Join(err, rmErr)
	}
	return err
}
