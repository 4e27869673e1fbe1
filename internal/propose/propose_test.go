package propose

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source/sourcetest"
	"github.com/laneward/laneward/internal/propose/toolchain"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/test/prereq"
)

// hostWith is this host, with only the named programs, and with every image.
func hostWith(programs ...string) Host {
	run := func(ctx context.Context, argv ...string) (string, error) {
		if !slices.Contains(programs, argv[0]) {
			return "", exec.ErrNotFound
		}
		return toolchain.ThisHost(nil).Run(ctx, argv...)
	}
	return Host{Toolchains: toolchain.Host{Run: run}, HasImage: func(context.Context, string) bool { return true }}
}

func proposal(t *testing.T, repo *gitrepo.Repo, host Host) *Proposal {
	t.Helper()
	p, err := For(t.Context(), repo, host)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func sourceOf(t *testing.T, repo *gitrepo.Repo) config.Source {
	dir := t.TempDir()
	return config.Source{Checkout: repo.Root, UserFile: filepath.Join(dir, "config.json"), TrustDir: dir, Getenv: func(string) string { return "" }}
}

func commandLine(argv []string) string {
	return strings.Replace(strings.Join(argv, " "), `sh -c cd "./$0" && exec "$@"`, "in", 1)
}

// outline is a project on one line: image, domains, install, setup and checks.
func outline(p Project) string {
	parts := []string{p.Image.Base, strings.Join(p.AllowedDomains, " ")}
	for _, step := range p.Install {
		parts = append(parts, "step: "+commandLine(step.Command))
	}
	for _, argv := range p.Setup {
		line := commandLine(argv)
		if strings.Contains(line, "git ls-files") {
			line = "(ignore)"
		}
		parts = append(parts, line)
	}
	if p.Database.Migrate != nil {
		parts = append(parts, "migrate: "+commandLine(p.Database.Migrate))
	}
	for _, check := range p.Checks.Lane {
		parts = append(parts, check.Name+": "+commandLine(check.Command))
	}
	return strings.Join(parts, "; ")
}

func TestProposals(t *testing.T) {
	const tested = `{"scripts": {"test": "node t.js"}}`
	for name, tt := range map[string]struct {
		files      []string
		want, note string
	}{
		"unknown": {[]string{"Makefile", "", "examples/go.mod", ""}, "; ", "found no project"},
		"go":      {[]string{"go.mod", "module m\r\n\r\ngo 1.24.3 // note\r\n"}, "golang:1.24; @go; step: go mod download; test: go test ./...", "no working go"},
		"npm's stub": {
			[]string{"package.json", `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`},
			"node:lts; @npm; step: npm install --no-package-lock; (ignore)", "no test script",
		},
		"yarn": {
			[]string{"package.json", `{"packageManager": "yarn@1.22.22+sha512.0"}`, "yarn.lock", "a@1:\r\n  resolved \"https://yarn.example.test/a.tgz\"\r\n"},
			"node:lts; @npm GET,HEAD yarn.example.test; step: npm install --global yarn@1.22.22; step: yarn install --frozen-lockfile; (ignore)", "",
		},
		"migrations": {
			[]string{"api/package.json", `{"scripts": {"migrate": "m", "db:migrate": "d"}, "dependencies": {"pg": "8"}}`, ".gitignore", "node_modules"},
			"node:lts; @npm; step: in api npm install --no-package-lock; migrate: in api npm run db:migrate", "",
		},
		"two that need an image": {
			[]string{"go.mod", "module m", "my web/package.json", tested, "my web/package-lock.json", "{}"},
			"node:lts; @npm @go; step: in my web npm ci; step: go mod download; (ignore); node-test-my web: in my web npm test; go-test: go test ./...", "lanes have no Go",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := sourcetest.Repository(t, tt.files...)
			p, source := proposal(t, repo, hostWith()), sourceOf(t, repo)
			if got := outline(p.Project); got != tt.want {
				t.Errorf("got  %s\nwant %s", got, tt.want)
			}
			if !strings.Contains(strings.Join(slices.Concat(p.Notes, p.Problems), "\n"), tt.note) {
				t.Errorf("no note has %q: %q", tt.note, p.Notes)
			}
			if err := p.Write(source, false); err != nil {
				t.Fatal(err)
			}
			if loaded, err := source.Load(); err != nil || len(loaded.Warnings) > 0 || len(loaded.Checks) != len(p.Project.Checks.Lane) {
				t.Errorf("the file loads as %+v, %v", loaded, err)
			}
		})
	}
}

