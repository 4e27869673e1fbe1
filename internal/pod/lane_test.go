package pod_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/conductor"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

const wantsNew = `{"version": 1, "checks": {"lane": [{"name": "test", "command": ["grep", "new", "src/a.txt"]}]}}`

func (f *fixture) logs() string {
	f.t.Helper()
	var text strings.Builder
	if err := f.Runner.Reports.Logs(f.t.Context(), "fix", 0, &text, false); err != nil {
		f.t.Fatal(err)
	}
	return text.String()
}

func (f *fixture) runQueued() *report.Lane {
	f.t.Helper()
	result, err := f.Runner.RunQueued(f.t.Context(), "fix", false)
	if err != nil {
		f.t.Fatalf("%v\n%s", err, f.Messages())
	}
	return result
}

func TestResultComesHome(t *testing.T) {
	f := newFixture(t, gittest.Files{config.ProjectFile: wantsNew})
	got := f.Run(f.remote("fix", "echo working", "write src/a.txt new"))

	if got.Status != lane.Completed || got.Attempts != 1 || !slices.Equal(got.Changed, []string{"src/a.txt"}) || got.Checks[0].Status != lane.CheckPassed {
		t.Errorf("got %+v", got)
	}
	if shown, err := f.Runner.Reports.Show(t.Context(), "fix"); err != nil || shown.Stale || f.fileA() != "new\n" {
		t.Errorf("the worktree is not what was judged: %+v, %v", shown, err)
	}
	if log := f.logs(); strings.Count(log, "\nworking\n") != 1 {
		t.Errorf("its log is %q", log)
	}
	if created, left := f.cluster.jobs(); len(created) != 1 || left != 0 || f.Lane("fix").Job != nil {
		t.Errorf("%d Jobs were made, and %d are left", len(created), left)
	}
	if started := len(f.Runtime.Specs()); started != 0 {
		t.Errorf("%d containers started at home", started)
	}
}

func TestEveryAttemptIsInTheHistory(t *testing.T) {
	f := newFixture(t, gittest.Files{config.ProjectFile: wantsNew})
	runs := 0
	f.cluster.runtime.Programs["improve"] = func(call *containertest.Call, _ []string) int {
		runs++
		return call.Run("write", "src/a.txt", []string{"first", "second", "new"}[runs-1])
	}
	f.Add(f.remote("fix", "improve"))
	if got := f.runQueued(); got.Status != lane.Completed || got.Attempts != 3 {
		t.Fatalf("got %+v", got)
	}
	attempts, err := f.Runner.Store.Attempts(t.Context(), "fix")
	if err != nil || len(attempts) != 3 {
		t.Fatalf("got %+v, %v", attempts, err)
	}
	for i, attempt := range attempts {
		hasFailed := len(attempt.Verdicts) == 1 && len(attempt.Verdicts[0].Reasons) > 0
		if len(attempt.Verdicts) != 1 || hasFailed != (i < 2) || attempt.Result.ExitCode == nil {
			t.Errorf("attempt %d is %+v", i+1, attempt)
		}
	}
	if log := f.logs(); strings.Count(log, ": do improve") != 3 {
		t.Errorf("its log is %q", log)
	}
}

func TestNextPodGoesOnFromTheLast(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	f.cluster.runtime.Programs["ask-once"] = func(call *containertest.Call, _ []string) int {
		note := filepath.Join(call.Spec.Home, ".session")
		if _, err := os.Stat(note); err == nil {
			return call.Run("do", "cat", "grep begun src/a.txt")
		}
		writeFile(t, note, "asked")
		return call.Run("do", "write src/a.txt begun", "exit 10")
	}
	if got := f.Run(f.remote("fix", "ask-once")); got.Status != lane.WaitingApproval {
		t.Fatalf("got %+v", got)
	}
	if _, err := f.Runner.Decide(t.Context(), "fix", true, "use the blue one", "test"); err != nil {
		t.Fatal(err)
	}
	if got := f.runQueued(); got.Status != lane.Completed || got.Attempts != 2 || !strings.Contains(f.logs(), "use the blue one") {
		t.Errorf("got %+v\n%s", got, f.logs())
	}
}

