package node

import (
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/propose/language/languagetest"
)

func TestALockFilesURLsAreReadOnly(t *testing.T) {
	for url, want := range map[string][]string{
		"https://me:hunter2@npm.example.test:8443/a/-/a-1.tgz#00": {"GET,HEAD npm.example.test:8443"},
		"https://codeload.github.com/org/a/tar.gz/00":             {"GET,HEAD codeload.github.com/org/a"},
		"https://git.example.test/org/a.git#00":                   {"GET,HEAD git.example.test", "POST git.example.test/org/a.git/git-upload-pack"},
		"git+https://git.example.test/a.git#00":                   {"GET,HEAD git.example.test", "POST git.example.test/a.git/git-upload-pack"},
		"https://gitlab.com/org/a#00":                             {"GET,HEAD gitlab.com", "POST gitlab.com/org/a/git-upload-pack", "POST gitlab.com/org/a.git/git-upload-pack"},
		"git+ssh://git@git.example.test/a.git#00":                 nil,
		"https://registry.yarnpkg.com/a/-/a-1.tgz":                nil,
		"https://*.example.test/a.tgz":                            nil,
	} {
		twice := strings.Repeat("a@1:\r\n  resolved \""+url+"\"\r\n", 2)
		if got := yarnLockEntries(twice); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
}

func TestNode(t *testing.T) {
	const tested, install = `{"scripts": {"test": "node t.js"}}`, "step: npm install --no-package-lock"
	for name, tt := range map[string]struct {
		files                    []string
		want, versions, packages string
	}{
		"npm, as Windows saves it": {
			files: []string{"package.json", "\ufeff{\r\n" + `"engines": {"node": "^18 || >=20.1"}, "scripts": {"test": "t", "lint": "l"}}`, "package-lock.json", "{}"},
			want:  "step: npm ci; lint: npm run lint; test: npm test", versions: "^18 || >=20.1",
		},
		"pnpm by its lock file": {
			files: []string{"package.json", tested, "pnpm-lock.yaml", "lockfileVersion: '6.0'\n", ".nvmrc", "# ours\r\nlts/Iron\r\n"},
			want:  "tool: npm install --global pnpm@8; step: pnpm install --frozen-lockfile; test: pnpm test", versions: "20",
		},
		"a pnpm 10 workspace whose members are built": {
			files: []string{
				"package.json", `{"volta": {"node": "22.1.0"}}`, "pnpm-lock.yaml", "lockfileVersion: '9.0'\n",
				"pnpm-workspace.yaml", "packages: ['packages/*', '!packages/old']\nonlyBuiltDependencies: []",
				"packages/a/package.json", `{"main": "dist/a.js", "scripts": {"build": "b", "test": "t"}}`,
				"packages/old/package.json", `{"scripts": {"lint": "l"}}`,
			},
			want: "tool: npm install --global pnpm@10; step: pnpm install --frozen-lockfile; " +
				"build: pnpm --recursive --if-present run build; test: pnpm --recursive --if-present run test", versions: "22",
		},
		"pnpm 11 by its lock file": {
			files: []string{"package.json", "{}", "pnpm-lock.yaml", "lockfileVersion: '9.0'\n\npatchedDependencies:\n  a@1.0.0: 00ff\n"},
			want:  "tool: npm install --global pnpm@11; step: pnpm install --frozen-lockfile", versions: ">=22.13",
		},
		"pnpm by a workflow": {
			files: []string{
				"package.json", "{}", "pnpm-lock.yaml", "lockfileVersion: '9.0'\n",
				".github/workflows/ci.yml", "- uses: pnpm/action-setup@v4\n  with:\n    version: 10.2.0\n- uses: actions/setup-node@v4\n  with:\n    node-version: 24\n",
			},
			want: "tool: npm install --global pnpm@10; step: pnpm install --frozen-lockfile",
		},
		"pnpm 11": {
			files: []string{"package.json", `{"packageManager": "pnpm@11.0.1+sha512.0", "engines": {"node": "^20 || ^24"}}`},
			want:  "tool: npm install --global pnpm@11.0.1; step: pnpm install --no-lockfile", versions: "^20 >=22.13 || ^24 >=22.13",
		},
		"Yarn 4": {
			files: []string{"package.json", tested, "yarn.lock", "# note\n\n__metadata:\n  version: 8\n", "mise.toml", "[tools]\nnode = \"24\""},
			want:  "tool: npm install --global @yarnpkg/cli-dist@4; step: yarn install --immutable; test: yarn test", versions: "24",
		},
		"Bun": {
			files: []string{"package.json", "{}", "bun.lock", "", "a.test.ts", ""},
			want:  "tool: npm install --global bun@1; step: bun install --frozen-lockfile; test: bun test",
		},
		"a hostile manager": {files: []string{"package.json", `{"packageManager": "yarn@4; id"}`}, want: install},
		"an addon of a dependency": {
			files: []string{"package.json", "{}", "package-lock.json", `{"packages": {"node_modules/nan": {}}}`},
			want:  "step: npm ci", packages: "gcc libc6-dev g++ make python3",
		},
		"a member that links to a library": {
			files: []string{"package.json", `{"workspaces": ["./p/*"]}`, "p/a/package.json", `{"dependencies": {"libpq": "1"}}`},
			want:  install, packages: "gcc libc6-dev g++ make python3 libpq-dev",
		},
		"Prisma": {
			files: []string{
				"package.json", `{"scripts": {"migrate": "prisma migrate dev"}, "devDependencies": {"prisma": "6"}, "dependencies": []}`,
				"prisma/schema.prisma", `provider = "postgresql"`, "prisma/migrations/1/migration.sql", "",
			},
			want: install + "; migrate: npx --no prisma migrate deploy", packages: "openssl",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := languagetest.Read(t, read, tt.files...)
			if got := languagetest.Commands(r); got != tt.want || string(r.Versions) != tt.versions {
				t.Errorf("got  %s, on %q\nwant %s, on %q", got, r.Versions, tt.want, tt.versions)
			}
			if got := strings.Join(r.Packages, " "); got != tt.packages {
				t.Errorf("packages %q, want %q", got, tt.packages)
			}
		})
	}
}

func TestWhichNodeCanInstall(t *testing.T) {
	for manager, want := range map[string]string{"npm@10.0.0": "", "yarn@1.22.0": "18", "yarn@4.0.0": "", "pnpm@11.0.0": ">=22.13"} {
		r := languagetest.Read(t, read, "package.json", `{"engines": {"node": "18"}, "packageManager": "`+manager+`"}`)
		if string(r.Required) != want {
			t.Errorf("%s: got %q, want %q", manager, r.Required, want)
		}
	}
}
