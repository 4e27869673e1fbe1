package golang

import (
	"path"
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
)

// compileScript compiles and vets a test that imports the packages in its arguments, so that go
// caches all that `go test` needs of them. It never fails, since it only saves time.
const compileScript = `cd /tmp && { echo package p; printf 'import _ "%s"\n' "$@"; } >p_test.go && go test -c -o /dev/null p_test.go || true`

// addStandardLibrary compiles the parts of the standard library that the project's tests need, once for all
// repositories. Each of the two parts takes about as long as all the rest, of which a project uses little.
func addStandardLibrary(r *language.Recipe, dir source.Dir, required []*modfile.Require) {
	compile := func(packages ...string) {
		r.AddTool(packages[0], append([]string{"sh", "-c", compileScript, "sh"}, packages...)...)
	}
	if len(dir.FilesWith(".go", `"testing"`)) == 0 {
		return
	}
	compile("testing", "encoding/json", "log", "net", "os/exec", "text/template")
	importsHTTP := func(module *modfile.Require) bool { return module.Mod.Path == "github.com/stretchr/testify" }
	if len(dir.FilesWith(".go", `"net/http"`)) > 0 || slices.ContainsFunc(required, importsHTTP) {
		compile("net/http/httptest", "database/sql", "html/template")
	}
}

// addDownload adds the step that downloads the modules, unless they are vendored.
func addDownload(r *language.Recipe, dir source.Dir, goCommand []string) {
	if dir.Has("vendor/modules.txt") {
		return
	}
	download := slices.Concat(goCommand, []string{"mod", "download"})
	// Go reads the go.mod of each directory that replaces a module, and a lane may add one anywhere.
	root := "."
	if above := language.DirsAbove(dir); len(above) > 0 {
		root = above[len(above)-1]
	}
	inputs := []string{path.Join(root, "**/go.mod"), "go.sum"}
	if dir.Has("go.work") {
		// The download would add sums that no build needs.
		download = language.Keeping("go.work.sum", download...)
		inputs = []string{inputs[0], path.Join(root, "**/go.sum"), "go.work", "go.work.sum"}
	}
	r.AddStep(download, inputs...)
}

// addCompile compiles the dependencies in setup, if there are any. Without a baseline's cache, the agent
// and each run of the checks would otherwise do that.
func addCompile(r *language.Recipe, goCommand, patterns []string, required []*modfile.Require) {
	if len(required) > 0 {
		// With -e, code that does not compile fails the check and not setup.
		r.Setup = append(r.Setup, slices.Concat(goCommand, []string{"list", "-e", "-export", "-test"}, patterns))
	}
}
