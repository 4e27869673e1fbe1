package allowlist_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestMain(m *testing.M) {
	os.Unsetenv("ALLOWED_DOMAINS")
	gittest.Main(m)
}

// A fixture is one person with one repository, which has the lanes a and b.
type fixture struct {
	*allowlist.Lists
	t    *testing.T
	repo string

	mu       sync.Mutex
	warnings string
}

// newFixture takes the repository's project.json and the person's config.json.
func newFixture(t *testing.T, project, personal string) *fixture {
	t.Helper()
	f := &fixture{t: t, repo: gittest.Init(t, gittest.Files{config.ProjectFile: project})}
	dir := t.TempDir()
	dirs := home.Dirs{State: dir, Data: dir, Config: filepath.Join(dir, "config")}
	s, err := store.Open(t.Context(), dirs)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	f.Lists = &allowlist.Lists{Dirs: dirs, Store: s, Progress: progress.Reporter{Warn: f.warn}}
	f.writePersonal(personal)
	for _, id := range []string{"a", "b"} {
		l := &lane.Lane{ID: id, Status: lane.Pending, Checkout: f.repo, Repository: filepath.Join(f.repo, ".git"), Dir: t.TempDir()}
		must(t, s.Put(t.Context(), l))
	}
	return f
}

func (f *fixture) writePersonal(text string) {
	dir, name := filepath.Split(f.Dirs.ConfigFile())
	gittest.Write(f.t, dir, gittest.Files{name: text})
}

func (f *fixture) warn(_, message string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.warnings += message + "\n"
}

func (f *fixture) wantWarning(part string) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !strings.Contains(f.warnings, part) {
		f.t.Errorf("%q is not in the warnings:\n%s", part, f.warnings)
	}
}

func (f *fixture) set(scope allowlist.Scope, entry string, allowed bool) *allowlist.Result {
	f.t.Helper()
	result, err := f.Set(f.t.Context(), scope, entry, allowed, "test")
	must(f.t, err)
	return result
}

// wantAllowed checks what a lane may reach, or with no id what a new one could.
func (f *fixture) wantAllowed(laneID string, want ...string) {
	f.t.Helper()
	policy, err := f.Current(f.t.Context(), laneID, f.repo)
	if err != nil || !slices.Equal(policy.Allowed, want) {
		f.t.Errorf("lane %q may reach %q, %v; want %q", laneID, policy.Allowed, err, want)
	}
}

