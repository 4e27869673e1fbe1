package plan_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

const (
	madeUpValue = "made-up-value-0123456789"
	boundToken  = `{"secrets": {"API_TOKEN": "api.example.test"}}`
)

var withToken = lane.Spec{Command: anyCommand, Secrets: []string{"API_TOKEN=api.example.test"}}

func TestAConfiguredSecretIsBoundOnlyWhereThePersonAllowedItsDomain(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, boundToken)
	must(t, f.Runner.Vault().Set("API_TOKEN", madeUpValue))
	wantBound := func(when string, spec lane.Spec, want bool) {
		t.Helper()
		p := f.plan(spec)
		variable := environ.Lookup(p.Template.Env, "API_TOKEN")
		if (len(p.Secrets) == 1) != want || (variable != "") != want || variable == madeUpValue {
			t.Errorf("%s: secrets %v, API_TOKEN=%s", when, p.Secrets, variable)
		}
	}
	wantBound("not allowed", lane.Spec{}, false)
	wantBound("allowed by a flag", lane.Spec{Allow: []string{"api.example.test"}}, true)

	gittest.Write(t, f.Repo, gittest.Files{config.ProjectFile: `{"allowed_domains": ["api.example.test"]}`})
	wantBound("allowed by the repository", lane.Spec{}, false)
	f.wantMessage("the lane runs without your secret API_TOKEN at api.example.test")

	_, err := f.Runner.Settings(f.Repo).Trust()
	must(t, err)
	wantBound("trusted", lane.Spec{}, true)
}

func TestAConfiguredSecretWithNoValueIsOnlyAWarning(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, boundToken)
	if p := f.plan(lane.Spec{Command: anyCommand, Allow: []string{"api.example.test"}}); p.NotReady != nil || len(p.Secrets) != 0 {
		t.Errorf("not ready: %v; secrets %v", p.NotReady, p.Secrets)
	}
	f.wantMessage("the secret API_TOKEN has no value")
}

func TestACommittedEnvFileSuppliesOnlyASecretThatAFlagNames(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, boundToken)
	gittest.Commit(t, f.Repo, gittest.Files{".env": "API_TOKEN=" + madeUpValue + "\n"})

	if got := f.plan(lane.Spec{Allow: []string{"api.example.test"}}).Secrets; len(got) != 0 {
		t.Errorf("without the flag, got %v", got)
	}
	f.wantMessage(".env is committed, so API_TOKEN is not taken from it")
	if got := f.plan(withToken).Secrets; len(got) != 1 {
		t.Errorf("with the flag, got %v", got)
	}

	gittest.Commit(t, f.Repo, gittest.Files{".env": "-> other", "other": "API_TOKEN=" + madeUpValue + "\n"})
	if got := f.plan(withToken).Secrets; len(got) != 0 {
		t.Errorf("through a link, got %v", got)
	}
}

func TestASecretThatOnlyTheShellHasIsNamed(t *testing.T) {
	t.Setenv("API_TOKEN", madeUpValue)
	f := newFixture(t, `{}`, `{}`)
	if got := f.plan(withToken).ShellOnly; !slices.Equal(got, []string{"API_TOKEN"}) {
		t.Errorf("got %q", got)
	}
	must(t, f.Runner.Vault().Set("API_TOKEN", madeUpValue))
	if got := f.plan(withToken).ShellOnly; len(got) != 0 {
		t.Errorf("once it is stored, got %q", got)
	}
}

func TestAPassedVariableMayNotHoldAStoredSecret(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{}`)
	must(t, f.Runner.Vault().Set("API_TOKEN", madeUpValue))

	_, err := f.tryPlan(lane.Spec{Env: []string{"NOTE=" + madeUpValue}})
	wantInputError(t, err, "API_TOKEN")
	if strings.Contains(fault.Line(err, ": "), madeUpValue) {
		t.Errorf("the error has the value: %v", err)
	}
}

func (f fixture) maskEnvFiles(spec lane.Spec) (plan.Given, error) {
	l := f.lane(spec)
	listing, err := plan.StartListing(f.t.Context(), files.Worktree(f.Runner.Dirs, l).Repo, l.Base, f.t.TempDir())()
	must(f.t, err)
	return f.Runner.Planner.Give(f.t.Context(), l, f.plan(spec), listing)
}

func TestEnvFilesAreMaskedButLeadToTheLanesSecretsAndDatabase(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{}`)
	gittest.Commit(t, f.Repo, gittest.Files{".env.example": "PASSWORD=example-value\n"})
	gittest.Write(t, f.Repo, gittest.Files{".env": "API_TOKEN=" + madeUpValue + "\nDATABASE_URL=postgres://me:" + madeUpValue + "@db.example.test/app\n"})

	got, err := f.maskEnvFiles(withToken)
	must(t, err)
	if names := slices.Sorted(maps.Keys(got.Files)); !slices.Equal(names, []string{".env"}) || got.Hidden != 2 {
		t.Errorf("%q hide %d values", names, got.Hidden)
	}
	text := string(got.Files[".env"].Data)
	placeholder, password := secrets.Placeholder("seed", "API_TOKEN"), services.Login(f.lane(withToken)).Password
	if strings.Contains(text, madeUpValue) || !strings.Contains(text, placeholder) || !strings.Contains(text, password) {
		t.Errorf("the lane gets:\n%s", text)
	}
}

func TestAnEnvFileThatCannotBeMaskedIsLeftOutUnlessItIsTheMainOne(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{}`)
	tooLarge := strings.Repeat("#", secrets.MaxEnvFile+1)

	gittest.Write(t, f.Repo, gittest.Files{".env.old": tooLarge})
	if got, err := f.maskEnvFiles(lane.Spec{}); err != nil || len(got.Files) != 0 {
		t.Errorf("got %d files, %v", len(got.Files), err)
	}
	f.wantMessage("the lane does not get that file")

	gittest.Write(t, f.Repo, gittest.Files{".env": tooLarge})
	_, err := f.maskEnvFiles(lane.Spec{})
	wantInputError(t, err, ".env")
}
