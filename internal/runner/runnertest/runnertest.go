// Package runnertest gives a unit test a whole Runner with no Podman: a real git
// repository and store, and the fake containers of containertest. Call New, and
// call Main from TestMain.
package runnertest

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// Main runs a package's tests with none of the person's keys, proxies or settings in the environment.
func Main(m *testing.M) {
	for _, entry := range os.Environ() {
		if name := environ.Name(entry); !slices.Contains([]string{"PATH", "HOME", "TMPDIR", "LANEWARD_NO_SKIP"}, name) {
			os.Unsetenv(name)
		}
	}
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "LANEWARD_ETC"} {
		os.Setenv(name, filepath.Join(os.TempDir(), "laneward-no-agent-settings"))
	}
	gittest.Main(m)
}

// Fixture is one person with one repository.
type Fixture struct {
	Runner  *runner.Runner
	Runtime *containertest.Runtime
	// Repo is the person's checkout.
	Repo string

	t        testing.TB
	mu       sync.Mutex
	messages strings.Builder
}

// New makes a repository whose one commit holds files, and an empty state. Settings go in files[config.ProjectFile].
func New(t testing.TB, files gittest.Files) *Fixture {
	t.Helper()
	dir := gittest.TempDir(t)
	f := &Fixture{Runtime: containertest.New(t), Repo: filepath.Join(dir, "repo"), t: t}
	gittest.Git(t, dir, "init", "--quiet", "--initial-branch=main", f.Repo)
	gittest.Commit(t, f.Repo, files)

	state := filepath.Join(dir, "state")
	r, err := runner.Open(t.Context(), runner.Options{
		Dirs:     home.Dirs{State: state, Data: state, Logs: filepath.Join(state, "logs"), Config: filepath.Join(dir, "config")},
		Progress: progress.Reporter{Step: f.record, Warn: f.record, Output: io.Discard},
		Version:  "test", Runtime: f.Runtime,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	f.Runner = r
	return f
}

func (f *Fixture) record(laneID, message string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	fmt.Fprintf(&f.messages, "%s: %s\n", laneID, message)
}

// Messages returns every step and warning so far, a line each, after the id of its lane.
func (f *Fixture) Messages() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.messages.String()
}

// Request asks for a lane that owns src. Its agent runs the lines of script; see containertest for the commands.
func (f *Fixture) Request(id string, script ...string) runner.Request {
	return runner.Request{ID: id, Dir: f.Repo, Spec: lane.Spec{Owned: ownership.Owned{"src"}, Command: append([]string{"do"}, script...)}}
}

// Run runs a lane to its verdict, and fails the test on an error.
func (f *Fixture) Run(req runner.Request) *report.Lane {
	f.t.Helper()
	result, err := f.Runner.Run(f.t.Context(), req, container.Streams{Stdout: io.Discard})
	if err != nil {
		f.t.Fatalf("run %s: %v\n%s", req.ID, err, f.Messages())
	}
	return result
}

// Add queues a lane, and fails the test on an error.
func (f *Fixture) Add(req runner.Request) *report.Lane {
	f.t.Helper()
	result, err := f.Runner.Add(f.t.Context(), req)
	if err != nil {
		f.t.Fatalf("add %s: %v\n%s", req.ID, err, f.Messages())
	}
	return result
}

// Lane returns a lane's record as it is stored.
func (f *Fixture) Lane(id string) *lane.Lane {
	f.t.Helper()
	l, err := f.Runner.Store.Get(f.t.Context(), id)
	if err != nil {
		f.t.Fatal(err)
	}
	return l
}

// WantMessage fails the test unless a step or a warning so far has those words in it.
func (f *Fixture) WantMessage(words string) {
	f.t.Helper()
	if !strings.Contains(f.Messages(), words) {
		f.t.Errorf("no message says %q:\n%s", words, f.Messages())
	}
}

// WantRefused fails the test unless err blames the input, and has those words in it or in its hint.
func WantRefused(t testing.TB, err error, words string) {
	t.Helper()
	if !fault.IsInput(err) || !strings.Contains(fault.Line(err, "; "), words) {
		t.Errorf("got %v, want a refusal that says %q", err, words)
	}
}