// resolve returns lane a, with those flags, and the policy that its gate would start with.
func (f *fixture) resolve(spec lane.Spec) (lane.Subject, allowlist.Resolved) {
	f.t.Helper()
	subject, err := f.Subject(f.t.Context(), laneA)
	must(f.t, err)
	subject.Spec = spec
	version, err := f.Store.PolicyVersion(f.t.Context())
	must(f.t, err)
	settings, err := config.LoadFor(f.Dirs, subject)
	must(f.t, err)
	resolved, err := f.Resolve(f.t.Context(), subject, settings, version)
	must(f.t, err)
	return subject, resolved
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var laneA = allowlist.Scope{Lane: "a"}

const (
	repoList     = `{"allowed_domains": ["repo.test"]}`
	personalList = `{"allowed_domains": ["mine.test"]}`
)

func TestALanesListIsItsSettingsAndFlagsAndOnlyTheRepositorysPartIsUntrusted(t *testing.T) {
	t.Parallel()
	f := newFixture(t, repoList, personalList)

	_, got := f.resolve(lane.Spec{Allow: []string{"flag.test"}, Secrets: []string{"TOKEN=secret.test"}, Agent: "codex"})
	if want := []string{"flag.test", "mine.test", "repo.test", "secret.test"}; !slices.Equal(got.Policy.Allowed, want) {
		t.Errorf("allowed: %q", got.Policy.Allowed)
	}
	if !slices.Equal(got.Policy.Untrusted.Entries, []string{"repo.test"}) {
		t.Errorf("untrusted: %q", got.Policy.Untrusted.Entries)
	}
}

func TestAChangeHoldsForItsScopeAlone(t *testing.T) {
	t.Parallel()
	f := newFixture(t, repoList, `{}`)
	other := gittest.Init(t, nil)

	for want, result := range map[string]*allowlist.Result{
		"allowed lane.test":                     f.set(laneA, "Lane.Test", true),
		"revoked repo.test":                     f.set(laneA, "repo.test", false),
		"allowed here.test for " + f.repo:       f.set(allowlist.Scope{Dir: f.repo}, "here.test", true),
		"allowed there.test for " + other:       f.set(allowlist.Scope{Dir: other}, "there.test", true),
		"allowed all.test for every repository": f.set(allowlist.Scope{Everywhere: true}, "all.test", true),
	} {
		if result.String() != want || result.Warning != "" {
			t.Errorf("got %q, with the warning %q; want %q", result, result.Warning, want)
		}
	}
	f.wantAllowed("a", "all.test", "here.test", "lane.test")
	f.wantAllowed("b", "all.test", "here.test", "repo.test")
	f.wantAllowed("", "all.test", "here.test", "repo.test")

	for laneID, want := range map[string]int{"": 5, "a": 4, "b": 2} {
		if changes, err := f.History(t.Context(), laneID); err != nil || len(changes) != want {
			t.Errorf("the history of %q is %+v, %v", laneID, changes, err)
		}
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{}`)
	for entry, scope := range map[string]allowlist.Scope{"not a host": laneA, "fine.test": {Lane: "missing"}} {
		if _, err := f.Set(t.Context(), scope, entry, true, "test"); !fault.IsInput(err) {
			t.Errorf("%q for %+v: got %v", entry, scope, err)
		}
	}
	if changes, err := f.History(t.Context(), ""); err != nil || len(changes) != 0 {
		t.Errorf("got %+v, %v", changes, err)
	}
}

func TestARevokeSaysWhenItClosesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{"allowed_domains": ["*.wide.test", "port.test:8443"]}`)
	if got := f.set(laneA, "api.wide.test", false); got.String() != "api.wide.test is still allowed by *.wide.test; revoke that entry" {
		t.Errorf("got %q", got)
	}
	if got := f.set(laneA, "port.test", false); !strings.Contains(got.Warning, "port.test was not in the list") {
		t.Errorf("got the warning %q", got.Warning)
	}
}

func TestAnAllowNamesTheSecretsThatItMakesUsable(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{"secrets": {"TOKEN": "api.wide.test", "OTHER": "other.test"}}`)
	if got := f.set(laneA, "*.wide.test", true); got.String() != "allowed *.wide.test; the next run can use TOKEN there" {
		t.Errorf("got %q", got)
	}
}

func TestAnAllowWarnsIfTheEnvironmentOverridesIt(t *testing.T) {
	t.Setenv("ALLOWED_DOMAINS", "env.test")
	f := newFixture(t, `{}`, `{}`)
	if got := f.set(allowlist.Scope{Dir: f.repo}, "new.test", true); !strings.Contains(got.Warning, "ALLOWED_DOMAINS") {
		t.Errorf("got the warning %q", got.Warning)
	}
	f.wantAllowed("", "env.test")
}

func TestBrokenSettingsStopAnAllowButNeverARevoke(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{"allowed_domains": ["repo.test"]`, `{"allowed_domains": ["mine.test", "kept.test"]}`)

	if _, err := f.Set(t.Context(), laneA, "new.test", true, "test"); !fault.IsInput(err) {
		t.Errorf("the allow gave %v", err)
	}
	if got := f.set(laneA, "mine.test", false); !strings.Contains(got.Warning, "broken settings") {
		t.Errorf("the revoke warned %q", got.Warning)
	}
	f.wantAllowed("a", "kept.test")
	if _, err := f.Current(t.Context(), "", f.repo); !fault.IsInput(err) {
		t.Errorf("for a new lane, got %v", err)
	}
}

func TestARunningLaneAnswersWithWhatItsGateHas(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, personalList)
	l, err := f.Store.Get(t.Context(), "a")
	must(t, err)
	_, started := f.resolve(lane.Spec{})
	allowlist.NoteInForce(l.Dir, started)
	f.writePersonal(`{"allowed_domains": ["edited.test"]}`)
	f.wantAllowed("a", "edited.test")

	must(t, l.Start())
	must(t, f.Store.Put(t.Context(), l))
	f.wantAllowed("a", "mine.test")

	// Any change makes the gate read the settings again.
	f.set(laneA, "new.test", true)
	f.wantAllowed("a", "edited.test", "new.test")
}
