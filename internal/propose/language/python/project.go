package python

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// A project is what the manifests in one directory declare.
type project struct {
	dir source.Dir
	pyproject
	pipfile           pipfile
	setupPy, setupCfg string
	requirementFiles  []string // those that the tests need
}

type pyproject struct {
	BuildSystem *struct {
		Backend string `toml:"build-backend"`
	} `toml:"build-system"`
	Project struct {
		Name           string
		RequiresPython string `toml:"requires-python"`
		Dependencies   []string
		Extras         map[string][]string `toml:"optional-dependencies"`
	}
	Groups map[string][]any `toml:"dependency-groups"` // requirements, and tables that include another group
	Tool   struct {
		Poetry poetryTable
		UV     struct {
			RequiredVersion string   `toml:"required-version"`
			Dev             []string `toml:"dev-dependencies"`
			Workspace       *struct{ Members, Exclude []string }
		}
		PDM struct {
			Groups map[string][]string `toml:"dev-dependencies"`
		}
		Hatch struct {
			Envs map[string]struct {
				Dependencies []string
				Extra        []string `toml:"extra-dependencies"`
			}
		}
	}
}

type poetryTable struct {
	Name           string
	RequiresPoetry string `toml:"requires-poetry"`
	Packages       []any
	Dependencies   map[string]any
	Dev            map[string]any `toml:"dev-dependencies"`
	Extras         map[string][]string
	Group          map[string]struct {
		Optional     bool
		Dependencies map[string]any
	}
}

type pipfile struct {
	Packages map[string]any
	Dev      map[string]any `toml:"dev-packages"`
	Requires struct {
		Version string `toml:"python_version"`
	}
}

var (
	pythonRequires  = lazyregexp.New(`python_requires\s*=\s*["']?([<>=!~][^"'\n]*)`)
	requirementName = lazyregexp.New(`^\s*([A-Za-z0-9][\w.-]*)`)
	pythonString    = lazyregexp.New(`"([^"\n]*)"|'([^'\n]*)'`)
	setupPyExtra    = lazyregexp.New(`["'](\w+)["']\s*(?::|\]\s*=)|\b(\w+)=\[`)
	iniKey          = lazyregexp.New(`(?m)^([\w-]+)\s*=`)
	nameSeparators  = lazyregexp.New(`[-_.]+`)
	testGroups      = []string{"test", "tests", "testing"}
	devGroups       = []string{"dev", "develop", "development", "local"}
)

func readProject(dir source.Dir) (*project, error) {
	p := &project{dir: dir, setupPy: dir.Text("setup.py"), setupCfg: dir.Text("setup.cfg"), requirementFiles: requirementFiles(dir)}
	if err := dir.Decode("pyproject.toml", toml.Unmarshal, &p.pyproject); err != nil {
		return nil, err
	}
	return p, dir.Decode("Pipfile", toml.Unmarshal, &p.pipfile)
}

func (p *project) requiredVersions() string {
	ofPoetry, _ := p.Tool.Poetry.Dependencies["python"].(string)
	ofSetuptools := language.FirstMatch(pythonRequires, p.setupPy+"\n"+p.setupCfg)
	return cmp.Or(p.Project.RequiresPython, ofPoetry, ofSetuptools)
}

// isPackage reports whether the project says how to build it. An application need not build as a package.
func (p *project) isPackage() bool {
	return p.BuildSystem != nil || p.dir.Has("setup.py") || p.Project.Name != "" && p.hasModule("src/")
}

// usesSetuptools reports whether setuptools builds the project, as it does unless another backend is named.
func (p *project) usesSetuptools() bool {
	return p.BuildSystem == nil || p.BuildSystem.Backend == "" || strings.HasPrefix(p.BuildSystem.Backend, "setuptools")
}

// hasModule reports whether the directory prefix has a module or package of the project's name.
func (p *project) hasModule(prefix string) bool {
	module := prefix + strings.ReplaceAll(normalName(cmp.Or(p.Project.Name, p.Tool.Poetry.Name)), "-", "_")
	return p.dir.Has(module+".py") || len(p.dir.Find(module+"/*.py")) > 0
}

// extras returns the requirements of each extra. Those of setup.py and setup.cfg are not known, only their names.
func (p *project) extras() map[string][]string {
	extras := map[string][]string{}
	if strings.Contains(p.setupPy, "extras_require") {
		for _, m := range setupPyExtra.FindAllStringSubmatch(p.setupPy, -1) {
			extras[m[1]+m[2]] = nil
		}
	}
	for _, m := range iniKey.FindAllStringSubmatch(iniSection(p.setupCfg, "options.extras_require"), -1) {
		extras[m[1]] = nil
	}
	maps.Copy(extras, p.Tool.Poetry.Extras)
	maps.Copy(extras, p.Project.Extras)
	return extras
}

