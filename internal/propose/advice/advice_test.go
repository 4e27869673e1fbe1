package advice

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source/sourcetest"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// project has a plain project of each kind at its root, and some harder ones beneath.
var project = []string{
	"package.json", `{}`, "package-lock.json", `{}`, "go.mod", "module example.test/a\n\ngo 1.22\n\nrequire example.test/b v1.0.0\n", "go.sum", "",
	"Cargo.toml", "[package]\nname = \"a\"\nversion = \"0.1.0\"\n", "Cargo.lock", "", "src/lib.rs", "",
	"Gemfile", "gem 'rake' # not from a path\n", "composer.json", `{}`,
	"requirements.txt", "# pinned\n-r more/base.txt\nflask[async]>=3 ; python_version > '3' \\\n  --hash=sha256:00\n",
	"more/base.txt", "-c limits.txt\nrequests\n", "more/limits.txt", "urllib3<3\n", "local.txt", "-e .\n", "wheel.txt", "a-1-py3-none-any.whl\n",

	"web/package.json", `{"workspaces": ["packages/*"]}`, "web/package-lock.json", `{}`, "web/packages/a/package.json", `{}`,
	"scripted/package.json", `{"scripts": {"postinstall": "node build.js"}}`, "scripted/package-lock.json", `{}`,
	"pn/package.json", `{}`, "pn/pnpm-lock.yaml", "lockfileVersion: '9.0'\n",
	"uv/pyproject.toml", "[project]\nname = \"a\"\n[build-system]\nbuild-backend = \"hatchling.build\"\n", "uv/uv.lock", "", "uv/src/a/__init__.py", "",
	"api/requirements.txt", "flask\n", "poetry/pyproject.toml", "[tool.poetry]\nname = \"a\"\n", "poetry/poetry.lock", "",
	"gem/Gemfile", "gemspec\n", "php/composer.json", `{"repositories": [{"type": "path", "url": "lib"}]}`,
}

// commands reads one command from each line. A line that starts with $ is a script.
func commands(lines ...string) (all [][]string) {
	for _, line := range lines {
		if script, isScript := strings.CutPrefix(line, "$ "); isScript {
			all = append(all, []string{"sh", "-c", script})
		} else {
			all = append(all, strings.Fields(line))
		}
	}
	return all
}

func movesFor(t *testing.T, repo *gitrepo.Repo, settings config.Settings) []Move {
	t.Helper()
	moves, err := For(t.Context(), repo, settings)
	if err != nil {
		t.Fatal(err)
	}
	return moves
}

// follow edits settings as moves say.
func follow(settings config.Settings, moves []Move) config.Settings {
	settings.Setup = slices.Clone(settings.Setup)
	for _, move := range moves {
		i := slices.IndexFunc(settings.Setup, func(argv []string) bool { return slices.Equal(argv, move.Replaces) })
		settings.Setup = slices.Replace(settings.Setup, i, i+1, move.Setup...)
		settings.Install = append(settings.Install, move.Install...)
	}
	return settings
}

// short writes commands on one line.
func short(commands [][]string) string {
	var texts []string
	for _, argv := range commands {
		text := ""
		if len(argv) > 4 && slices.Equal(argv, language.RunIn(argv[3], argv[4:])) {
			text, argv = "in "+argv[3]+": ", argv[4:]
		}
		texts = append(texts, text+strings.Join(argv, " "))
	}
	return strings.Join(texts, "; ")
}

