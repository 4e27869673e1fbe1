package integrate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func with(flags lane.Spec) func(*runner.Request) {
	return func(req *runner.Request) { req.Spec = req.Spec.With(flags) }
}

// integrateWith integrates all the lanes, with flags for the checks.
func (p *project) integrateWith(flags lane.Spec) *report.Integration {
	p.t.Helper()
	result, err := p.Runner.Integrate(p.t.Context(), runner.IntegrateRequest{Dir: p.Repo, Flags: flags, Progress: p.Runner.Progress})
	check(p.t, err)
	return result
}

// temporaryLane returns the record of the lane in which a check is running.
func (p *project) temporaryLane() *lane.Lane {
	markers, err := os.ReadDir(filepath.Join(p.Runner.Dirs.State, "temporary"))
	check(p.t, err)
	return p.Lane(markers[0].Name())
}

func TestTheChecksGetOnlyWhatEveryLaneHad(t *testing.T) {
	p := newProject(t)
	for _, name := range []string{"SHARED_KEY", "OWN_KEY"} {
		check(t, p.Runner.Vault().Set(name, "made-up-value-of-"+name))
	}
	shared := lane.Spec{
		Env: []string{"X_SHARED=1"}, Secrets: []string{"SHARED_KEY=shared.example.test"}, Mounts: []string{t.TempDir() + ":/mnt/shared"},
	}
	own := lane.Spec{
		Env: []string{"X_TASK=b", "X_OWN=b"}, Secrets: []string{"OWN_KEY=own.example.test"}, Mounts: []string{t.TempDir() + ":/mnt/own"},
		MapHosts: []string{"own.example.test:80=127.0.0.1:1"}, Image: "localhost/own",
	}
	p.lane("a", "a", "one", with(shared), with(lane.Spec{Env: []string{"X_TASK=a"}}))
	p.lane("b", "b", "two", with(shared), with(own))

	var got []string
	p.onCheck = func(call *containertest.Call) {
		spec := p.temporaryLane().Spec
		got = slices.Concat(spec.Secrets, spec.Allow, spec.MapHosts, strings.Fields(spec.Image))
		for _, entry := range call.Env {
			if strings.HasPrefix(entry, "X_") {
				got = append(got, entry)
			}
		}
		for _, mount := range call.Spec.Mounts {
			if strings.HasPrefix(mount.Target, "/mnt/") {
				got = append(got, mount.Target)
			}
		}
		slices.Sort(got)
	}
	result := p.integrate(passed)
	want(t, "the checks have", got, "[/mnt/shared SHARED_KEY=shared.example.test X_SHARED=1 shared.example.test]")
	want(t, "withheld", result.Withheld, "[{--env X_TASK [a b]} {--env X_OWN [b]} {--secret 'OWN_KEY=own.example.test' [b]} "+
		"{--map-host own.example.test:80 [b]} {--mount /mnt/own [b]} {--allow own.example.test [b]} {--image localhost/own [b]}]")

	const all = "[/mnt/own /mnt/shared OWN_KEY=own.example.test SHARED_KEY=shared.example.test X_OWN=b X_SHARED=1 X_TASK=b " +
		"localhost/own own.example.test own.example.test:80=127.0.0.1:1 shared.example.test]"
	want(t, "withheld from one lane", p.integrate(passed, "b").Withheld, "[]")
	want(t, "one lane has", got, all)
	want(t, "withheld if given", p.integrateWith(own).Withheld, "[]")
	want(t, "given flags", slices.Contains(got, "X_TASK=b") && slices.Contains(got, "/mnt/own"), "true")
}

func TestNoOtherLaneIsBlamedForAWithheldFlag(t *testing.T) {
	p := newProject(t)
	p.lane("a", "a", "one")
	p.lane("b", "b", "env:OWN", with(lane.Spec{Env: []string{"OWN=1"}}))
	result := p.integrate(failed)
	want(t, "clashes", clashes(result), "b fails on HEAD")
	if fix := result.Clashes[0].Fix; !strings.HasPrefix(fix, "if it needs its --env OWN, give that to integrate") {
		t.Errorf("got %q", fix)
	}
}

func TestAHostThatWasRevokedForOneLaneStaysRevoked(t *testing.T) {
	p := newProject(t)
	p.commit(gittest.Files{config.ProjectFile: `{"allowed_domains": ["kept.example.test", "revoked.example.test"],
		"checks": {"lane": [{"name": "link", "command": ["link"]}]}}`})
	p.lane("a", "a", "one")
	p.lane("b", "b", "two")
	_, err := p.Runner.Allowlists.Set(t.Context(), allowlist.Scope{Lane: "a"}, "revoked.example.test", false, "test")
	check(t, err)
	var hosts []string
	p.onCheck = func(*containertest.Call) {
		settings := config.Settings{}
		settings.AllowedDomains = []string{"kept.example.test", "revoked.example.test"}
		list, err := p.Runner.Allowlists.Of(t.Context(), p.temporaryLane().Subject(), settings)
		check(t, err)
		hosts = list.Entries
	}
	result := p.integrate(passed)
	want(t, "hosts, and withheld", fmt.Sprint(hosts, result.Withheld), "[kept.example.test] [{--allow revoked.example.test [b]}]")
	p.integrateWith(lane.Spec{Allow: []string{"revoked.example.test"}})
	want(t, "hosts with --allow", hosts, "[kept.example.test revoked.example.test]")
}

func TestAPassIsForgottenWhenAMountChanges(t *testing.T) {
	p := newProject(t)
	data := t.TempDir()
	gittest.Write(t, data, gittest.Files{"deep/cases": "one\n"})
	p.lane("a", "a", "one", with(lane.Spec{Mounts: []string{data + ":/mnt/data"}}))
	want(t, "first", p.integrate(passed).CheckRuns, "1")
	want(t, "again", p.integrate(passed).CheckRuns, "0")
	gittest.Write(t, data, gittest.Files{"deep/cases": "two\n"})
	want(t, "with other data", p.integrate(passed).CheckRuns, "1")
}
