// Package k8s runs remote lanes with the real binaries on a real cluster. make test-k8s runs it,
// through scripts/test-k8s, as an ordinary account in the network of scripts/test-cluster.
package k8s

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
	views "github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/test/syncbuf"
)

// rig is the directory that scripts/test-k8s has filled with the programs, the kubeconfigs and rbac.yaml.
var rig = os.Getenv("LANEWARD_K8S")

// The addresses of scripts/test-cluster.
const (
	node      = "10.99.0.1"
	registry  = node + ":5000"
	apiServer = node + ":6443"
)

// timeout bounds every wait. The first pod of a run waits for its images to be pushed and pulled.
const timeout = 10 * time.Minute

type object = map[string]any

// A world is a person with a repository, a Laneward state and a namespace of their own.
type world struct {
	t testing.TB
	// dir holds everything; repo is where commands run.
	dir, repo string
	namespace string
	env       []string
	// processes are those that run in the background. They may know why a wait was in vain.
	processes []*process
}

// newWorld makes a repository whose first commit holds files, given as pairs of path and content.
func newWorld(t testing.TB, files ...string) *world {
	t.Helper()
	if rig == "" {
		t.Skip("it takes a cluster and many minutes: make test-k8s")
	}
	dir := t.TempDir()
	w := &world{t: t, dir: dir, repo: filepath.Join(dir, "repo"), env: environment(dir)}
	w.makeNamespace()
	t.Cleanup(w.removeLanes)
	w.configure(nil, nil)
	w.write(append([]string{"README.md", "readme\n", "src/a.txt", "a\n"}, files...)...)
	w.git("init", "-q", "-b", "main")
	w.commit()
	return w
}

