// Package node reads packages and workspaces for npm, pnpm, Yarn and Bun.
package node

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/toolchain"
	"github.com/laneward/laneward/internal/propose/version"
)

// Language is Node.
var Language = language.Language{
	Name: "Node", Manifests: []string{"package.json"}, Toolchain: &toolchain.Node, Presets: []string{"@npm"},
	Applies: isProject, Read: read,
}

// ltsNames gives the major version for each name that .nvmrc may use in place of one.
var ltsNames = map[string]string{"lts/gallium": "16", "lts/hydrogen": "18", "lts/iron": "20", "lts/jod": "22", "lts/krypton": "24"}

// A packageFile is a package.json. Its fields are read one by one, because old packages have lists where objects belong.
type packageFile map[string]any

// at returns the value under a path of keys, or nil.
func (p packageFile) at(keys ...string) any {
	var value any = map[string]any(p)
	for _, key := range keys {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

// text returns the string under a path of keys, or "".
func (p packageFile) text(keys ...string) string {
	text, _ := p.at(keys...).(string)
	return strings.TrimSpace(text)
}

// script returns the command of a script. The stub that `npm init` writes counts as none.
func (p packageFile) script(name string) string {
	script := p.text("scripts", name)
	if strings.Contains(script, "no test specified") {
		return ""
	}
	return script
}

// firstScript returns the first of names that is a script, or "".
func (p packageFile) firstScript(names ...string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return p.script(name) != "" }); i >= 0 {
		return names[i]
	}
	return ""
}

// uses reports whether the package depends on name in any way, or has that name itself.
func (p packageFile) uses(name string) bool {
	sections := []string{"dependencies", "devDependencies", "optionalDependencies"}
	return p.text("name") == name || slices.ContainsFunc(sections, func(section string) bool { return p.at(section, name) != nil })
}

// A project is a package, with the members of its workspace if it has one.
type project struct {
	dir      source.Dir
	root     packageFile
	members  map[string]packageFile // by directory
	patterns []any                  // of the members
	manager  packageManager
}

// isProject is false for a package.json that only describes a library in another language.
func isProject(dir source.Dir, _ []language.Recipe) bool {
	isScript := func(file string) bool {
		return slices.Contains([]string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx"}, path.Ext(file))
	}
	return dir.HasAny(isScript) || !dir.HasAny(language.IsOwnC)
}

func read(dir source.Dir) (language.Recipe, error) {
	p := project{dir: dir}
	if err := dir.Decode("package.json", json.Unmarshal, &p.root); err != nil {
		return language.Recipe{}, err
	}
	if err := p.readWorkspace(); err != nil {
		return language.Recipe{}, err
	}
	p.manager = choosePackageManager(dir, p.root)

	r := language.Recipe{Versions: p.versions(), Required: p.required(), GeneratedDirs: []string{"node_modules"}, Nested: p.nested()}
	p.addInstall(&r)
	p.addChecks(&r)
	p.addSystemNeeds(&r)
	p.addMigration(&r)
	return r, nil
}

// readWorkspace reads the packages that package.json or pnpm-workspace.yaml lists as members.
func (p *project) readWorkspace() error {
	var workspace struct{ Packages []any }
	if err := p.dir.Decode("pnpm-workspace.yaml", yaml.Unmarshal, &workspace); err != nil {
		return err
	}
	listed, _ := p.root.at("workspaces").([]any)
	inObject, _ := p.root.at("workspaces", "packages").([]any)
	p.patterns = slices.Concat(workspace.Packages, listed, inObject)

	p.members = map[string]packageFile{}
	for _, manifest := range p.dir.Files(func(file string) bool { return strings.HasSuffix(file, "/package.json") }) {
		var member packageFile
		if !isMember(p.patterns, path.Dir(manifest)) || p.dir.Decode(manifest, json.Unmarshal, &member) != nil {
			continue // a test's fixture may be broken on purpose
		}
		p.members[path.Dir(manifest)] = member
	}
	return nil
}

// isMember reports whether the last of a workspace's patterns that matches dir includes it.
func isMember(patterns []any, dir string) (included bool) {
	for _, item := range patterns {
		text, _ := item.(string)
		pattern, excludes := strings.CutPrefix(text, "!")
		if doublestar.MatchUnvalidated(path.Clean(pattern), dir) {
			included = !excludes
		}
	}
	return included
}

// nested returns the directories of the packages that are installed on their own, such as a front end.
func (p *project) nested() (dirs []string) {
	for _, dir := range p.dir.ProjectDirs(2, "package.json") {
		if p.members[dir] == nil && p.dir.Sub(dir).FirstExisting(allLockFiles...) != "" {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// anyPackage reports whether the root package or a member passes test.
func (p *project) anyPackage(test func(packageFile) bool) bool {
	for _, member := range p.members {
		if test(member) {
			return true
		}
	}
	return test(p.root)
}

// uses reports whether a package of the project uses one of names.
func (p *project) uses(names ...string) bool {
	return p.anyPackage(func(file packageFile) bool { return slices.ContainsFunc(names, file.uses) })
}

// versions returns the major version of Node that the project pins, or else the range that it accepts.
func (p *project) versions() version.Range {
	pin := language.PinnedVersion(p.dir, []string{".nvmrc", ".node-version"}, "node", "nodejs")
	pin = cmp.Or(ltsNames[strings.ToLower(pin)], version.Truncate(pin, 1), version.Truncate(p.root.text("volta", "node"), 1))
	accepted := p.root.text("engines", "node")
	if p.root.text("devEngines", "runtime", "name") == "node" {
		accepted = cmp.Or(p.root.text("devEngines", "runtime", "version"), accepted)
	}
	return version.Range(cmp.Or(pin, accepted)).And(p.manager.nodeVersions())
}

// required returns the versions of Node on which the install works at all. Only Yarn 1 insists on "engines".
func (p *project) required() version.Range {
	settings := p.dir.Text(".yarnrc")
	if p.manager.name == "yarn" && !p.manager.isModernYarn() && !strings.Contains(settings, "ignore-engines") {
		return version.Range(p.root.text("engines", "node"))
	}
	return p.manager.nodeVersions()
}
