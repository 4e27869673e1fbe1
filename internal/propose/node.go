package propose

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/netgate/registry"
)

var (
	packageManagerField = regexp.MustCompile(`^(npm|pnpm|yarn)@(\d+\.\d+\.\d+)`)
	pnpmLockVersion     = regexp.MustCompile(`(?m)^lockfileVersion: ['"]?(\d+)`)
	yarnLockURL         = regexp.MustCompile(`(?m)^ +resolved "((?:git\+)?https://[^"#\s]+)`)
	// yarnGitURL matches the URLs that Yarn 1 fetches with git.
	yarnGitURL = regexp.MustCompile(`^git\+|\.git$|^https://(github\.com|gitlab\.com|bitbucket\.org)/[^/]+/[^/]+$`)

	lockFiles = map[string][]string{"npm": {"npm-shrinkwrap.json", "package-lock.json"}, "pnpm": {"pnpm-lock.yaml"}, "yarn": {"yarn.lock"}}
)

func readNode(dir directory) (recipe, error) {
	var manifest struct {
		Scripts                       map[string]any
		Dependencies, DevDependencies any
		Engines                       any // a list, in old packages
		PackageManager                string
	}
	if err := dir.decode("package.json", json.Unmarshal, &manifest); err != nil {
		return recipe{}, err
	}
	r := recipe{generatedDirs: []string{"node_modules"}}
	engines, _ := manifest.Engines.(map[string]any)
	engineRange, _ := engines["node"].(string)
	pin, _, _ := strings.Cut(strings.TrimSpace(dir.textOrEmpty(dir.firstExisting(".nvmrc", ".node-version"))), "\n")
	r.versions = versionRange(cmp.Or(truncateVersion(pin, 1), engineRange))

	manager := choosePackageManager(dir, manifest.PackageManager)
	run := manager.command
	r.setup = [][]string{slices.Concat(run, manager.installArgs)}
	r.domains = manager.domains
	r.notes = manager.notes
	for _, name := range []string{"typecheck", "lint", "test"} {
		script, _ := manifest.Scripts[name].(string)
		if strings.TrimSpace(script) != "" && !strings.Contains(script, "no test specified") {
			argv := slices.Concat(run, []string{"run", name})
			if name == "test" {
				argv = slices.Concat(run, []string{name})
			}
			r.checks = append(r.checks, Check{name, argv})
		}
	}
	if !slices.ContainsFunc(r.checks, func(c Check) bool { return c.Name == "test" }) {
		r.notes = append(r.notes, dir.pathOf("package.json")+" has no test script, so no check runs tests")
	}
	for _, name := range []string{"db:migrate", "migrate"} {
		if manifest.Scripts[name] == nil {
			continue
		}
		if usesPostgres(manifest.Dependencies) || usesPostgres(manifest.DevDependencies) {
			r.migrate = slices.Concat(run, []string{"run", name})
		} else {
			r.notes = append(r.notes, "checks get an empty PostgreSQL; if the script "+name+" is to fill it, set database.migrate")
		}
		break
	}
	return r, nil
}

func usesPostgres(dependencies any) bool {
	named, _ := dependencies.(map[string]any)
	return slices.ContainsFunc([]string{"pg", "pg-promise", "postgres"}, func(driver string) bool { return named[driver] != nil })
}

// A packageManager says how a lane runs npm, pnpm or yarn for one project. pnpm and
// yarn are started through npx, so they need nothing from the image, and no host
// except the npm registry.
type packageManager struct {
	command     []string // starts the package manager
	installArgs []string // make it install the dependencies
	domains     []string // that it needs besides the registry
	notes       []string
}

