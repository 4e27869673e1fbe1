package node

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/propose/language/languagetest"
	"github.com/laneward/laneward/test/prereq"
)

func TestWhatReadsTheSourcesStaysInSetup(t *testing.T) {
	const (
		workspace = `{"workspaces": ["p/*"]}`
		once      = "step: npm ci"
		twice     = "step: node -e SCRIPT npm ci; npm install --no-save"
		pnpmSetup = "pnpm install --frozen-lockfile"
	)
	for name, tt := range map[string]struct {
		lock, manifest string
		files          []string
		want           string
	}{
		"hooks and patches":            {"package-lock.json", `{"scripts": {"prepare": "husky || true", "postinstall": "npx patch-package"}}`, nil, once},
		"hooks in a directory":         {"package-lock.json", `{"scripts": {"prepare": "is-ci || husky install .config/husky"}}`, nil, once},
		"simple-git-hooks":             {"package-lock.json", `{"scripts": {"postinstall": "npx simple-git-hooks"}}`, nil, once},
		"hooks that fail without .git": {"package-lock.json", `{"scripts": {"prepare": "git config core.hooksPath .hooks"}}`, nil, twice},
		"a build after hooks":          {"package-lock.json", `{"scripts": {"prepare": "husky && tsc"}}`, nil, twice},
		"an addon of its own":          {"package-lock.json", "{}", []string{"binding.gyp", ""}, twice},
		"the root's program":           {"package-lock.json", `{"bin": "cli.js"}`, nil, once},
		"a member's program":           {"package-lock.json", workspace, []string{"p/a/package.json", `{"bin": "cli.js"}`}, twice},
		"a member's script":            {"package-lock.json", workspace, []string{"p/a/package.json", `{"scripts": {"postinstall": "prisma generate"}}`}, twice},
		"a link's script": {
			"package-lock.json", `{"dependencies": {"a": "file:a"}}`, []string{"a/package.json", `{"scripts": {"prepare": "tsc"}}`}, twice,
		},
		"a path outside the repository": {"package-lock.json", `{"dependencies": {"a": "../a"}}`, nil, "npm ci"},
		"a directory that is copied":    {"pnpm-lock.yaml", `{"dependencies": {"a": "file:a"}}`, []string{"a/package.json", "{}"}, pnpmSetup},
		"members that are copied": {
			"pnpm-lock.yaml", "{}", []string{"pnpm-workspace.yaml", "packages: [a]\ninjectWorkspacePackages: true", "a/package.json", "{}"}, pnpmSetup,
		},
		"a hook that loads a file": {"pnpm-lock.yaml", "{}", []string{".pnpmfile.cjs", "require('./rules')"}, pnpmSetup},
		"a member's program with Yarn 1": {
			"yarn.lock", workspace, []string{"p/a/package.json", `{"bin": "cli.js"}`}, "yarn install --frozen-lockfile",
		},
		"a script that Yarn 4 never runs": {
			"yarn.lock", `{"packageManager": "yarn@4.0.0", "scripts": {"prepare": "tsc"}}`, nil, "step: yarn install --immutable",
		},
		"a script that Yarn 4 runs": {
			"yarn.lock", `{"packageManager": "yarn@4.0.0", "scripts": {"postinstall": "tsc"}}`, nil,
			"step: node -e SCRIPT yarn install --immutable; yarn install --immutable",
		},
		"Yarn's zero-installs": {
			"yarn.lock", `{"packageManager": "yarn@4.0.0"}`, []string{".pnp.cjs", ""}, "step: node -e SCRIPT yarn install --immutable; yarn install --immutable",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := languagetest.Read(t, read, append(tt.files, "package.json", tt.manifest, tt.lock, "")...)
			r.Tools = nil
			if got := strings.Replace(languagetest.Commands(r), withoutOwnScripts, "SCRIPT", 1); got != tt.want {
				t.Errorf("got  %s\nwant %s", got, tt.want)
			}
		})
	}
}

