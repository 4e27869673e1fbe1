package replay_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/replay"
	"github.com/laneward/laneward/internal/replay/bundle"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestMain(m *testing.M) { runnertest.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const secret = "made-up-0123456789"

// newFixture returns a fixture whose person has stored secret as API_KEY.
func newFixture(t *testing.T) *runnertest.Fixture {
	f := runnertest.New(t, gittest.Files{"src/a.txt": "old\n"})
	check(t, f.Runner.Vault().Set("API_KEY", secret))
	return f
}

// export writes a lane's bundle and opens it again. It also returns the text of its record and its logs.
func export(t *testing.T, f *runnertest.Fixture, id string, o replay.ExportOptions) (_ *bundle.Record, _ bundle.Dir, text string) {
	t.Helper()
	o.File = filepath.Join(t.TempDir(), "lane.tar.gz")
	_, err := replay.Export(t.Context(), f.Runner, id, o)
	check(t, err)
	parts := bundle.Dir(t.TempDir())
	record, err := parts.Open(t.Context(), o.File)
	check(t, err)
	for _, part := range []bundle.Part{bundle.RecordPart, bundle.OutputLog, bundle.GuardLog, bundle.NetLog} {
		data, err := os.ReadFile(parts.Path(part))
		check(t, err)
		text += string(data)
	}
	return record, parts, text
}

func TestABundleNamesNobodyInARejection(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Run(f.Request("a", "echo APPROVAL REQUIRED: may I?"))
	const person = "cli:the-person"
	_, err := f.Runner.Decide(t.Context(), "a", false, "not with "+secret, person)
	check(t, err)

	record, _, text := export(t, f, "a", replay.ExportOptions{})
	want := []lane.Reason{{Kind: lane.KindRejected, Detail: "rejected: not with " + secrets.Redacted}}
	if !slices.Equal(record.Verdict.Reasons, want) || !slices.Equal(record.AgentResult.Reasons, want) {
		t.Errorf("got %+v and %+v", record.Verdict.Reasons, record.AgentResult.Reasons)
	}
	if len(record.Decisions) != 1 || strings.Contains(text, person) || strings.Contains(text, secret) {
		t.Errorf("the bundle has:\n%s", text)
	}
}

func TestEveryTextOfAReasonIsRedacted(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Run(f.Request("a", "exit 1"))
	l := f.Lane("a")
	private, redacted := secret+" in "+f.Repo+"/src", secrets.Redacted+" in .../src"
	reasonsWith := func(text string) []lane.Reason {
		return []lane.Reason{
			{Kind: lane.KindCheck, Detail: text, Step: text, Output: text, ExitCode: 1},
			{Kind: lane.KindGit, Detail: text, Path: text},
		}
	}
	l.Verdict.Reasons, l.Verdict.Tests.Reasons, l.AgentResult.Reasons = reasonsWith(private), reasonsWith(private), reasonsWith(private)
	check(t, f.Runner.Store.Put(t.Context(), l))

	record, _, _ := export(t, f, "a", replay.ExportOptions{})
	for _, got := range [][]lane.Reason{record.Verdict.Reasons, record.Verdict.Tests.Reasons, record.AgentResult.Reasons} {
		if want := reasonsWith(redacted); !slices.Equal(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
}

func TestAThinBundleHasTheChangeAndRedactedLogs(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Runtime.Programs["tell"] = func(call *containertest.Call, _ []string) int { return call.Run("echo", secret, f.Repo+"/src") }
	judged := f.Run(f.Request("a", "write src/a.txt new", "tell"))

	record, parts, text := export(t, f, "a", replay.ExportOptions{Thin: true})
	if record.Status != lane.Completed || record.Verdict.Tree != judged.Tree || parts.Has(bundle.Source) {
		t.Errorf("got %+v", record)
	}
	if !strings.Contains(text, secrets.Redacted+" .../src\n") || strings.Contains(text, secret) || strings.Contains(text, f.Repo) {
		t.Errorf("the bundle has:\n%s", text)
	}
}

func TestARefusedExportWritesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Runtime.Programs["leak"] = func(call *containertest.Call, _ []string) int { return call.Run("write", "src/a.txt", secret) }
	f.Add(f.Request("queued", "exit 0"))
	f.Run(f.Request("in-file", "leak"))
	inBrief := f.Request("in-brief", "exit 0")
	inBrief.Spec.Brief = "Log in with " + secret
	f.Run(inBrief)
	gittest.Write(t, f.Run(f.Request("stale", "exit 0")).Worktree, gittest.Files{"src/a.txt": "edited\n"})

	dir := t.TempDir()
	for id, words := range map[string]string{
		"queued":   "lane queued has no verdict",
		"in-file":  "the value of API_KEY is in src/a.txt",
		"in-brief": "the value of API_KEY is in the brief",
		"stale":    "the verdict on lane stale is stale",
	} {
		_, err := replay.Export(t.Context(), f.Runner, id, replay.ExportOptions{File: filepath.Join(dir, "lane.tar.gz")})
		runnertest.WantRefused(t, err, words)
	}
	for file, words := range map[string]string{
		dir:                                  "is not a regular file",
		filepath.Join(dir, "missing", "out"): "out: no such file or directory",
	} {
		_, err := replay.Export(t.Context(), f.Runner, "in-file", replay.ExportOptions{File: file})
		runnertest.WantRefused(t, err, words)
	}
	if left := gittest.Read(t, dir); len(left) != 0 {
		t.Errorf("%d files were left", len(left))
	}

	if record, _, _ := export(t, f, "in-brief", replay.ExportOptions{NotSecret: []string{"API_KEY"}}); record.Brief != inBrief.Spec.Brief {
		t.Errorf("with --not-secret the brief is %q", record.Brief)
	}
}

func TestABundleHasNoRefusedPath(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	req := f.Request("a", "write src/a.txt new")
	req.Spec.Allow = []string{"GET,HEAD code.test/org/"}
	f.Run(req)

	const log = `h":"/private-cut"}
{"host":"code.test","port":443,"verdict":"blocked","method":"PUT","path":"/private","entry":"PUT code.test/private"}
`
	locked, err := f.Runner.Recovery.Lock(t.Context(), "a")
	check(t, err)
	check(t, os.WriteFile(logs.Of(locked.Lane).Net(), []byte(log), 0o600))
	locked.Lane.Verdict.Marks.Net = int64(len(log))
	locked.Lane.Verdict.Blocked = []lane.Blocked{
		{Host: "code.test:443", Method: "PUT", Path: "/private", Count: 1, Entry: "PUT code.test/private", Fix: "allow /private"},
		{Host: "code.test:443", Method: "GET", Path: "/private", Count: 2},
	}
	check(t, locked.Save())
	locked.Unlock()

	record, _, text := export(t, f, "a", replay.ExportOptions{})
	if strings.Contains(text, "/private") || !strings.Contains(text, `"verdict":"blocked"`) {
		t.Errorf("the bundle has:\n%s", text)
	}
	if want := []lane.Blocked{{Host: "code.test:443", Count: 3}}; !slices.Equal(record.Verdict.Blocked, want) {
		t.Errorf("got %+v", record.Verdict.Blocked)
	}
	if !slices.Equal(record.RunConfig.Allowed, req.Spec.Allow) || !slices.Equal(record.Contacted, []string{"code.test"}) {
		t.Errorf("allowed %q, contacted %q", record.RunConfig.Allowed, record.Contacted)
	}
}

func TestASecretAmongThePersonsOwnVariablesStopsTheExport(t *testing.T) {
	t.Parallel()
	const variables = `{"REPORTS_URL": "https://me:Zq8made7Up4Word@reports.example.test"}`
	for name, settings := range map[string]string{
		"env.set": `{"env": {"set": ` + variables + `}}`,
		"service": `{"services": {"cache": {"kind": "redis", "env": ` + variables + `}}}`,
	} {
		f := newFixture(t)
		gittest.Commit(t, f.Repo, gittest.Files{config.ProjectFile: `{"env": {"set": ` + variables + `}}`})
		f.Run(f.Request("a", "exit 1"))
		export(t, f, "a", replay.ExportOptions{}) // the repository's values are no secret

		dir, file := filepath.Split(f.Runner.Dirs.ConfigFile())
		gittest.Write(t, dir, gittest.Files{file: settings})
		_, err := replay.Export(t.Context(), f.Runner, "a", replay.ExportOptions{File: filepath.Join(t.TempDir(), "lane.tar.gz")})
		if err == nil || !strings.Contains(err.Error(), "the value of REPORTS_URL") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
