package python

import (
	"maps"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/util/lists"
)

// toolsDir is the virtual environment for uv, Poetry and Pipenv. It is in HOME, which lanes share.
const toolsDir = layout.Home + "/.python-tools"

// addInstall adds the commands that fill .venv, with the tool that the project uses.
func (p *project) addInstall(r *language.Recipe, needsPytest bool) {
	// pip leaves a pytest that is there as it is.
	addPytest := []string{venvPython, "-m", "pip", "install", "pytest"}
	switch poetry := p.Tool.Poetry; {
	case p.dir.Has("uv.lock") && p.dir.Has("pyproject.toml"):
		p.installWithUV(r)
		addPytest = []string{"uv", "pip", "install", "pytest"}
	case p.dir.Has("poetry.lock") && p.dir.Has("pyproject.toml") || len(poetry.Dependencies)+len(poetry.Group) > 0:
		p.installWithPoetry(r)
	case p.dir.Has("Pipfile.lock") && p.dir.Has("Pipfile") || p.dir.Has("Pipfile") && len(p.requirementFiles) == 0:
		p.installWithPipenv(r)
	default:
		p.installWithPip(r, needsPytest)
		return
	}
	if needsPytest && !slices.Contains(p.dependencies(), "pytest") {
		r.AddStep(addPytest)
	}
}

// addVenv makes .venv. Unlike those of uv and Poetry, it may lack a .gitignore of its own.
func (p *project) addVenv(r *language.Recipe) {
	var inputs []string
	if p.dir.Path() != "." { // a step's tree has the directory only if it has an input
		inputs = []string{p.dir.FirstExisting(manifests...)}
	}
	r.AddStep([]string{"python3", "-m", "venv", ".venv"}, inputs...)
	r.GeneratedDirs = append(r.GeneratedDirs, ".venv")
}

// addTool installs a program from the package of its name. versions is a specifier such as ">=2", or "".
func addTool(r *language.Recipe, program, versions string) {
	if versions != "" && !strings.ContainsAny(versions[:1], "<>=!~") {
		versions = "==" + versions
	}
	script := `test -x "$0/bin/` + program + `" || { python3 -m venv "$0" && "$0/bin/pip" install "$1"; }`
	r.AddTool(program, "sh", "-c", script, toolsDir, program+versions)
	r.Env["PATH"] += ":" + toolsDir + "/bin"
}

// installWithUV does not pass --locked or --frozen. Behind a mirror the first fails and the
// second downloads from PyPI, whereas a plain sync takes the locked versions from the mirror.
func (p *project) installWithUV(r *language.Recipe) {
	addTool(r, "uv", p.Tool.UV.RequiredVersion)
	r.Env["UV_PYTHON"] = "python3" // the lane's, since uv cannot download another
	sync := []string{"uv", "sync"}
	if p.Tool.UV.Workspace != nil {
		sync = append(sync, "--all-packages")
	}
	for _, group := range groupsForTests(p.groups()) {
		if group != "dev" { // which is uv's default
			sync = append(sync, "--group="+group)
		}
	}
	sync = append(sync, p.extraOptions("--extra=")...)
	if inputs, areKnown := p.uvInputs(); areKnown {
		r.AddStep(language.Keeping("uv.lock", slices.Concat(sync, []string{"--no-install-workspace"})...), inputs...)
	}
	r.Setup = append(r.Setup, sync)
}

func (p *project) installWithPoetry(r *language.Recipe) {
	poetry := p.Tool.Poetry
	addTool(r, "poetry", poetry.RequiresPoetry)
	r.Env["POETRY_VIRTUALENVS_IN_PROJECT"] = "true"
	install := []string{"poetry", "install", "--no-interaction"}
	groups := p.groups()
	for name, group := range poetry.Group {
		groups[name] = slices.AppendSeq(groups[name], maps.Keys(group.Dependencies))
	}
	for _, name := range groupsForTests(groups) {
		if poetry.Group[name].Optional {
			install = append(install, "--with="+name)
		}
	}
	install = append(install, p.extraOptions("--extras=")...)
	withoutRoot := slices.Concat(install, []string{"--no-root"})
	// Without a package, Poetry would fail to install the project itself.
	hasRoot := len(poetry.Packages) > 0 || p.hasModule("") || p.hasModule("src/")
	inputs, areKnown := p.poetryInputs()
	if areKnown {
		r.AddStep(withoutRoot, inputs...)
	}
	if hasRoot {
		r.Setup = append(r.Setup, install)
	} else if !areKnown {
		r.Setup = append(r.Setup, withoutRoot)
	}
}