// environment gives commands none of the caller's variables but the engine's.
func environment(dir string) []string {
	env := []string{
		"PATH=" + filepath.Join(rig, "bin") + ":" + os.Getenv("PATH"), "LANG=C.UTF-8",
		"KUBECONFIG=" + filepath.Join(rig, "person.kubeconfig"),
		"LANEWARD_HOME=" + filepath.Join(dir, "state"), "XDG_CONFIG_HOME=" + filepath.Join(dir, "config"),
		"LANEWARD_ETC=" + filepath.Join(dir, "etc"), "LANEWARD_NOTIFY=", "CLAUDE_CONFIG_DIR=" + filepath.Join(dir, "claude"),
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_SYSTEM=" + os.DevNull,
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.test", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.test",
	}
	for _, name := range []string{"HOME", "USER", "XDG_RUNTIME_DIR"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (w *world) removeLanes() {
	for _, r := range decode[[]views.Lane](w, w.ok("ls", "--json")) {
		w.ok("stop", "--force", r.ID)
		w.ok("rm", "--force", r.ID)
	}
	w.noError(dirtree.RemoveAll(filepath.Join(w.dir, "state")))
}

// configure writes the person's own settings, with the cluster. Its keys replace the usual ones under "kubernetes".
func (w *world) configure(settings, cluster object) {
	w.t.Helper()
	kubernetes := object{"context": "test", "namespace": w.namespace, "registry": "http://" + registry + "/" + os.Getenv("USER")}
	maps.Copy(kubernetes, cluster)
	all := object{"kubernetes": kubernetes}
	maps.Copy(all, settings)
	w.write("../config/laneward/config.json", w.encode(all))
}

// commitCheck gives the repository one check, which is a shell script.
func (w *world) commitCheck(script string) {
	w.t.Helper()
	check := object{"name": "test", "command": []string{"sh", "-ec", script}}
	w.write(".laneward/project.json", w.encode(object{"version": 1, "checks": object{"lane": []object{check}}}))
	w.commit()
}

// write writes pairs of path and content into the checkout.
func (w *world) write(files ...string) {
	w.t.Helper()
	for pair := range slices.Chunk(files, 2) {
		path := filepath.Join(w.repo, pair[0])
		w.noError(os.MkdirAll(filepath.Dir(path), 0o755))
		w.noError(os.WriteFile(path, []byte(pair[1]), 0o644))
	}
}

// holds fails the test unless dir has these files, given as pairs of path and content.
func (w *world) holds(dir string, files ...string) {
	w.t.Helper()
	for pair := range slices.Chunk(files, 2) {
		if got, err := os.ReadFile(filepath.Join(dir, pair[0])); err != nil || string(got) != pair[1] {
			w.t.Errorf("%s holds %q, want %q (%v)", pair[0], got, pair[1], err)
		}
	}
}

func (w *world) commit() {
	w.t.Helper()
	w.git("add", "-A")
	w.git("commit", "-qm", "commit")
}

func (w *world) git(args ...string) string {
	w.t.Helper()
	return w.must(w.start("git", args...).wait())
}

type result struct {
	argv           []string
	code           int
	stdout, stderr string
}

func (r result) String() string {
	return fmt.Sprintf("%q exited %d\n--- stdout\n%.6000s--- stderr\n%.6000s", r.argv[1:], r.code, r.stdout, r.stderr)
}

// output may be read while a process writes it.
type output = syncbuf.Buffer

// A process is a command that runs beside the test.
type process struct {
	w              *world
	cmd            *exec.Cmd
	stdout, stderr output
	ended          chan struct{}
}

func (w *world) start(program string, args ...string) *process {
	w.t.Helper()
	p := &process{w: w, cmd: exec.Command(program, args...), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env = w.dir, w.env
	if _, err := os.Stat(w.repo); err == nil {
		p.cmd.Dir = w.repo
	}
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	w.noError(p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // the exit code tells
		close(p.ended)
	}()
	return p
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *process) wait() result {
	watchdog := time.AfterFunc(timeout, func() { _ = p.cmd.Process.Kill() })
	defer watchdog.Stop()
	<-p.ended
	return result{p.cmd.Args, p.cmd.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String()}
}

// kill sends SIGKILL and waits for the process to go.
func (p *process) kill() result {
	_ = p.cmd.Process.Kill() // it may have ended already
	p.w.processes = slices.DeleteFunc(p.w.processes, func(other *process) bool { return other == p })
	return p.wait()
}

// await waits until the process has printed text.
func (p *process) await(text string) {
	p.w.t.Helper()
	p.w.eventually(fmt.Sprintf("%q prints %q", p.cmd.Args[1:], text), func() bool {
		return strings.Contains(p.stdout.String()+p.stderr.String(), text)
	})
}

// result waits for a background process to end by itself.
func (p *process) result() result {
	p.wait()
	return p.kill()
}

// eventually waits until done. It gives up early if a background process ends without the test having asked.
func (w *world) eventually(what string, done func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(timeout); ; time.Sleep(250 * time.Millisecond) {
		isHopeless := time.Now().After(deadline) || slices.ContainsFunc(w.processes, (*process).hasEnded)
		if done() {
			return
		}
		if isHopeless {
			w.t.Fatalf("gave up waiting until %s", what)
		}
	}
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
	return w.start(filepath.Join(rig, "bin", "laneward"), args...).wait()
}

// ok runs the program, which must succeed, and returns its stdout.
func (w *world) ok(args ...string) string {
	w.t.Helper()
	return w.must(w.laneward(args...))
}

// background starts the program. If the test fails, it shows what that has printed.
func (w *world) background(args ...string) *process {
	w.t.Helper()
	p := w.start(filepath.Join(rig, "bin", "laneward"), args...)
	w.processes = append(w.processes, p)
	w.t.Cleanup(func() {
		if r := p.kill(); w.t.Failed() {
			w.t.Log(r)
		}
	})
	return p
}

func (w *world) serve() *process {
	w.t.Helper()
	p := w.background("serve", "--port=0")
	p.await("conducting")
	return p
}

// remote returns the arguments of run or add for a remote lane whose agent is a shell script.
func remote(command, id, script string, flags ...string) []string {
	return slices.Concat([]string{command, id, "--remote", "--json"}, flags, []string{"--", "sh", "-ec", script})
}

// A report is what --json printed, with how the command went.
type report struct {
	views.Lane
	result
}

func (w *world) report(r result) report {
	w.t.Helper()
	var l views.Lane
	if err := json.Unmarshal([]byte(r.stdout), &l); err != nil {
		w.t.Fatalf("%v\n%s", err, r)
	}
	return report{l, r}
}

func (w *world) show(id string) report {
	w.t.Helper()
	return w.report(w.laneward("show", id, "--json"))
}

// awaitVerdict waits until a queued lane is neither pending nor running, or has been stopped.
func (w *world) awaitVerdict(id string) (r report) {
	w.t.Helper()
	w.eventually("lane "+id+" has a verdict", func() bool {
		time.Sleep(time.Second) // each look starts a process, which takes the pods' CPU
		r = w.show(id)
		return r.Stopped || r.Status != lane.Pending && r.Status != lane.Running
	})
	return r
}

// completed fails the test unless the lane completed in that many attempts.
func (w *world) completed(r report, attempts int) report {
	w.t.Helper()
	if r.Status != lane.Completed || r.code != 0 || r.Attempts != attempts || r.Stale {
		w.t.Fatalf("the lane did not complete in attempt %d\n%s", attempts, r)
	}
	return r
}

// contains fails the test unless text holds every one of wanted.
func (w *world) contains(text string, wanted ...string) {
	w.t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			w.t.Errorf("%q is missing from:\n%.6000s", want, text)
		}
	}
}

func (w *world) noError(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) encode(value any) string {
	w.t.Helper()
	text, err := json.Marshal(value)
	w.noError(err)
	return string(text)
}

func decode[T any](w *world, text string) (value T) {
	w.t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		w.t.Fatalf("%v\n%s", err, text)
	}
	return value
}

// randomWord returns lower-case letters and digits that no other test has.
func randomWord() string { return strings.ToLower(rand.Text()[:12]) }
