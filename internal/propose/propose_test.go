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
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/test/prereq"
)

// hostWith is this host, with only the named programs.
func hostWith(programs ...string) Host {
	return Host{Run: func(ctx context.Context, argv ...string) (string, error) {
		if !slices.Contains(programs, argv[0]) {
			return "", exec.ErrNotFound
		}
		return RunOnHost(ctx, argv...)
	}}
}

func write(t *testing.T, dir string, files ...string) {
	t.Helper()
	for pair := range slices.Chunk(files, 2) {
		path := filepath.Join(dir, pair[0])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(pair[1]), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

// repository commits pairs of path and content.
func repository(t *testing.T, files ...string) *worktree.Repo {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, files...)
	for _, args := range []string{"init -q", "add -A", "-c user.name=t -c user.email=t@example.test commit -q --allow-empty -m first"} {
		cmd := exec.Command("git", strings.Fields(args)...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
	}
	repo, err := worktree.Find(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return repo
}

func proposal(t *testing.T, repo *worktree.Repo, host Host) *Proposal {
	t.Helper()
	p, err := For(t.Context(), repo, host)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func sourceOf(t *testing.T, repo *worktree.Repo) config.Source {
	dir := t.TempDir()
	return config.Source{Checkout: repo.Root, UserFile: filepath.Join(dir, "config.json"), TrustDir: dir, Getenv: func(string) string { return "" }}
}

// outline is a project on one line: image, domains, setup and checks.
func outline(p Project) string {
	parts := []string{p.Image.Base, strings.Join(p.AllowedDomains, " ")}
	for _, argv := range p.Setup {
		line := strings.Join(argv, " ")
		if strings.Contains(line, "git ls-files") {
			line = "(ignore)"
		}
		parts = append(parts, line)
	}
	if p.Database.Migrate != nil {
		parts = append(parts, "migrate: "+strings.Join(p.Database.Migrate, " "))
	}
	for _, check := range p.Checks.Lane {
		parts = append(parts, check.Name+": "+strings.Join(check.Command, " "))
	}
	return strings.Join(parts, "; ")
}

func TestProposals(t *testing.T) {
	const tested, venv = `{"scripts": {"test": "jest"}}`, "; @pip; python3 -m venv .venv; "
	for name, tt := range map[string]struct {
		files      []string
		want, note string
	}{
		"unknown": {[]string{"Makefile", "", "examples/go.mod", ""}, "; ", "found no Go"},
		"go":      {[]string{"go.mod", "module m\r\n\r\ngo 1.24.3 // note\r\n"}, "golang:1.24; @go; go mod download; go list -e -export -test ./...; test: go test ./...", "no working go"},
		"vendor":  {[]string{"go.mod", "module m", "vendor/modules.txt", ""}, "golang:1; @go; go list -e -export -test ./...; test: go test ./...", ""},
		"npm's stub": {
			[]string{"package.json", `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`},
			"node:lts; @npm; npm install --no-package-lock; (ignore)", "no test script",
		},
		"npm": {
			[]string{"package.json", "\ufeff{\r\n" + `"engines": {"node": "^18 || >=20.1"}, "scripts": {"test": "t", "lint": "l"}}`, "package-lock.json", "{}", ".gitignore", "\ufeff/node_modules/\r\n"},
			"node:20; @npm; npm ci; lint: npm run lint; test: npm test", "",
		},
		"pnpm": {
			[]string{"package.json", tested, "pnpm-lock.yaml", "lockfileVersion: '6.0'\n", ".nvmrc", "v22.1.0\r\n"},
			"node:22; @npm; npx --yes pnpm@8 install --frozen-lockfile --store-dir=~/.pnpm-store; (ignore); test: npx --yes pnpm@8 test", "",
		},
		"yarn": {
			[]string{"package.json", `{"packageManager": "yarn@1.22.22+sha512.0"}`, "yarn.lock", "a@1:\r\n  resolved \"https://yarn.example.test/a.tgz\"\r\n"},
			"node:lts; @npm GET,HEAD yarn.example.test; npx --yes yarn@1.22.22 install --frozen-lockfile; (ignore)", "",
		},
		"migrations": {
			[]string{"api/package.json", `{"scripts": {"migrate": "m", "db:migrate": "d"}, "dependencies": {"pg": "8"}}`, ".gitignore", "node_modules"},
			"node:lts; @npm; env --chdir=api npm install --no-package-lock; migrate: env --chdir=api npm run db:migrate", "",
		},
		"migrations of another database": {
			[]string{"package.json", `{"scripts": {"migrate": "m"}, "dependencies": {"mysql2": "3"}, "devDependencies": []}`, ".gitignore", "node_modules"},
			"node:lts; @npm; npm install --no-package-lock", "set database.migrate",
		},
		"hostile manager": {[]string{"package.json", `{"packageManager": "yarn@4; id"}`}, "node:lts; @npm; npm install --no-package-lock; (ignore)", ""},
		"unittest": {
			[]string{"requirements.txt", "six", "tests/test_a.py", "import unittest", ".python-version", "3.12.1\n", ".gitignore", ".venv"},
			"python:3.12" + venv + ".venv/bin/python -m pip install -r requirements.txt; test: .venv/bin/python -m unittest discover --start-directory=tests", "",
		},
		"pytest, named in UTF-16": {
			[]string{"requirements.txt", "\xff\xfep\x00y\x00t\x00e\x00s\x00t\x00", "test_a.py", "import unittest", ".gitignore", ".venv"},
			"python:3" + venv + ".venv/bin/python -m pip install -r requirements.txt pytest; test: .venv/bin/python -m pytest", "",
		},
		"python package": {
			[]string{"pyproject.toml", "\ufeff[build-system]\r\nrequires = []\r\n[project]\r\nrequires-python = '>=3.10,<4'\r\n[project.optional-dependencies]\r\ntest = []\r\ndocs = []", "uv.lock", ""},
			"python:3.10" + venv + ".venv/bin/python -m pip install -e .[test]; (ignore)", "does not follow uv.lock",
		},
		"rust": {
			[]string{"Cargo.toml", "[package]\nrust-version = '1.80'", "Cargo.lock", "", ".gitignore", "/target"},
			"rust:1.80; @cargo; cargo fetch --locked; test: cargo test --workspace --locked", "",
		},
		"rust, pinned": {
			[]string{"Cargo.toml", "[package]\nrust-version.workspace = true", "rust-toolchain.toml", "[toolchain]\nchannel = '1.84.1'"},
			"rust:1.84.1; @cargo; mkdir -p target; (ignore); test: cargo test --workspace", "commit or ignore Cargo.lock",
		},
		"two that need an image": {
			[]string{"go.mod", "module m", "my web/package.json", tested, "my web/package-lock.json", "{}"},
			"node:lts; @npm; env --chdir=my web npm ci; (ignore); node-test-my web: env --chdir=my web npm test", "Go is left out",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := repository(t, tt.files...)
			p, source := proposal(t, repo, hostWith()), sourceOf(t, repo)
			if got := outline(p.Project); got != tt.want {
				t.Errorf("got  %s\nwant %s", got, tt.want)
			}
			if !strings.Contains(strings.Join(p.Notes, "\n"), tt.note) {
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

func TestALockFilesURLsAreReadOnly(t *testing.T) {
	for url, want := range map[string][]string{
		"https://me:hunter2@npm.example.test:8443/a/-/a-1.tgz#00": {"GET,HEAD npm.example.test:8443"},
		"https://codeload.github.com/org/a/tar.gz/00":             {"GET,HEAD codeload.github.com/org/a"},
		"https://git.example.test/org/a.git#00":                   {"GET,HEAD git.example.test", "POST git.example.test/org/a.git/git-upload-pack"},
		"git+https://git.example.test/a.git#00":                   {"GET,HEAD git.example.test", "POST git.example.test/a.git/git-upload-pack"},
		"https://gitlab.com/org/a#00":                             {"GET,HEAD gitlab.com", "POST gitlab.com/org/a/git-upload-pack", "POST gitlab.com/org/a.git/git-upload-pack"},
		"git+ssh://git@git.example.test/a.git#00":                 nil,
		"https://*.example.test/a.tgz":                            nil,
	} {
		twice := strings.Repeat("a@1:\r\n  resolved \""+url+"\"\r\n", 2)
		if got := yarnLockEntries(twice); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
}

func TestHeadOutranksTheCheckout(t *testing.T) {
	repo := repository(t, "package.json", "{}", ".gitignore", "node_modules\npackage-lock.json\n")
	write(t, repo.Root, "package-lock.json", "{}")
	if got := outline(proposal(t, repo, hostWith()).Project); strings.Contains(got, "npm ci") {
		t.Errorf("a lane has no lock file, yet: %s", got)
	}
}

func TestMalformedManifests(t *testing.T) {
	for _, name := range []string{"package.json", "pyproject.toml", "Cargo.toml"} {
		_, err := For(t.Context(), repository(t, name, "{,"), hostWith())
		if !fault.IsInput(err) || !strings.HasPrefix(err.Error(), name+": ") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWhenGoIsMounted(t *testing.T) {
	mix, host := repository(t, "go.mod", "go 1.21", "package.json", "{}"), hostWith("go")
	p := proposal(t, mix, host)
	if len(p.Mounts) == 0 {
		prereq.Missing(t, "this host's Go cannot be mounted: %q", p.Notes)
	}
	if p.Project.Image.Base != "node:lts" || !slices.Equal(p.Project.AllowedDomains, []string{"@npm", "@go"}) {
		t.Errorf("a mix: %s", outline(p.Project))
	}
	root, _, _ := strings.Cut(p.Mounts[0], ":")
	protected, staying, mounted := host, host, host
	protected.Protected, staying.Image, mounted.Mounted = []mounts.Protected{{Path: root, What: "the repository"}}, "golang:1", p.Mounts
	for note, p := range map[string]*Proposal{
		"overlaps the repository": proposal(t, mix, protected),
		"needs no mount":          proposal(t, mix, staying),
		"remove the mount":        proposal(t, repository(t, "go.mod", "go 1.999"), mounted),
	} {
		if len(p.Mounts) > 0 || !strings.Contains(strings.Join(p.Notes, "\n"), note) {
			t.Errorf("want no mount and %q, got %q and %q", note, p.Mounts, p.Notes)
		}
	}
}

func TestVersions(t *testing.T) {
	for v, want := range map[versionRange]bool{
		"": true, "*": true, "20": true, "20.x": true, ">=18": true, ">= 18 <21": true, "^18 || ^20.1": true, "18 - 20": true, "~20.5": true, "~=20.1": true, "<=20": true,
		"22": false, ">=20.6": false, ">20": false, ">=18,<20": false, "^18": false, "~20.1": false, "~=20.1.0": false, "!=20.5.*": false, "16 - 18": false,
	} {
		if got := v.allows("20.5.1"); got != want {
			t.Errorf("%q allows 20.5.1: %v", v, got)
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

func TestWrite(t *testing.T) {
	repo := repository(t)
	source, outside := sourceOf(t, repo), t.TempDir()
	first := &Proposal{Project: Project{Version: 1, AllowedDomains: []string{}, Setup: [][]string{}}, Mounts: []string{"/a:/opt/toolchains/go"}, Env: []string{"A=1"}}
	first.Project.Checks.Lane = []Check{}
	second := &Proposal{Mounts: []string{"/b:/opt/toolchains/go"}}
	dir := filepath.Join(repo.Root, ".laneward")

	write(t, filepath.Dir(source.UserFile), "config.json", "{")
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