func TestWithoutOwnScripts(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		prereq.Missing(t, "node is not installed")
	}
	const manifest = `{"name": "a", "scripts": {"prepare": "tsc"}}`
	for name, tt := range map[string]struct {
		argv   []string
		output string
		code   int
	}{
		"the command sees no scripts": {[]string{"cat", "package.json"}, `{"name":"a"}`, 0},
		"a command that fails":        {[]string{"sh", "-c", "echo broken; exit 3"}, "broken", 3},
		"a command that is killed":    {[]string{"sh", "-c", "kill -KILL $$"}, "sh: killed by SIGKILL", 1},
		"a command that is missing":   {[]string{"./missing"}, "ENOENT", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := filepath.Join(t.TempDir(), "package.json")
			if err := os.WriteFile(file, []byte(manifest), 0o600); err != nil {
				t.Fatal(err)
			}
			cmd := exec.CommandContext(t.Context(), "node", append([]string{"-e", withoutOwnScripts}, tt.argv...)...)
			cmd.Dir = filepath.Dir(file)
			output, err := cmd.CombinedOutput()
			if cmd.ProcessState.ExitCode() != tt.code || !strings.Contains(string(output), tt.output) {
				t.Errorf("got %q and %v, want %q and the exit code %d", output, err, tt.output, tt.code)
			}
			if after, err := os.ReadFile(file); string(after) != manifest {
				t.Errorf("package.json is not as it was: %q, %v", after, err)
			}
		})
	}
}

func TestInputs(t *testing.T) {
	for name, tt := range map[string]struct {
		files          []string
		inputs, others string
	}{
		"npm": {
			[]string{
				"package.json", `{"dependencies": {"a": "file:libs/a", "b": "./b.tgz", "@prisma/client": "6"}}`, "b.tgz", "",
				"libs/a/package.json", `{"dependencies": {"c": "../c"}}`, "libs/c/package.json", "{}",
			},
			"package.json package-lock.json .npmrc patches/a+1.patch b.tgz libs/a/package.json libs/c/package.json prisma/schema.prisma",
			"index.js libs/a/index.js test/package.json",
		},
		"a pnpm workspace": {
			[]string{"package.json", "{}", "pnpm-workspace.yaml", "packages: [packages/*]"},
			"package.json pnpm-lock.yaml pnpm-workspace.yaml .pnpmfile.cjs packages/new/package.json apps/new/package.json packages/a/.npmrc fixes/a.patch",
			"packages/a/index.js",
		},
		"Yarn 1": {
			[]string{"package.json", "{}", "yarn.lock", "", ".yarnrc", `yarn-offline-mirror "./mirror"`, "mirror/a.tgz", ""},
			"yarn.lock .yarnrc .npmrc mirror/new.tgz", "index.js",
		},
		"Yarn 4": {
			[]string{"package.json", `{"packageManager": "yarn@4.0.0"}`, ".yarnrc.yml", "yarnPath: bin/y.cjs\nplugins:\n  - path: tools/p.cjs", "bin/y.cjs", "", "tools/p.cjs", ""},
			".yarnrc.yml .yarn/releases/y.cjs .yarn/patches/a.patch .yarn/cache/a.zip bin/y.cjs tools/p.cjs", "bin/cli.js",
		},
		"Bun": {[]string{"package.json", "{}", "bun.lockb", ""}, "bun.lock bun.lockb bunfig.toml patches/a.patch", "index.ts"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			isInput := lane.MatchInputs(languagetest.Read(t, read, tt.files...).Install)
			for file := range strings.FieldsSeq(tt.inputs) {
				if !isInput(file) {
					t.Errorf("%s is no input", file)
				}
			}
			for file := range strings.FieldsSeq(tt.others) {
				if isInput(file) {
					t.Errorf("%s is an input", file)
				}
			}
		})
	}
}
