package language

import (
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/version"
	"github.com/laneward/laneward/internal/util/lists"

	"cmp"
	"encoding/json"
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

func readNode(dir source.Dir) (Recipe, error) {
	var manifest struct {
		Scripts                       map[string]any
		Dependencies, DevDependencies any
		Engines                       any // a list, in old packages
		PackageManager                string
	}
	if err := dir.Decode("package.json", json.Unmarshal, &manifest); err != nil {
		return Recipe{}, err
	}
	r := Recipe{GeneratedDirs: []string{"node_modules"}}
	engines, _ := manifest.Engines.(map[string]any)
	engineRange, _ := engines["node"].(string)
	pin := pinnedVersion(dir, []string{".nvmrc", ".node-version"}, "node", "nodejs")
	r.Versions = version.Range(cmp.Or(version.Truncate(pin, 1), engineRange))

	manager := choosePackageManager(dir, manifest.PackageManager)
	run := manager.command
	r.Setup = [][]string{slices.Concat(run, manager.installArgs)}
	r.Domains = manager.domains
	r.Notes = manager.notes
	for _, name := range []string{"typecheck", "lint", "test"} {
		script, _ := manifest.Scripts[name].(string)
		if strings.TrimSpace(script) != "" && !strings.Contains(script, "no test specified") {
			argv := slices.Concat(run, []string{"run", name})
			if name == "test" {
				argv = slices.Concat(run, []string{name})
			}
			r.Checks = append(r.Checks, Check{name, argv})
		}
	}
	if !slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Name == "test" }) {
		r.Problems = append(r.Problems, dir.PathOf("package.json")+" has no test script, so no check runs tests")
	}
	for _, name := range []string{"db:migrate", "migrate"} {
		if manifest.Scripts[name] == nil {
			continue
		}
		if usesPostgres(manifest.Dependencies) || usesPostgres(manifest.DevDependencies) {
			r.Migrate = slices.Concat(run, []string{"run", name})
		} else {
			r.Notes = append(r.Notes, "checks get an empty PostgreSQL; if the script "+name+" is to fill it, set database.migrate")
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
func choosePackageManager(dir source.Dir, declared string) packageManager {
	name, version := "npm", ""
	for _, other := range []string{"yarn", "pnpm"} {
		if dir.FirstExisting(lockFiles[other]...) != "" {
			name = other
		}
	}
	if m := packageManagerField.FindStringSubmatch(declared); m != nil {
		name, version = m[1], m[2]
	}
	lockFile := dir.FirstExisting(lockFiles[name]...)
	lockText := dir.Text(lockFile)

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
		if !strings.Contains(dir.Text(".gitignore"), ".yarn") {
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
			entries = lists.AppendNew(entries, registry.GitFetchEntries(strings.TrimPrefix(m[1], "git+"))...)
		} else {
			entries = lists.AppendNew(entries, registry.DownloadEntries(m[1])...)
		}
	}
	return entries
}