func TestHeadOutranksTheCheckout(t *testing.T) {
	repo := sourcetest.Repository(t, "package.json", "{}", ".gitignore", "node_modules\npackage-lock.json\n")
	sourcetest.Write(t, repo.Root, "package-lock.json", "{}")
	if got := outline(proposal(t, repo, hostWith()).Project); strings.Contains(got, "npm ci") {
		t.Errorf("a lane has no lock file, yet: %s", got)
	}
}

func TestMalformedManifests(t *testing.T) {
	for _, name := range []string{"package.json", "pyproject.toml", "Cargo.toml"} {
		_, err := For(t.Context(), sourcetest.Repository(t, name, "{,"), hostWith())
		if !fault.IsInput(err) || !strings.HasPrefix(err.Error(), name+": ") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWhenGoIsMounted(t *testing.T) {
	mix, host := sourcetest.Repository(t, "go.mod", "go 1.21", "package.json", "{}"), hostWith("go")
	p := proposal(t, mix, host)
	if len(p.Mounts) == 0 {
		prereq.Missing(t, "this host's Go cannot be mounted: %q", p.Notes)
	}
	if p.Project.Image.Base != "node:lts" || !slices.Equal(p.Project.AllowedDomains, []string{"@npm", "@go"}) {
		t.Errorf("a mix: %s", outline(p.Project))
	}
	root, _, _ := strings.Cut(p.Mounts[0], ":")
	protected, staying := host, host
	protected.Toolchains.Protected, staying.Image = []mounts.Protected{{Path: root, What: "the repository"}}, "golang:1"
	for note, p := range map[string]*Proposal{
		"overlaps the repository": proposal(t, mix, protected),
		"needs no mount":          proposal(t, mix, staying),
		"asks for >=1.999":        proposal(t, sourcetest.Repository(t, "go.mod", "go 1.999"), host),
	} {
		if len(p.Mounts) > 0 || !strings.Contains(strings.Join(slices.Concat(p.Notes, p.Problems), "\n"), note) {
			t.Errorf("want no mount and %q, got %q and %q", note, p.Mounts, p.Notes)
		}
	}
}

func TestTextKeepsEveryWord(t *testing.T) {
	want := Project{Version: 1, Setup: [][]string{{"a\n  \"b\",\n]", "  c", "[", `\`}}}
	var got Project
	if err := json.Unmarshal(want.Text(), &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%v\n%s", err, want.Text())
	}
}

func TestTextPutsPortsOnOneLine(t *testing.T) {
	text := string(Project{Version: 1, Database: Service{Ports: []int{5433, 5434}}}.Text())
	if !strings.Contains(text, `"ports": [5433, 5434]`) {
		t.Error(text)
	}
}

func TestWrite(t *testing.T) {
	repo := sourcetest.Repository(t)
	source, outside := sourceOf(t, repo), t.TempDir()
	first := &Proposal{Project: Project{Version: 1, AllowedDomains: []string{}, Setup: [][]string{}}, Mounts: []string{"/a:/opt/toolchains/go"}, Env: []string{"A=1"}}
	first.Project.Checks.Lane = []language.Check{}
	second := &Proposal{Mounts: []string{"/b:/opt/toolchains/go"}}
	dir := filepath.Join(repo.Root, ".laneward")

	sourcetest.Write(t, filepath.Dir(source.UserFile), "config.json", "{")
	if err := first.Write(source, false); !fault.IsInput(err) {
		t.Errorf("a broken config: %v", err)
	}
	// This fails if the directory was left behind.
	if err := errors.Join(os.Symlink(outside, dir), os.Remove(source.UserFile)); err != nil {
		t.Fatal(err)
	}
	err := first.Write(source, true)
	if escaped, _ := os.ReadDir(outside); !fault.IsInput(err) || len(escaped) > 0 {
		t.Errorf("a link out of the repository: %v, wrote %v", err, escaped)
	}
	if err := errors.Join(os.Remove(dir), first.Write(source, false)); err != nil {
		t.Fatal(err)
	}
	for i, want := range [][]string{first.Mounts, second.Mounts} {
		err := second.WriteMounts(source, i == 1)
		loaded, loadErr := source.Load()
		if err != nil || loadErr != nil || !slices.Equal(loaded.Mounts, want) || !slices.Equal(loaded.EnvPass, first.Env) {
			t.Errorf("replace=%v: %q, %q, %v, %v", i == 1, loaded.Mounts, loaded.EnvPass, err, loadErr)
		}
	}
}
