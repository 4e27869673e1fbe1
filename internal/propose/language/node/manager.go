package node

import (
	"cmp"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/netgate/registry"
	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/version"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

var (
	packageManagerField = lazyregexp.New(`^(npm|pnpm|yarn|bun)@(\d+\.\d+\.\d+(?:-[\w.]+)?)`)
	pnpmLockVersion     = lazyregexp.New(`(?m)^lockfileVersion: ['"]?(\d+)`)
	// pnpm11Lock matches what only pnpm 11 writes: two documents, or a patch as its hash alone.
	pnpm11Lock = lazyregexp.New(`\A---\n|\npatchedDependencies:\n  \S+: \w+\n`)
	// pnpmAction matches the version that a workflow's step installs.
	pnpmAction = lazyregexp.New(`pnpm/action-setup@.*\n(?:.*\n){0,3}? +version: *['"]?(\d+)`)
	// pnpm10Setting matches the settings that pnpm 9 does not know.
	pnpm10Setting   = lazyregexp.New(`onlyBuiltDependencies|ignoredBuiltDependencies|allowBuilds|minimumReleaseAge|(?m:^(overrides|patchedDependencies|packageExtensions):)`)
	yarnLockVersion = lazyregexp.New(`(?m)^__metadata:\n +version: (\d+)`)
	yarnLockURL     = lazyregexp.New(`(?m)^ +resolved "((?:git\+)?https://[^"#\s]+)`)
	// publicRegistryURL matches the URLs that @npm serves, from a mirror if the person has one.
	publicRegistryURL = lazyregexp.New(`^https://registry\.(npmjs\.org|yarnpkg\.com)/`)
	// yarnGitURL matches the URLs that Yarn 1 fetches with git.
	yarnGitURL = lazyregexp.New(`^git\+|\.git$|^https://(github\.com|gitlab\.com|bitbucket\.org)/[^/]+/[^/]+$`)

	lockFiles = map[string][]string{
		"npm": {"npm-shrinkwrap.json", "package-lock.json"}, "pnpm": {"pnpm-lock.yaml"}, "yarn": {"yarn.lock"}, "bun": {"bun.lock", "bun.lockb"},
	}
	allLockFiles = slices.Concat(lockFiles["npm"], lockFiles["pnpm"], lockFiles["yarn"], lockFiles["bun"])
)

// A packageManager is npm, pnpm, Yarn or Bun. An install step puts the last three
// from the npm registry into the lane's HOME, where the agent finds them too.
type packageManager struct {
	name     string
	version  string // whole, or only the major version
	lockFile string // "" if the project has none
}

// choosePackageManager goes by what package.json declares, and otherwise by the lock file.
func choosePackageManager(dir source.Dir, manifest packageFile) packageManager {
	pm := packageManager{name: "npm"}
	if dir.Has("pnpm-workspace.yaml") {
		pm.name = "pnpm"
	}
	for _, name := range []string{"yarn", "bun", "pnpm"} {
		if dir.FirstExisting(lockFiles[name]...) != "" {
			pm.name = name
		}
	}
	if m := packageManagerField.FindStringSubmatch(manifest.text("packageManager")); m != nil {
		pm.name, pm.version = m[1], m[2]
	}
	pm.lockFile = dir.FirstExisting(lockFiles[pm.name]...)
	pinned := cmp.Or(manifest.text("volta", pm.name), language.PinnedVersion(dir, []string{"." + pm.name + "-version"}, pm.name))
	pm.version = cmp.Or(pm.version, version.Truncate(pinned, 3), pm.impliedVersion(dir, manifest))
	return pm
}

// impliedVersion returns the major version that wrote the project's lock file and settings.
func (pm packageManager) impliedVersion(dir source.Dir, manifest packageFile) string {
	switch pm.name {
	case "pnpm":
		return impliedPnpm(dir, manifest)
	case "yarn":
		if m := yarnLockVersion.FindStringSubmatch(dir.Text(pm.lockFile)); m != nil {
			return cmp.Or(map[string]string{"4": "2", "5": "3", "6": "3"}[m[1]], "4")
		}
	}
	return "1"
}

// impliedPnpm returns the major version of pnpm that a project without a packageManager field uses.
func impliedPnpm(dir source.Dir, manifest packageFile) string {
	lock := dir.Text("pnpm-lock.yaml")
	if m := pnpmLockVersion.FindStringSubmatch(lock); m != nil && m[1] != "9" {
		return cmp.Or(map[string]string{"5": "7", "6": "8"}[m[1]], "latest")
	}
	// Every release from 9 on writes this lockfileVersion, so look for other signs.
	named := []string{version.Range(manifest.text("engines", "pnpm")).Minimum()}
	for _, workflow := range dir.Root().Find(".github/workflows/*") {
		if m := pnpmAction.FindStringSubmatch(dir.Root().Text(workflow)); m != nil {
			named = append(named, m[1])
		}
	}
	major := "9" // without a setting that says so, later ones run no dependency's build script
	switch {
	case pnpm11Lock.MatchString(lock):
		major = "11"
	case pnpm10Setting.MatchString(dir.Text("pnpm-workspace.yaml") + dir.Text("package.json")):
		major = "10"
	}
	for _, release := range named {
		if release = version.Truncate(release, 1); version.IsNewer(release, major) {
			major = release
		}
	}
	return major
}

func (pm packageManager) isModernYarn() bool {
	return pm.name == "yarn" && version.Truncate(pm.version, 1) != "1"
}

// nodeVersions returns the versions of Node on which the package manager runs.
func (pm packageManager) nodeVersions() version.Range {
	if pm.name == "pnpm" && version.IsNewer(pm.version, "10.999") {
		return ">=22.13"
	}
	return ""
}

// addItself adds the command that installs the package manager, and the hosts that it downloads from.
func (pm packageManager) addItself(r *language.Recipe, dir source.Dir) {
	release := pm.name + "@" + pm.version
	switch {
	case pm.isModernYarn():
		release = "@yarnpkg/cli-dist@" + pm.version
		if strings.Contains(dir.Text(".yarnrc.yml"), "yarnPath:") {
			release = "yarn@1" // which starts the release that the repository holds
		}
		if !strings.Contains(dir.Text(".gitignore"), ".yarn") {
			r.Problems = append(r.Problems, "add .yarn/* and .pnp.* to .gitignore and commit it, or what yarn writes counts as a change")
		}
	case pm.name == "yarn":
		// Yarn 1 downloads from the URLs in its lock file, whichever registry is configured.
		r.Domains = yarnLockEntries(dir.Text(pm.lockFile))
	}
	addRegistries(r, dir)
	if pm.name != "npm" {
		r.AddTool(pm.name, "npm", "install", "--global", release)
	}
}

// install returns the command that installs the project's dependencies, and leaves its lock file as it is.
func (pm packageManager) install() []string {
	withLock, withoutLock := []string{"install", "--frozen-lockfile"}, []string{"install", "--no-lockfile"}
	switch {
	case pm.name == "npm":
		withLock, withoutLock = []string{"ci"}, []string{"install", "--no-package-lock"}
	case pm.name == "bun":
		withoutLock = []string{"install", "--no-save"}
	case pm.isModernYarn():
		withLock, withoutLock = []string{"install", "--immutable"}, []string{"install"}
	}
	if pm.lockFile == "" {
		return append([]string{pm.name}, withoutLock...)
	}
	return append([]string{pm.name}, withLock...)
}

// installAgain is like install, but keeps the dependencies that are there.
func (pm packageManager) installAgain() []string {
	if pm.name == "npm" && pm.lockFile != "" {
		return []string{"npm", "install", "--no-save"}
	}
	return pm.install()
}

// run returns the command that runs a script of the root package.
func (pm packageManager) run(script string) []string {
	if script == "test" && pm.name != "bun" { // "bun test" is Bun's own test runner
		return []string{pm.name, script}
	}
	return []string{pm.name, "run", script}
}

// runInMembers returns the command that runs a script in each member of the workspace that has it.
func (pm packageManager) runInMembers(script string) []string {
	switch {
	case pm.name == "pnpm":
		return []string{"pnpm", "--recursive", "--if-present", "run", script}
	case pm.name == "bun":
		return []string{"bun", "run", "--filter", "*", script}
	case pm.isModernYarn():
		return []string{"yarn", "workspaces", "foreach", "--all", "--topological", "run", script}
	}
	// Yarn 1 fails at a member that lacks the script, so npm runs its scripts too.
	return []string{"npm", "run", script, "--workspaces", "--if-present"}
}

// exec returns the command that runs a program of one of the project's dependencies.
func (pm packageManager) exec(argv ...string) []string {
	launcher := map[string][]string{"npm": {"npx", "--no"}, "pnpm": {"pnpm", "exec"}, "yarn": {"yarn", "run"}, "bun": {"bun", "run"}}
	return slices.Concat(launcher[pm.name], argv)
}

// yarnLockEntries returns read-only entries for the URLs in a lock file of Yarn 1.
func yarnLockEntries(lockText string) (entries []string) {
	for _, m := range yarnLockURL.FindAllStringSubmatch(lockText, -1) {
		switch {
		case publicRegistryURL.MatchString(m[1]):
		case yarnGitURL.MatchString(m[1]):
			entries = lists.AppendNew(entries, registry.GitFetchEntries(strings.TrimPrefix(m[1], "git+"))...)
		default:
			entries = lists.AppendNew(entries, registry.DownloadEntries(m[1])...)
		}
	}
	return entries
}
