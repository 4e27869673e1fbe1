// Package e2e runs the real binaries against real containers.
package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
	views "github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/test/syncbuf"
)

// bin holds the programs under test; it is empty if the tests may not run.
var bin string

func TestMain(m *testing.M) {
	if os.Getenv("LANEWARD_E2E") == "" {
		fmt.Println("these tests need real containers; run them with: make test")
		os.Exit(m.Run())
	}
	// Under nohup or in a script's background, commands would inherit deaf ears.
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
	code, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(code)
}

func buildAndRun(m *testing.M) (code int, err error) {
	if bin, err = os.MkdirTemp("", "laneward-bin-"); err != nil {
		return 1, err
	}
	defer os.RemoveAll(bin)
	for _, argv := range [][]string{
		{"go", "build", "-trimpath", "-buildvcs=false", fmt.Sprint("-race=", raceEnabled()), "-o", bin, "../../cmd/laneward"},
		{"env", "CGO_ENABLED=0", "go", "build", "-trimpath", "-buildvcs=false", "-o", bin, "../../cmd/laneward-guest"},
		{filepath.Join(bin, "laneward"), "setup", "--offline"},
	} {
		if out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput(); err != nil {
			return 1, fmt.Errorf("%v: %w\n%s", argv, err, out)
		}
	}
	code = m.Run()
	if err := reportedRaces(); err != nil {
		return 1, err
	}
	return code, nil
}

func needContainers(t testing.TB) {
	t.Helper()
	if bin == "" {
		t.Skip("needs real containers; run it with: make test")
	}
}

// A world is a person with a repository and a Laneward state of their own.
// Only the engine is shared between tests.
type world struct {
	t testing.TB
	// dir holds everything; repo is where commands run.
	dir, repo string
	env       []string
}

// environment gives commands none of the caller's variables but the engine's.
func environment(dir string) []string {
	env := []string{
		"PATH=" + bin + ":" + os.Getenv("PATH"), "LANG=C.UTF-8", "TERM=xterm", raceOptions(),
		"LANEWARD_HOME=" + filepath.Join(dir, "state"), "XDG_CONFIG_HOME=" + filepath.Join(dir, "config"),
		"CLAUDE_CONFIG_DIR=" + filepath.Join(dir, "claude"), "CODEX_HOME=" + filepath.Join(dir, "codex"), "GEMINI_CLI_HOME=" + dir, // for agent_files
		"LANEWARD_ETC=" + filepath.Join(dir, "etc"), // or a gateway that this machine names would get the tests' traffic
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_SYSTEM=" + os.DevNull,
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.test", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.test",
	}
	for _, name := range []string{"HOME", "USER", "XDG_RUNTIME_DIR", "XDG_DATA_HOME", "CONTAINERS_CONF", "CONTAINERS_STORAGE_CONF"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// newWorld makes a repository whose first commit holds files, given as pairs
// of path and content. The test runs in parallel with others.
func newWorld(t testing.TB, files ...string) *world {
	t.Helper()
	needContainers(t)
	if t, ok := t.(*testing.T); ok {
		t.Parallel()
	}
	dir := t.TempDir()
	w := &world{t: t, dir: dir, repo: filepath.Join(dir, "repo"), env: environment(dir)}
	t.Cleanup(w.removeLanes)
	w.write(append([]string{"README.md", "readme\n", "src/a.txt", "a\n"}, files...)...)
	w.git("init", "-q", "-b", "main")
	w.commit()
	return w
}

func (w *world) removeLanes() {
	w.repo = w.dir
	for _, r := range decode[[]report](w, w.ok("ls", "--json")) {
		w.ok("stop", r.ID)
		w.ok("rm", "--force", r.ID)
	}
	// gc would also prune the images of whoever else uses this engine.
	data := filepath.Join(w.dir, "state") // its caches may be read-only, as Go's modules are
	if os.Geteuid() == 0 {
		data = w.dataDir() // outside the test's directory
	}
	if err := dirtree.RemoveAll(data); err != nil {
		w.t.Error(err)
	}
}

// write writes pairs of path and content into the checkout; a #! line makes a file executable.
func (w *world) write(files ...string) {
	w.t.Helper()
	for pair := range slices.Chunk(files, 2) {
		path, mode := filepath.Join(w.repo, pair[0]), os.FileMode(0o644)
		if strings.HasPrefix(pair[1], "#!") {
			mode = 0o755
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(pair[1]), mode)); err != nil {
			w.t.Fatal(err)
		}
	}
}

// configure writes the person's own settings.
func (w *world) configure(settings string) { w.write("../config/laneward/config.json", settings) }

func (w *world) commit() {
	w.t.Helper()
	w.git("add", "-A")
	w.git("commit", "-qm", "commit")
}

func (w *world) git(args ...string) string {
	w.t.Helper()
	return strings.TrimSpace(w.must(w.finish(w.command("git", args...))))
}

func (w *world) command(program string, args ...string) *exec.Cmd {
	if program == "laneward" {
		program = filepath.Join(bin, program)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = w.repo, w.env
	return cmd
}

type result struct {
	argv           []string
	code           int
	stdout, stderr string
}

func (r result) String() string {
	return fmt.Sprintf("%q exited %d\n--- stdout\n%.4000s--- stderr\n%.4000s", r.argv[1:], r.code, r.stdout, r.stderr)
}

// output may be read while a process writes it.
type output = syncbuf.Buffer

// A process is a command that runs beside the test.
type process struct {
	*exec.Cmd
	w              *world
	stdout, stderr output
}

func (w *world) start(cmd *exec.Cmd) *process {
	w.t.Helper()
	p := &process{Cmd: cmd, w: w}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	if err := cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { _ = cmd.Process.Kill() })
	return p
}

func (p *process) wait() result {
	watchdog := time.AfterFunc(5*time.Minute, func() { _ = p.Process.Kill() })
	defer watchdog.Stop()
	_ = p.Wait() // the exit code tells
	return result{p.Args, p.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String()}
}

// await waits until the process has printed text.
func (p *process) await(text string) {
	p.w.t.Helper()
	p.w.eventually(fmt.Sprintf("%q prints %q", p.Args[1:], text), func() bool { return strings.Contains(p.stdout.String()+p.stderr.String(), text) }, &p.stderr)
}

func (w *world) eventually(what string, done func() bool, context ...any) {
	w.t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting until %s\n%s", what, fmt.Sprint(context...))
		}
	}
}