func TestAdviceThatIsFollowed(t *testing.T) {
	repo := sourcetest.Repository(t, project...)
	for _, tt := range []struct {
		before         [][]string
		install, setup string
		inputs         string // some files that the steps must see
	}{
		{commands("npm ci --no-audit", "npm run build"), "npm ci --no-audit", "npm run build", "package.json package-lock.json .npmrc"},
		{commands("$ cd web && CI=1 npm ci && npm run build"), "in web: env CI=1 npm ci", "in web: npm run build", "web/package.json web/packages/a/package.json"},
		{commands("npm --prefix web ci"), "in web: npm ci", "", "web/package-lock.json"},
		{
			[][]string{language.RunIn("scripted", []string{"env", "A=b", "npm", "ci", "--omit", "dev"})},
			"npm ci --omit dev", "in scripted: env A=b npm install --no-save --omit dev", "scripted/package.json",
		},
		{
			commands("npm install --global pnpm@9", "$ cd pn && pnpm install --frozen-lockfile"),
			"npm install --global pnpm@9; in pn: pnpm install --frozen-lockfile", "", "pn/pnpm-lock.yaml",
		},
		{
			commands("python3 -m venv .venv", ".venv/bin/python -m pip install -r requirements.txt", ".venv/bin/pip install -e ."),
			"python3 -m venv .venv; .venv/bin/python -m pip install -r requirements.txt", ".venv/bin/pip install -e .", "requirements.txt more/base.txt more/limits.txt",
		},
		{commands("$ cd uv && uv sync --extra test"), "uv.lock uv sync --extra test --no-install-workspace", "in uv: uv sync --extra test", "uv/pyproject.toml uv/uv.lock"},
		{
			commands("$ cd api && python3 -m venv .venv && .venv/bin/pip install -r requirements.txt"),
			"in api: python3 -m venv .venv; in api: .venv/bin/pip install -r requirements.txt", "", "api/requirements.txt",
		},
		{commands("poetry -C poetry install"), "in poetry: poetry install --no-root", "in poetry: poetry install", "poetry/poetry.lock"},
		{commands("go mod download", "go list -export ./...", "npm ci"), "go mod download; npm ci", "go list -export ./...", "go.mod go.sum package.json"},
		{commands("bundle install --jobs 4"), "bundle install --jobs 4", "", "Gemfile Gemfile.lock"},
		{commands("composer install"), "composer install --no-scripts --no-autoloader", "composer install", "composer.json composer.lock"},
	} {
		t.Run(short(tt.before), func(t *testing.T) {
			before := config.Settings{Setup: tt.before}
			moves := movesFor(t, repo, before)
			after := follow(before, moves)
			if got := short(lane.InstallCommands(after.Install)); !strings.Contains(got, tt.install) {
				t.Errorf("install is %q, want %q in it", got, tt.install)
			}
			if got := short(after.Setup); got != tt.setup {
				t.Errorf("setup is %q, want %q", got, tt.setup)
			}
			for file := range strings.FieldsSeq(tt.inputs) {
				if !lane.MatchInputs(after.Install)(file) {
					t.Errorf("%s is no input of %q", file, after.Install)
				}
			}
			if slices.ContainsFunc(moves, func(m Move) bool { return len(m.Overtakes) > 0 }) {
				t.Errorf("the advice has a condition: %q", moves)
			}

			pasted, _ := json.Marshal(map[string]any{"install": after.Install})
			if err := (config.Source{Checkout: repo.Root}).CheckProject(pasted); err != nil {
				t.Errorf("%s does not load: %v", pasted, err)
			}
			if missing := before.Declared().Missing(after.Declared()).Describe(); len(missing) > 0 {
				t.Errorf("lanes would be held back for %q", missing)
			}
			if again := movesFor(t, repo, after); len(again) > 0 {
				t.Errorf("there is more advice: %q", again)
			}
		})
	}
}

func TestNoAdviceThatCouldBeWrongOrGainsNothing(t *testing.T) {
	repo := sourcetest.Repository(t, project...)
	for why, setup := range map[string][][]string{
		"no install":                   commands("make", "npm run build", "yarn build", "bundle exec rake", "env", "sh"),
		"only a venv":                  commands("python3 -m venv .venv", ".venv/bin/pip install -e ."),
		"a named package":              commands("npm install left-pad"),
		"a global install of a path":   commands("npm install -g ./tool"),
		"a file in an option":          commands("npm ci --cache=./vendored"),
		"a file in a variable":         commands("env NPM_CONFIG_USERCONFIG=ci/npmrc npm ci"),
		"a script with more to it":     commands("$ npm ci || true"),
		"a variable for later":         commands("$ export A=b && npm ci"),
		"no such project":              commands("$ cd docs && npm ci"),
		"outside the repository":       commands("$ cd .. && npm ci"),
		"a member of a workspace":      commands("$ cd web/packages/a && npm install"),
		"another manager's project":    commands("yarn install"),
		"configured just before":       commands("npm config set fund false", "$ cd web && npm ci"),
		"settings written just before": commands("cp ci.npmrc .npmrc", "npm ci"),
		"after the project itself":     commands("pip install -e .", "pip install -r requirements.txt"),
		"requirements with sources":    commands("pip install -r local.txt"),
		"requirements with an archive": commands("pip install -r wheel.txt"),
		"requirements that are made":   commands("pip install -r made.txt"),
		"cargo needs the sources":      commands("cargo fetch --locked"),
		"a gemspec":                    commands("$ cd gem && bundle install"),
		"local PHP packages":           commands("composer install -d php"),
	} {
		if moves := movesFor(t, repo, config.Settings{Setup: setup}); len(moves) > 0 {
			t.Errorf("%s: got %q", why, moves)
		}
	}
}

func TestAdviceNamesAnUnknownCommandThatItOvertakes(t *testing.T) {
	moves := movesFor(t, sourcetest.Repository(t, project...), config.Settings{Setup: commands("./bootstrap", "npm ci", "./later")})
	if len(moves) != 1 || short(moves[0].Overtakes) != "./bootstrap" {
		t.Errorf("got %q", moves)
	}
}

func TestAdviceKeepsToTheLimitOnSteps(t *testing.T) {
	settings := config.Settings{Setup: commands("npm ci", "bundle install")}
	for i := range lane.MaxInstallSteps - 1 {
		settings.Install = append(settings.Install, lane.InstallStep{Command: []string{fmt.Sprint("tool", i)}})
	}
	if moves := movesFor(t, sourcetest.Repository(t, project...), settings); len(moves) != 1 {
		t.Errorf("got %q", moves)
	}
}

func TestNoAdviceIfSetupMayReadACopiedFile(t *testing.T) {
	repo := sourcetest.Repository(t, project...)
	settings := config.Settings{Setup: commands("npm ci"), Copy: []string{".npmrc"}}
	if len(movesFor(t, repo, settings)) != 1 {
		t.Error("there is no advice, although there is no such file")
	}
	sourcetest.Write(t, repo.Root, ".npmrc", "fund=false\n")
	if moves := movesFor(t, repo, settings); len(moves) > 0 {
		t.Errorf("got %q", moves)
	}
}
