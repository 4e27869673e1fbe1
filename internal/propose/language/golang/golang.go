// Package golang reads Go modules and workspaces.
package golang

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	gomodule "golang.org/x/mod/module"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/toolchain"
	"github.com/laneward/laneward/internal/propose/version"
	"github.com/laneward/laneward/internal/util/lists"
	"github.com/laneward/laneward/internal/util/plain"
)

// Language is Go.
var Language = language.Language{
	Name: "Go", Manifests: []string{"go.work", "go.mod"}, Toolchain: &toolchain.Go, Presets: []string{"@go"},
	Read: read, HasTests: hasTests,
}

// drivers are the modules through which Go speaks to a server, without their major version.
var drivers = map[string]language.Server{
	"github.com/lib/pq": language.Postgres, "github.com/jackc/pgx": language.Postgres, "gorm.io/driver/postgres": language.Postgres,
	"github.com/go-sql-driver/mysql": language.MySQL, "gorm.io/driver/mysql": language.MySQL,
	"github.com/redis/go-redis": language.Redis, "github.com/go-redis/redis": language.Redis, "github.com/gomodule/redigo": language.Redis,
	"github.com/redis/rueidis": language.Redis, "github.com/valkey-io/valkey-go": language.Redis,
}

func hasTests(root source.Dir) bool {
	return root.HasAny(func(file string) bool { return strings.HasSuffix(file, "_test.go") })
}

// read reads a module, or a workspace with all its modules.
//
// Every Go project gets a C compiler. Without one, Go silently leaves out
// each file that imports "C", so a lane that adds a broken one would pass.
func read(dir source.Dir) (language.Recipe, error) {
	r := language.Recipe{Packages: lists.AppendNew(language.CompilerFor(dir), cgoPackages(dir)...)}
	members, oldest, err := readWorkspace(dir)
	if err != nil {
		return language.Recipe{}, err
	}
	var patterns []string
	var modules []*modfile.File
	var required []*modfile.Require
	for _, member := range members {
		module, err := readModule(dir.Sub(member))
		if err != nil {
			return language.Recipe{}, err
		}
		if module.Go != nil && version.IsNewer(module.Go.Version, oldest) {
			oldest = module.Go.Version
		}
		patterns = append(patterns, "./"+path.Join(member, "..."))
		r.AddDrivers(drivers, dependencies(module))
		r.ReportTestcontainers(dir.Sub(member), dir.Sub(member).PathOf("go.mod"), ".go", dependencies(module)...)
		modules, required = append(modules, module), append(required, module.Require...)
	}
	addStandardLibrary(&r, dir, required)
	for _, module := range modules {
		addMigration(&r, dir, module)
	}
	r.Versions = acceptedVersions(dir, oldest)

	goCommand := []string{"go"}
	if !dir.Has("go.work") && isUnderGoWork(dir) {
		goCommand = []string{"env", "GOWORK=off", "go"} // go refuses a module that the workspace does not list
	}
	addDownload(&r, dir, goCommand)
	addCompile(&r, goCommand, patterns, required)
	r.Checks = []language.Check{{Name: "test", Command: slices.Concat(goCommand, []string{"test"}, patterns)}}
	addNestedModules(&r, dir, members)
	reportMissingEmbeds(&r, dir)
	return r, nil
}

// readWorkspace returns the modules that go.work lists, and the oldest Go that it allows.
// Without a go.work, the one module is dir itself.
func readWorkspace(dir source.Dir) (members []string, oldest string, err error) {
	if !dir.Has("go.work") {
		return []string{"."}, "", nil
	}
	var work *modfile.WorkFile
	err = dir.Decode("go.work", func(text []byte, _ any) (err error) {
		work, err = modfile.ParseWork("go.work", text, nil)
		return err
	}, nil)
	if err != nil {
		return nil, "", err
	}
	for _, use := range work.Use {
		members = append(members, path.Clean(use.Path))
	}
	if work.Go != nil {
		oldest = work.Go.Version
	}
	return members, oldest, nil
}

func readModule(dir source.Dir) (module *modfile.File, err error) {
	err = dir.Decode("go.mod", func(text []byte, _ any) (err error) {
		module, err = modfile.ParseLax("go.mod", text, nil)
		return err
	}, nil)
	return module, err
}

// acceptedVersions returns the release that a version file pins, or else all from oldest on.
func acceptedVersions(dir source.Dir, oldest string) version.Range {
	var versions version.Range
	if oldest != "" {
		versions = version.Range(">=" + oldest)
	}
	pin := version.Truncate(language.PinnedVersion(dir, []string{".go-version"}, "go", "golang"), 2)
	if version.IsNewer(version.Truncate(oldest, 2), pin) {
		return versions
	}
	return versions.And(version.Range(pin))
}

func isUnderGoWork(dir source.Dir) bool {
	for above := dir.Path(); above != "."; {
		above = path.Dir(above)
		if dir.Root().Has(path.Join(above, "go.work")) {
			return true
		}
	}
	return false
}

// addNestedModules adds the modules under dir that are not among members, since ./... stops at each.
func addNestedModules(r *language.Recipe, dir source.Dir, members []string) {
	var unchecked []string
	for _, manifest := range dir.Files(func(file string) bool { return path.Base(file) == "go.mod" }) {
		nested := path.Dir(manifest)
		code := dir.Sub(nested).Files(func(file string) bool { return path.Ext(file) == ".go" && path.Base(file) != "tools.go" })
		switch {
		case slices.Contains(members, nested) || len(code) == 0 || strings.Contains(nested, "testdata"):
		case source.IsOwn(nested):
			r.Nested = append(r.Nested, nested)
		default:
			unchecked = append(unchecked, dir.PathOf(nested))
		}
	}
	if len(unchecked) > 0 {
		r.Notes = append(r.Notes, "no check covers the Go modules in "+plain.Some(unchecked))
	}
}

// cgoPackages returns what the project's cgo needs besides a compiler.
func cgoPackages(dir source.Dir) (packages []string) {
	for _, file := range dir.FilesWith(".go", "#cgo ") {
		for line := range strings.Lines(dir.Text(file)) {
			if strings.Contains(line, "#cgo ") {
				packages = lists.AppendNew(packages, language.LinkedPackages(line)...)
			}
		}
	}
	return packages
}

// dependencies returns the path of module and those that it requires directly, without their major version.
func dependencies(module *modfile.File) (paths []string) {
	if module.Module != nil {
		paths = append(paths, module.Module.Mod.Path)
	}
	for _, required := range module.Require {
		if !required.Indirect {
			paths = append(paths, required.Mod.Path)
		}
	}
	for i := range paths {
		paths[i], _, _ = gomodule.SplitPathVersion(paths[i])
	}
	return paths
}