func (p *project) installWithPipenv(r *language.Recipe) {
	addTool(r, "pipenv", "")
	r.Env["PIPENV_VENV_IN_PROJECT"] = "1"
	// Pipenv uses a .venv that is there, and would otherwise insist on the Pipfile's release of Python.
	p.addVenv(r)
	switch sync := []string{"pipenv", "sync", "--dev"}; {
	case !p.dir.Has("Pipfile.lock"):
		r.Setup = append(r.Setup, []string{"pipenv", "install", "--dev"})
	case localInLock.MatchString(p.dir.Text("Pipfile.lock")):
		r.Setup = append(r.Setup, sync)
	default:
		r.AddStep(sync, "Pipfile", "Pipfile.lock")
	}
}

func (p *project) installWithPip(r *language.Recipe, needsPytest bool) {
	pip := []string{venvPython, "-m", "pip", "install"}
	p.addVenv(r)
	// Each file gets a command of its own, because one hash makes pip demand them for all that it installs.
	for _, file := range p.requirementFiles {
		install := slices.Concat(pip, []string{"-r", file})
		if inputs, areKnown := RequirementInputs(p.dir, file); areKnown {
			r.AddStep(install, inputs...)
		} else {
			r.Setup = append(r.Setup, install)
		}
	}

	extras, groups := p.testExtras(), p.groups()
	var project, packages []string
	switch {
	case !p.isPackage():
		packages = slices.Concat(p.Project.Dependencies, valuesOf(p.Project.Extras, extras))
	case len(extras) > 0:
		project = []string{"-e", ".[" + strings.Join(extras, ",") + "]"}
	default:
		project = []string{"-e", "."}
	}
	packages = slices.Concat(packages, valuesOf(groups, groupsForTests(groups)), p.otherTestRequirements())
	packages = slices.DeleteFunc(packages, func(s string) bool { return strings.HasPrefix(s, "-") }) // pip would take these for options
	if needsPytest && !slices.Contains(p.dependencies(), "pytest") {
		packages = append(packages, "pytest")
	}
	args := lists.AppendNew(project, packages...)
	if len(project) > 0 || slices.ContainsFunc(packages, localRequirement.MatchString) {
		r.Setup = append(r.Setup, slices.Concat(pip, args))
	} else if len(args) > 0 {
		r.AddStep(slices.Concat(pip, args))
	}
	if p.dir.Has("pdm.lock") {
		r.Notes = append(r.Notes, "lanes install with pip, which does not follow "+p.dir.PathOf("pdm.lock"))
	}
}

// testExtras returns the extras that the tests need, by their names and by tox's settings.
func (p *project) testExtras() []string {
	extras := p.extras()
	names := groupsForTests(extras)
	for _, line := range p.toxSetting("extras") {
		for name := range strings.SplitSeq(line, ",") {
			name = strings.TrimSpace(name)
			if _, exists := extras[name]; exists {
				names = lists.AppendNew(names, name)
			}
		}
	}
	return names
}

// extraOptions returns the options with which uv or Poetry installs the extras that the
// tests need. That is all of them if one of the repository's workflows installs all.
func (p *project) extraOptions(option string) (options []string) {
	root := p.dir.Root()
	installsAll := func(workflow string) bool { return strings.Contains(root.Text(workflow), "--all-extras") }
	if len(p.extras()) > 0 && slices.ContainsFunc(root.Find(".github/workflows/*"), installsAll) {
		return []string{"--all-extras"}
	}
	for _, extra := range p.testExtras() {
		options = append(options, option+extra)
	}
	return options
}