func TestLaterLaneStartsFromARemoteOne(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	f.Run(f.remote("first", "write src/a.txt new"))
	second := f.remote("second", "write src/b.txt more", "grep new src/a.txt")
	second.Spec.After = []string{"first"}
	if got := f.Run(second); got.Status != lane.Completed || !slices.Equal(got.Changed, []string{"src/b.txt"}) {
		t.Errorf("got %+v", got)
	}
}

func TestRevisionReachesARunningPod(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	reached, open := f.gate()
	f.Add(f.remote("fix", "cat", "gate"))
	f.conduct()
	<-reached
	if _, err := f.Runner.Revise(t.Context(), "fix", "make it shorter", "test"); err != nil {
		t.Fatal(err)
	}
	open()
	eventually(t, "it is completed", func() bool { return f.Lane("fix").Status == lane.Completed })
	if l := f.Lane("fix"); l.Attempts != 2 || l.HasUnreadRevision() || !strings.Contains(f.logs(), "make it shorter") {
		t.Errorf("got %+v\n%s", l, f.logs())
	}
}

// conduct runs a conductor with one slot on this machine. stop ends it, as a shutdown does.
func (f *fixture) conduct() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	c := &conductor.Conductor{Runner: f.Runner, Slots: 1, Ended: func(string, *report.Lane, error) {}, Warn: func(_, message string) { f.t.Error(message) }}
	go func() {
		defer close(ended)
		_ = c.Run(ctx)
	}()
	stop = func() {
		cancel()
		<-ended
	}
	f.t.Cleanup(stop)
	return stop
}

func TestClusterHasACapOfItsOwn(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	reached, open := f.gate()
	for _, id := range []string{"a", "b", "c"} {
		req := f.remote(id, "gate")
		req.Spec.Owned = []string{id}
		f.Add(req)
	}
	f.Add(f.Request("here", "write src/a.txt new"))
	f.conduct()
	<-reached
	<-reached
	eventually(t, "the local lane is done", func() bool { return f.Lane("here").Status == lane.Completed })
	if shown, _ := f.Runner.Reports.Show(t.Context(), "c"); !strings.Contains(shown.HeldBy, "kubernetes.max_active is 2") {
		t.Errorf("the third is %s: %q", shown.Status, shown.HeldBy)
	}
	open()
	eventually(t, "the third is done", func() bool { return f.Lane("c").Status == lane.Completed })
}

func TestSecretsReachTheSupervisorAlone(t *testing.T) {
	const token, password = "tok-8f3a61c09d7e4b25", "pw-51d0c7aa93e84f06"
	f := newFixture(t, gittest.Files{".gitignore": ".env\n"})
	writeFile(t, filepath.Join(f.Repo, ".env"), "SHOP_PASSWORD="+password+"\n")
	if err := f.Runner.Vault().Set("SHOP_TOKEN", token); err != nil {
		t.Fatal(err)
	}
	var placeholder, envFile, podFiles string
	f.cluster.runtime.Programs["look"] = func(call *containertest.Call, _ []string) int {
		placeholder = environ.Lookup(call.Env, "SHOP_TOKEN")
		text, _ := os.ReadFile(filepath.Join(call.Worktree().Source, ".env"))
		envFile = string(text)
		podFiles = allText(filepath.Join(call.Spec.Home, "../../../.."))
		return 0
	}
	req := f.remote("fix", "look")
	req.Spec.Secrets = []string{"SHOP_TOKEN=api.example.test"}
	f.Run(req)

	f.WantMessage("1 secret bound")
	if placeholder == "" || !strings.HasPrefix(envFile, "SHOP_PASSWORD=") || !strings.Contains(podFiles, envFile) {
		t.Errorf("the lane has %q, and %q in .env", placeholder, envFile)
	}
	created, _ := f.cluster.jobs()
	record, _ := json.Marshal(f.Lane("fix"))
	for where, text := range map[string]string{
		"the lane": placeholder, "the pod's files": podFiles, "the Job": string(created[0].Manifest("lanes")),
		"the record": string(record), "the messages": f.Messages(), "the logs": allText(f.Runner.Dirs.Logs),
	} {
		if strings.Contains(text, token) || strings.Contains(text, password) {
			t.Errorf("a secret is in %s", where)
		}
	}
}

