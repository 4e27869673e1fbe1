package node

import (
	"encoding/json"
	"maps"
	"path"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

var (
	// pathSetting matches a setting of npm, pnpm or Yarn that names a file or directory which an install reads.
	pathSetting = lazyregexp.New(`(?m)^[\s-]*"?(?:yarnPath|yarn-path|path|yarn-offline-mirror|cacheFolder|cafile|pnpmfile)"?[ =:]+["']?([^\s"']+)`)
	// copiesPackages matches the settings by which the project's own packages are copied to node_modules, and not linked.
	copiesPackages = lazyregexp.New(`"injected": *true|(injectWorkspacePackages|inject-workspace-packages|install-links) *[=:] *true`)
	// loadsFiles matches a script that may read other files of the repository.
	loadsFiles = lazyregexp.New(`["'](\.\.?/|(node:)?fs["'/])`)
	// localSpecifier matches a dependency's version that is a path. The groups are the protocol, if any, and the path.
	localSpecifier = lazyregexp.New(`^(?:(file|link|portal):(.+)|()(\.\.?/.*))$`)
)

// installInputs returns the files that the install reads, with those that a lane may add.
// areKnown is false if it may read any of the sources.
func (p *project) installInputs() (inputs []string, areKnown bool) {
	pm := p.manager
	inputs = slices.Concat([]string{"package.json"}, lockFiles[pm.name], []string{".npmrc", "patches"}, pm.ownFiles())
	if len(p.patterns) > 0 {
		// Not the workspace's own patterns, since a lane may add one.
		inputs[0] = "**/package.json"
		inputs = append(inputs, "**/.npmrc")
	}
	if pm.name == "yarn" { // which also reads the settings of the directories above
		for _, up := range language.DirsAbove(p.dir) {
			inputs = append(inputs, path.Join(up, ".npmrc"), path.Join(up, ".yarnrc*"), path.Join(up, ".yarn"))
		}
	}
	if p.uses("@prisma/client") { // whose install script generates the client
		inputs = append(inputs, "**/*.prisma", "prisma.config.*")
	}

	var settings string
	for _, file := range []string{".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml"} {
		settings += p.dir.Text(file) + "\n"
	}
	hooks := p.dir.Text(".pnpmfile.cjs") + p.dir.Text(".pnpmfile.mjs")
	for _, m := range pathSetting.FindAllStringSubmatch(settings, -1) {
		if name := path.Clean(m[1]); p.holds(name) && !source.IsWithin(name, inputs...) {
			inputs = append(inputs, name)
			hooks += p.dir.Text(name)
		}
	}
	for dir := range p.members {
		settings += p.dir.Text(path.Join(dir, "package.json"))
	}
	isCopied := len(p.linkedPackages()) > 0 && copiesPackages.MatchString(settings+p.dir.Text("package.json"))
	if isCopied || pm.name == "pnpm" && loadsFiles.MatchString(hooks) {
		return nil, false
	}

	for _, local := range p.localDependencies() {
		switch {
		case !p.holds(local.path):
			return nil, false
		case local.isLink:
			inputs = lists.AppendNew(inputs, path.Join(local.path, "package.json"))
		case p.dir.Has(local.path): // an archive
			inputs = lists.AppendNew(inputs, local.path)
		default: // a directory that is copied, after its scripts have run
			return nil, false
		}
	}
	return inputs, true
}

// holds reports whether the repository has a file or directory at a path from the project.
func (p *project) holds(name string) bool {
	return !path.IsAbs(name) && (p.dir.Has(name) || p.dir.Sub(name).Exists())
}

// ownFiles returns the settings and patches that only this package manager reads.
func (pm packageManager) ownFiles() []string {
	switch {
	case pm.name == "pnpm":
		return []string{"pnpm-workspace.yaml", ".pnpmfile.*", "**/*.patch"}
	case pm.name == "bun":
		return []string{"bunfig.toml", "**/*.patch"}
	case pm.isModernYarn():
		return []string{".yarnrc.yml", ".yarn", ".env.yarn", "**/*.patch"}
	case pm.name == "yarn":
		return []string{".yarnrc", ".yarnclean", ".yarn"}
	}
	return nil
}

// A localDependency is one that is given by its path, and not by a version.
type localDependency struct {
	path   string // from the project
	isLink bool
}

// localDependencies returns those of the project's packages, and of the packages that they link to.
func (p *project) localDependencies() (found []localDependency) {
	var overrides map[string]any
	_ = p.dir.Decode("pnpm-workspace.yaml", yaml.Unmarshal, &overrides) // readWorkspace has reported an error
	dirs := append([]string{"."}, slices.Sorted(maps.Keys(p.members))...)
	for i := 0; i < len(dirs); i++ { // the list grows on the way
		file := p.packageIn(dirs[i])
		tables := []any{file.at("dependencies"), file.at("devDependencies"), file.at("optionalDependencies")}
		if i == 0 {
			tables = append(tables, file.at("overrides"), file.at("resolutions"), file.at("pnpm", "overrides"), overrides["overrides"])
		}
		for _, specifier := range stringValues(tables) {
			m := localSpecifier.FindStringSubmatch(specifier)
			if m == nil {
				continue
			}
			protocol, target := m[1], m[2]+m[4]
			if !path.IsAbs(target) {
				target = path.Join(dirs[i], target)
			}
			// Only npm links a directory that is given as file:.
			isLink := protocol == "link" || protocol == "portal" || p.manager.name == "npm" && !p.dir.Has(target)
			found = append(found, localDependency{target, isLink})
			if isLink && p.holds(target) {
				dirs = lists.AppendNew(dirs, target)
			}
		}
	}
	return found
}

// linkedPackages returns the members, and the dependencies that are links, by their directories.
func (p *project) linkedPackages() map[string]packageFile {
	linked := maps.Clone(p.members)
	for _, local := range p.localDependencies() {
		if local.isLink {
			linked[local.path] = p.packageIn(local.path)
		}
	}
	return linked
}

// packageIn returns the package.json in a directory of the project, or nil if it cannot be read.
func (p *project) packageIn(dir string) (file packageFile) {
	_ = p.dir.Decode(path.Join(dir, "package.json"), json.Unmarshal, &file) // the package manager reports it
	return file
}

// stringValues returns the strings among the values of those of tables that are objects.
func stringValues(tables []any) (values []string) {
	for _, table := range tables {
		object, _ := table.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if text, ok := object[key].(string); ok {
				values = append(values, text)
			}
		}
	}
	return values
}
