package node

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

// addChecks adds the scripts that check the project. A workspace whose root lacks one runs that of each member.
func (p *project) addChecks(r *language.Recipe) {
	steps := [][]string{{"typecheck", "type-check", "check-types"}, {"lint"}, p.testScripts()}
	if p.needsBuild() {
		steps = slices.Insert(steps, 0, []string{"build"})
	}
	for _, names := range steps {
		name := names[0]
		switch own := p.root.firstScript(names...); {
		case own != "":
			r.Checks = append(r.Checks, language.Check{Name: strings.TrimSuffix(name, ":ci"), Command: p.withoutWatching(own, p.manager.run(own))})
		case p.anyPackage(func(file packageFile) bool { return file.script(name) != "" }):
			r.Checks = append(r.Checks, language.Check{Name: name, Command: p.withoutWatching(name, p.manager.runInMembers(name))})
		}
	}
	if slices.ContainsFunc(r.Checks, func(c language.Check) bool { return c.Name == "test" }) {
		p.reviewTests(r)
		return
	}
	if p.manager.name == "bun" && len(p.dir.Files(isBunTest)) > 0 {
		r.Checks = append(r.Checks, language.Check{Name: "test", Command: []string{"bun", "test"}})
		return
	}
	r.Problems = append(r.Problems, p.dir.PathOf("package.json")+" has no test script, so no check runs its tests")
}

func isBunTest(file string) bool {
	return strings.Contains(file, ".test.") || strings.Contains(file, ".spec.")
}

// testScripts returns the names under which the root may have its tests, the best first.
func (p *project) testScripts() []string {
	if watches.MatchString(p.root.script("test")) && p.root.script("test:ci") != "" {
		return []string{"test:ci"}
	}
	return []string{"test", "test:ci", "test:unit"}
}

// withoutWatching sets CI for a script whose test runner would otherwise wait for files to change.
func (p *project) withoutWatching(name string, argv []string) []string {
	needsCI := func(file packageFile) bool {
		return strings.Contains(file.script(name), "react-scripts") || strings.Contains(file.script(name), "craco")
	}
	if p.anyPackage(needsCI) {
		return append([]string{"env", "CI=true"}, argv...)
	}
	return argv
}

// needsBuild reports whether a package's entry point is a file that only its build makes.
// Tests and other members import a package through that file.
func (p *project) needsBuild() bool {
	isBuilt := func(dir string, file packageFile) bool {
		entry := cmp.Or(file.text("main"), file.text("module"), file.text("exports"), file.text("exports", "."),
			file.text("exports", ".", "default"), file.text("exports", ".", "import"))
		top, _, inDir := strings.Cut(path.Clean(entry), "/")
		return inDir && !p.dir.Sub(path.Join(dir, top)).Exists()
	}
	for dir, member := range p.members {
		if isBuilt(dir, member) {
			return true
		}
	}
	return isBuilt(".", p.root) && !strings.Contains(p.root.script("pretest")+p.root.script("test"), "build")
}

var (
	scriptWord = lazyregexp.New(`[\w:-]+`)
	// runsMembers matches the commands that start a script of the workspace's members.
	runsMembers = lazyregexp.New(`\b(turbo|nx|lerna)\s|workspace|\s(--filter|--recursive|-r|-F)\b`)
	// watches matches a test runner that waits for files to change, and neverWatches what keeps it from that.
	watches      = lazyregexp.New(`--watch(All)?(\s|=true|$)|\bng test\b`)
	neverWatches = lazyregexp.New(`--watch(All)?[= ]false|--no-watch`)
	// needsTestFiles matches a script that is only a test runner which fails when it finds no test.
	needsTestFiles = lazyregexp.New(`^(jest|vitest|vitest run)( --coverage)?$`)
	testFile       = lazyregexp.New(`(^|[/._-])(tests?|specs?)[/._-]`)
)

// withCalled returns the commands of a script, with those of the package's other scripts that it runs.
func (p packageFile) withCalled(name string) string {
	names := []string{name}
	var commands []string
	for i := 0; i < len(names); i++ { // the list grows on the way
		command := p.script(names[i])
		if command == "" {
			continue
		}
		commands = append(commands, command)
		names = lists.AppendNew(names, "pre"+names[i])
		names = lists.AppendNew(names, scriptWord.FindAllString(command, -1)...)
	}
	return strings.Join(commands, "\n")
}

// testedPackages returns the commands that the check "test" runs, by the directory of their package.
func (p *project) testedPackages() map[string]string {
	own := p.root.withCalled(p.root.firstScript(p.testScripts()...))
	commands := map[string]string{".": own}
	if own == "" || runsMembers.MatchString(own) {
		for dir, member := range p.members {
			commands[dir] = member.withCalled("test")
		}
	}
	return commands
}

// reviewTests reports what keeps the check "test" from passing in a lane.
func (p *project) reviewTests(r *language.Recipe) {
	manifest := p.dir.PathOf("package.json")
	script := p.root.script(p.root.firstScript(p.testScripts()...))
	if needsTestFiles.MatchString(script) && !p.dir.HasAny(testFile.MatchString) {
		r.Checks = slices.DeleteFunc(r.Checks, func(c language.Check) bool { return c.Name == "test" })
		r.Problems = append(r.Problems, "found no tests for "+manifest+", so broken work would pass")
		return
	}
	if watches.MatchString(script) && !neverWatches.MatchString(script) {
		r.Problems = append(r.Problems, "the tests of "+manifest+" wait for files to change, and never end; add a script test:ci that runs them once")
	}
	r.ReportDocker(manifest, strings.Join(slices.Collect(maps.Values(p.testedPackages())), "\n"))
	if p.uses("testcontainers", "@testcontainers/postgresql", "@testcontainers/mysql", "@testcontainers/redis") {
		r.ReportTestcontainers(p.dir, manifest, ".ts", "testcontainers")
	}
}