func allText(dir string) string {
	var all strings.Builder
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			text, _ := os.ReadFile(path)
			all.Write(text)
		}
		return nil
	})
	return all.String()
}

func TestWhatCannotTravelIsRefused(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	dir := t.TempDir()
	for words, spec := range map[string]lane.Spec{
		"put those files in the lane's image": {Mounts: []string{dir + ":/mnt/data"}},
		"an image that has it":                {Mounts: []string{dir + ":/opt/toolchains/go"}},
		"private_domains":                     {MapHosts: []string{"api.example.test:443=127.0.0.1:8443"}},
		"drop --publish":                      {Publish: []uint16{3000}},
	} {
		req := f.remote("fix", "exit 0")
		req.Spec = req.Spec.With(spec)
		_, err := f.Runner.Add(t.Context(), req)
		runnertest.WantRefused(t, err, words)
	}
	f.configure("")
	_, err := f.Runner.Add(t.Context(), f.remote("fix", "exit 0"))
	runnertest.WantRefused(t, err, `"kubernetes"`)
	if ids, _ := f.Runner.Store.IDs(t.Context()); len(ids) > 0 {
		t.Errorf("it made %v", ids)
	}
}

func TestDryRunCreatesNothing(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	req := f.remote("fix", "exit 0")
	req.Spec.Memory = 2 << 30
	f.configure(strings.Replace(clusterSettings, "{", `{"image": "registry.example.test/runner:1", `, 1))
	manifest, err := f.Runner.DescribeJob(t.Context(), req, true)
	if err != nil || !strings.Contains(string(manifest), "registry.example.test/runner:1") || !strings.Contains(string(manifest), `"3Gi"`) {
		t.Errorf("got %s, %v", manifest, err)
	}
	ids, _ := f.Runner.Store.IDs(t.Context())
	if created, _ := f.cluster.jobs(); len(ids)+len(created)+len(f.Runtime.Pushes()) > 0 {
		t.Errorf("it made %v, %v and %v", ids, created, f.Runtime.Pushes())
	}
}

func TestRunMakesNoLaneForAClusterThatRefusesThePerson(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	f.cluster.refusal = fault.Input("kubectl has no such context")
	_, err := f.Runner.Run(t.Context(), f.remote("fix", "exit 0"), container.Streams{Stdout: io.Discard})
	if _, getErr := f.Runner.Store.Get(t.Context(), "fix"); !errors.Is(err, f.cluster.refusal) || getErr == nil || len(f.Runtime.Pushes()) > 0 {
		t.Errorf("got %v, after the pushes %v", err, f.Runtime.Pushes())
	}
}

func TestPodOfAnotherVersionGetsNoLane(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	f.cluster.version = "older"
	got, err := f.Runner.Run(t.Context(), f.remote("fix", "exit 0"), container.Streams{Stdout: io.Discard})
	if _, left := f.cluster.jobs(); err == nil || !strings.Contains(err.Error(), "make image") || got.Status != lane.Pending || left != 0 {
		t.Errorf("got %+v, %v, with %d Jobs left", got, err, left)
	}
}

func TestNoJobIsMadeUntilTheImagesArePushed(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	refusal := errors.New("the registry wants a login")
	f.Runtime.FailPushes(refusal)
	got, err := f.Runner.Run(t.Context(), f.remote("fix", "exit 0"), container.Streams{Stdout: io.Discard})
	if created, _ := f.cluster.jobs(); !errors.Is(err, refusal) || got.Attempts != 0 || len(created) != 0 {
		t.Fatalf("got %+v, %v, with the Jobs %v", got, err, created)
	}

	f.Runtime.FailPushes(nil)
	if got := f.Run(f.remote("fix", "write src/a.txt new")); got.Status != lane.Completed || got.Attempts != 1 {
		t.Errorf("got %+v", got)
	}
}
