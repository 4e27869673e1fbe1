package advice

import (
	"strings"

	"github.com/laneward/laneward/internal/propose/language/golang"
	"github.com/laneward/laneward/internal/propose/language/node"
	"github.com/laneward/laneward/internal/propose/language/python"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// A family is the package managers of one language.
type family struct {
	// words matches the family's programs and settings files in a command.
	words *lazyregexp.Regexp
	// workspaceFiles are those by which a directory can take the projects beneath it into a workspace.
	workspaceFiles []string
	// lockFiles show that a project is installed by itself all the same.
	lockFiles []string
}

func (f *family) isUsedBy(c call) bool { return f.words.MatchString(strings.Join(c.argv, " ")) }

var (
	nodeFamily = &family{
		lazyregexp.New(`\b(p?npm(rc)?|npx|yarn(rc)?|bun|node|corepack|package\.json)\b`), []string{"package.json", "pnpm-workspace.yaml"},
		[]string{"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"},
	}
	pythonFamily = &family{
		lazyregexp.New(`\b(python|pip|uv\b|poetry|venv|virtualenv|requirements)`), []string{"uv.lock"}, []string{"uv.lock", "poetry.lock", "Pipfile.lock"},
	}
	goFamily   = &family{lazyregexp.New(`\bgo\b`), []string{"go.work"}, nil}
	rubyFamily = &family{words: lazyregexp.New(`\b(bundler?|gem|ruby|Gemfile)\b`)}
	phpFamily  = &family{words: lazyregexp.New(`\b(composer|php)\b`)}
)

// A manager is a program that installs a project's dependencies.
type manager struct {
	family *family
	// install matches the start of the command that does so. Each word is followed by a space, and the program has no directory.
	install *lazyregexp.Regexp
	// tool, if it is set, matches a whole command that reads no file of the project, such as one that installs a program.
	tool *lazyregexp.Regexp
	// dirOptions name the project's directory. valueOptions take another value that is no path.
	dirOptions, valueOptions []string
	// split works out the step for the project in dir.
	split func(in install, dir source.Dir) (_ split, canMove bool)
}

const (
	pipInstall = `^(pip3?|python[\d.]* -m pip|uv pip) install `
	// pipPackage matches a requirement that is no path or archive.
	pipPackage = `[A-Za-z][\w-]*(\[[\w,-]+\])?([<>=!~]=?[\w.*,<>=!~]+)? `
	makeVenv   = `^python[\d.]* -m venv [\w./-]+ $`
	// initPythonTool starts the command with which init installs uv, Poetry or Pipenv.
	initPythonTool = `^sh -c test -x "\$0/bin/\w+" \|\| \{ python3 -m venv "\$0" && "\$0/bin/pip" install "\$1"; \} /`
)

var venvCommand = lazyregexp.New(makeVenv)

// managers lacks Cargo, as init's steps do. `cargo fetch` refuses a crate without its sources, and lanes share its downloads anyway.
var managers = []*manager{
	{
		family: nodeFamily, install: lazyregexp.New(`^npm (ci|install|i|clean-install) `), split: likeInit(node.Language),
		tool:       lazyregexp.New(`^npm (install|i) (-g|--global) ((@[\w.-]+/)?\w[\w-]*(@[\w.^~-]+)? )+$`),
		dirOptions: []string{"--prefix"}, valueOptions: []string{"--omit", "--include", "--loglevel", "--registry"},
	},
	{
		family: nodeFamily, install: lazyregexp.New(`^pnpm (install|i) `), split: likeInit(node.Language),
		dirOptions: []string{"--dir", "-C"}, valueOptions: []string{"--reporter", "--registry"},
	},
	{
		family: nodeFamily, install: lazyregexp.New(`^yarn (install )?`), split: likeInit(node.Language),
		dirOptions: []string{"--cwd"}, valueOptions: []string{"--network-timeout", "--registry"},
	},
	{family: nodeFamily, install: lazyregexp.New(`^bun (install|i|ci) `), split: likeInit(node.Language), dirOptions: []string{"--cwd"}},
	{
		family: goFamily, install: lazyregexp.New(`^go mod download `), split: likeInit(golang.Language),
		tool: lazyregexp.New(`^go install (-tags=\w+ )?(\w[\w./-]+@[\w.+-]+ )+$`), dirOptions: []string{"-C"},
	},
	{
		family: pythonFamily, install: lazyregexp.New(`^uv sync `), split: likeInit(python.Language),
		dirOptions: []string{"--directory"}, valueOptions: []string{"--group", "--no-group", "--only-group", "--extra", "--python"},
	},
	{
		family: pythonFamily, install: lazyregexp.New(`^poetry (install|sync) `), split: likeInit(python.Language),
		dirOptions: []string{"--directory", "-C"}, valueOptions: []string{"--with", "--without", "--only", "--extras", "-E"},
	},
	{family: pythonFamily, install: lazyregexp.New(`^pipenv (install|sync) `), split: likeInit(python.Language)},
	{
		family: pythonFamily, install: lazyregexp.New(pipInstall), split: splitPip,
		tool:         lazyregexp.New(pipInstall + `((-U|--upgrade|--user|-q|--quiet) )*(` + pipPackage + `)+$|` + makeVenv + `|` + initPythonTool),
		valueOptions: []string{"--index-url", "--extra-index-url", "-i"},
	},
	{family: rubyFamily, install: lazyregexp.New(`^bundle (install )?`), split: splitBundler, valueOptions: []string{"--jobs", "-j", "--retry", "--without"}},
	{family: phpFamily, install: lazyregexp.New(`^composer install `), split: splitComposer, dirOptions: []string{"--working-dir", "-d"}},
}

// spaced returns a command as the expressions of a manager expect it.
func spaced(c call) string {
	return strings.Join(append([]string{c.program()}, c.argv[1:]...), " ") + " "
}

// managerOfTool returns the manager for which c is a command that reads no file of the project, or nil.
func managerOfTool(c call) *manager {
	for _, m := range managers {
		// uv reads its settings from pyproject.toml, even to install a package by name.
		if m.tool != nil && m.tool.MatchString(spaced(c)) && c.program() != "uv" {
			return m
		}
	}
	return nil
}

func makesVenv(c call) bool { return venvCommand.MatchString(spaced(c)) }