func (w *world) finish(cmd *exec.Cmd) result {
	w.t.Helper()
	return w.start(cmd).wait()
}

func (w *world) must(r result) string {
	w.t.Helper()
	if r.code != 0 {
		w.t.Fatal(r)
	}
	return r.stdout
}

// laneward runs the program to its end.
func (w *world) laneward(args ...string) result {
	w.t.Helper()
	return w.finish(w.command("laneward", args...))
}

// background starts the program.
func (w *world) background(args ...string) *process {
	w.t.Helper()
	return w.start(w.command("laneward", args...))
}

// ok runs the program, which must succeed, and returns its stdout.
func (w *world) ok(args ...string) string {
	w.t.Helper()
	return w.must(w.laneward(args...))
}

// sh runs a shell script in a lane, with no verdict.
func (w *world) sh(id, script string) result {
	w.t.Helper()
	return w.laneward("exec", id, "--", "sh", "-ec", script)
}

// A report is what --json printed, with how the command went.
type report struct {
	views.Lane
	result
}

// run runs a lane whose agent is a shell script. The agent's output is in stderr.
func (w *world) run(id, script string, flags ...string) report {
	w.t.Helper()
	return w.report(w.laneward(slices.Concat([]string{"run", id, "--json"}, flags, []string{"--", "sh", "-ec", script})...))
}

func (w *world) show(id string) report {
	w.t.Helper()
	return w.report(w.laneward("show", id, "--json"))
}

func (w *world) report(res result) report {
	w.t.Helper()
	r := report{result: res}
	if err := json.Unmarshal([]byte(res.stdout), &r.Lane); err != nil {
		w.t.Fatalf("%v\n%s", err, res)
	}
	return r
}

func decode[T any](w *world, text string) (value T) {
	w.t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		w.t.Fatalf("%v\n%s", err, text)
	}
	return value
}

// completed fails the test unless the lane completed.
func (w *world) completed(r report) report {
	w.t.Helper()
	if r.Status != lane.Completed || r.code != 0 {
		w.t.Fatalf("the lane did not complete\n%s", r)
	}
	return r
}

// failed fails the test unless the lane failed for a reason of that kind which holds detail.
func (w *world) failed(r report, kind lane.Kind, detail string) report {
	w.t.Helper()
	if r.Status != lane.Failed || r.code != 1 || !slices.ContainsFunc(r.Reasons, func(reason lane.Reason) bool {
		return reason.Kind == kind && strings.Contains(reason.Detail, detail)
	}) {
		w.t.Fatalf("the lane did not fail for %s %q\n%s", kind, detail, r)
	}
	return r
}

// contains fails the test unless text holds every one of wanted.
func (w *world) contains(text string, wanted ...string) {
	w.t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			w.t.Errorf("%q is missing from:\n%.4000s", want, text)
		}
	}
}

func (w *world) read(path ...string) string {
	w.t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		w.t.Fatal(err)
	}
	return string(data)
}

func exists(path ...string) bool {
	_, err := os.Lstat(filepath.Join(path...))
	return err == nil
}