// groups returns the requirements of each standard dependency group, with those of the groups that it includes.
func (p *project) groups() map[string][]string {
	groups := map[string][]string{}
	for name := range p.Groups {
		groups[name] = p.expandGroup(name, map[string]bool{})
	}
	return groups
}

func (p *project) expandGroup(name string, seen map[string]bool) (requirements []string) {
	if seen[name] {
		return nil
	}
	seen[name] = true
	for _, entry := range p.Groups[name] {
		switch entry := entry.(type) {
		case string:
			requirements = append(requirements, entry)
		case map[string]any:
			included, _ := entry["include-group"].(string)
			requirements = append(requirements, p.expandGroup(included, seen)...)
		}
	}
	return requirements
}

// dependencies returns the names of the packages that the project and its tests ask for.
func (p *project) dependencies() []string {
	extras, groups := p.extras(), p.groups()
	requirements := slices.Concat(
		p.Project.Dependencies, p.Tool.UV.Dev, p.otherTestRequirements(),
		valuesOf(extras, groupsForTests(extras)), valuesOf(groups, groupsForTests(groups)),
		setupPyList(p.setupPy, "install_requires"), iniList(iniSection(p.setupCfg, "options"), "install_requires"),
		requirementLines(p.dir, p.requirementFiles...),
	)
	tables := []map[string]any{p.Tool.Poetry.Dependencies, p.Tool.Poetry.Dev, p.pipfile.Packages, p.pipfile.Dev}
	for _, group := range p.Tool.Poetry.Group {
		tables = append(tables, group.Dependencies)
	}
	for _, table := range tables {
		requirements = slices.AppendSeq(requirements, maps.Keys(table))
	}
	return requirementNames(requirements)
}

// groupsForTests returns the names of the extras or groups that tests need: those named for tests.
// Without any, it takes those named for development, or else the first that has pytest.
func groupsForTests(groups map[string][]string) []string {
	for _, usual := range [][]string{testGroups, devGroups} {
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(groups)), func(name string) bool { return !slices.Contains(usual, name) })
		if len(names) > 0 {
			return names
		}
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if hasPytest(groups[name]) {
			return []string{name}
		}
	}
	return nil
}

func valuesOf(groups map[string][]string, names []string) (requirements []string) {
	for _, name := range names {
		requirements = append(requirements, groups[name]...)
	}
	return requirements
}

func hasPytest(requirements []string) bool {
	return slices.Contains(requirementNames(requirements), "pytest")
}

func requirementNames(requirements []string) (names []string) {
	for _, requirement := range requirements {
		if m := requirementName.FindStringSubmatch(requirement); m != nil {
			names = append(names, normalName(m[1]))
		}
	}
	return names
}

// normalName returns the name of a package as an index spells it.
func normalName(name string) string {
	return strings.ToLower(nameSeparators.ReplaceAllString(name, "-"))
}

// setupPyList returns the strings of a keyword argument that is written as a list.
func setupPyList(script, keyword string) (items []string) {
	list := lazyregexp.New(keyword + `\s*=\s*\[(?:"[^"\n]*"|'[^'\n]*'|[^\]"'])*\]`).FindString(withoutCommentLines(script))
	for _, m := range pythonString.FindAllStringSubmatch(list, -1) {
		items = append(items, m[1]+m[2])
	}
	return items
}

func withoutCommentLines(text string) string {
	isComment := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") }
	return strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), isComment), "\n")
}

// iniSection returns the lines under [name].
func iniSection(text, name string) string {
	_, section, _ := strings.Cut("\n"+text, "\n["+name+"]")
	section, _, _ = strings.Cut(section, "\n[")
	return section
}

// iniList returns the lines of a value that may go on over indented lines.
func iniList(section, key string) (items []string) {
	m := lazyregexp.New(`(?m)^` + key + `[ \t]*=(.*(?:\n[ \t].*)*)`).FindStringSubmatch(withoutCommentLines(section))
	if m == nil {
		return nil
	}
	for line := range strings.Lines(m[1]) {
		line, _, _ = strings.Cut(line, " #")
		if line = strings.TrimSpace(line); line != "" {
			items = append(items, line)
		}
	}
	return items
}