// choosePackageManager goes by declared, which is the packageManager field of
// package.json, and otherwise by the lock file.
func choosePackageManager(dir directory, declared string) packageManager {
	name, version := "npm", ""
	for _, other := range []string{"yarn", "pnpm"} {
		if dir.firstExisting(lockFiles[other]...) != "" {
			name = other
		}
	}
	if m := packageManagerField.FindStringSubmatch(declared); m != nil {
		name, version = m[1], m[2]
	}
	lockFile := dir.firstExisting(lockFiles[name]...)
	lockText := dir.textOrEmpty(lockFile)

	var pm packageManager
	var withLock, withoutLock []string // the arguments that install, with and without a lock file
	switch {
	case name == "npm":
		pm.command = []string{"npm"}
		withLock = []string{"ci"}
		withoutLock = []string{"install", "--no-package-lock"}
	case name == "pnpm":
		if m := pnpmLockVersion.FindStringSubmatch(lockText); m != nil && version == "" {
			version = map[string]string{"5": "7", "6": "8"}[m[1]] // the pnpm that writes that lockfileVersion
		}
		pm.command = []string{"npx", "--yes", "pnpm@" + cmp.Or(version, "9")}
		// Without --store-dir, pnpm would put its store on the worktree's file system.
		withLock = []string{"install", "--frozen-lockfile", "--store-dir=~/.pnpm-store"}
		withoutLock = []string{"install", "--no-lockfile", "--store-dir=~/.pnpm-store"}
	case strings.Contains(lockText, "\n__metadata:") || version != "" && !strings.HasPrefix(version, "1."):
		// Yarn 2 and later read neither npm's settings nor the usual proxy variables.
		pm.command = []string{"sh", "-c", `YARN_NPM_REGISTRY_SERVER=$npm_config_registry YARN_HTTPS_PROXY=$HTTPS_PROXY exec npx --yes --package=@yarnpkg/cli-dist@` + cmp.Or(version, "4") + ` yarn "$@"`, "yarn"}
		withLock = []string{"install", "--immutable"}
		withoutLock = []string{"install"}
		if !strings.Contains(dir.textOrEmpty(".gitignore"), ".yarn") {
			pm.notes = []string{"add .yarn/* and .pnp.* to .gitignore and commit it, or what yarn writes counts as a change"}
		}
	default:
		pm.command = []string{"npx", "--yes", "yarn@" + cmp.Or(version, "1")}
		withLock = []string{"install", "--frozen-lockfile"}
		withoutLock = []string{"install", "--no-lockfile"}
		// Yarn 1 downloads from the URLs in its lock file, whichever registry is configured.
		pm.domains = yarnLockEntries(lockText)
	}
	pm.installArgs = withLock
	if lockFile == "" {
		pm.installArgs = withoutLock
	}
	return pm
}

// yarnLockEntries returns read-only entries for the URLs in a lock file of Yarn 1.
func yarnLockEntries(lockText string) (entries []string) {
	for _, m := range yarnLockURL.FindAllStringSubmatch(lockText, -1) {
		if yarnGitURL.MatchString(m[1]) {
			entries = appendNew(entries, registry.GitFetchEntries(strings.TrimPrefix(m[1], "git+"))...)
		} else {
			entries = appendNew(entries, registry.DownloadEntries(m[1])...)
		}
	}
	return entries
}

// node finds the host's Node. It mounts only the executable and npm's package, and not the
// prefix around them, which may be /usr or may hold an npmrc with a token.
func (h Host) node(ctx context.Context) (toolchain, error) {
	answer, err := h.queryLines(ctx, 2, "node", "-p", `process.version + "\n" + process.execPath`)
	if err != nil {
		return toolchain{}, err
	}
	t := toolchain{version: truncateVersion(answer[0], 3)}
	program := answer[1]
	if _, err := checkLibraries(program); err != nil {
		return t, err
	}
	npm := filepath.Join(program, "../../lib/node_modules/npm")
	for _, part := range []string{"bin/npm", "bin/npx", "node_modules/semver"} {
		if !contains(npm, part) {
			return t, errors.New("npm is not bundled with " + program)
		}
	}
	// The package's own bin/npm and bin/npx are launchers for Windows shells, so mount the real scripts over them.
	return h.addMounts(t, program, "node/bin/node", npm, "npm",
		filepath.Join(npm, "bin/npm-cli.js"), "npm/bin/npm", filepath.Join(npm, "bin/npx-cli.js"), "npm/bin/npx")
}
