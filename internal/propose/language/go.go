package language

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	gomodule "golang.org/x/mod/module"

	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/version"
	"github.com/laneward/laneward/internal/util/lists"
	"github.com/laneward/laneward/internal/util/plain"
)

// goDrivers are the modules through which Go speaks to a server, without their major version.
var goDrivers = map[string]Server{
	"github.com/lib/pq": Postgres, "github.com/jackc/pgx": Postgres, "gorm.io/driver/postgres": Postgres,
	"github.com/go-sql-driver/mysql": MySQL, "gorm.io/driver/mysql": MySQL,
	"github.com/redis/go-redis": Redis, "github.com/go-redis/redis": Redis, "github.com/gomodule/redigo": Redis,
	"github.com/redis/rueidis": Redis, "github.com/valkey-io/valkey-go": Redis,
}

// readGo reads a module, or a workspace with all its modules.
//
// Every Go project gets a C compiler. Without one, Go silently leaves out
// each file that imports "C", so a lane that adds a broken one would pass.
func readGo(dir source.Dir) (Recipe, error) {
	r := Recipe{Packages: lists.AppendNew(CCompiler, cgoPackages(dir)...)}
	members, oldest, err := goWorkspace(dir)
	if err != nil {
		return Recipe{}, err
	}
	var patterns []string
	for _, member := range members {
		module, err := readGoModule(dir.Sub(member))
		if err != nil {
			return Recipe{}, err
		}
		if module.Go != nil && version.IsNewer(module.Go.Version, oldest) {
			oldest = module.Go.Version
		}
		patterns = append(patterns, "./"+path.Join(member, "..."))
		r.Servers = lists.AppendNew(r.Servers, goServers(module)...)
		r.addGoMigration(dir, module)
	}
	r.Versions = goVersions(dir, oldest)

	goCommand := []string{"go"}
	if !dir.Has("go.work") && isUnderGoWork(dir) {
		goCommand = []string{"env", "GOWORK=off", "go"} // go refuses a module that the workspace does not list
	}
	// In a workspace, go mod download would add sums to go.work.sum, which counts as a change.
	if !dir.Has("vendor/modules.txt") && !dir.Has("go.work") {
		r.Setup = append(r.Setup, slices.Concat(goCommand, []string{"mod", "download"}))
	}
	// Compile the dependencies during setup. Checks start from the HOME that setup leaves, and
	// would otherwise compile them on every run. With -e, code that does not compile fails
	// the check and not setup.
	r.Setup = append(r.Setup, slices.Concat(goCommand, []string{"list", "-e", "-export", "-test"}, patterns))
	r.Checks = []Check{{"test", slices.Concat(goCommand, []string{"test"}, patterns)}}
	r.addNestedModules(dir, members)
	return r, nil
}

// goWorkspace returns the modules that go.work lists, and the oldest Go that it allows.
// Without a go.work, the one module is dir itself.
func goWorkspace(dir source.Dir) (members []string, oldest string, err error) {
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

func readGoModule(dir source.Dir) (module *modfile.File, err error) {
	err = dir.Decode("go.mod", func(text []byte, _ any) (err error) {
		module, err = modfile.ParseLax("go.mod", text, nil)
		return err
	}, nil)
	return module, err
}

// goVersions returns the release that a version file pins, or else all from oldest on.
func goVersions(dir source.Dir, oldest string) version.Range {
	var versions version.Range
	if oldest != "" {
		versions = version.Range(">=" + oldest)
	}
	pin := version.Truncate(pinnedVersion(dir, []string{".go-version"}, "go", "golang"), 2)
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
func (r *Recipe) addNestedModules(dir source.Dir, members []string) {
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

// cgoPackages returns what the project's cgo needs besides a C compiler.
func cgoPackages(dir source.Dir) (packages []string) {
	for _, file := range dir.FilesWith(".go", "#cgo ") {
		for line := range strings.Lines(dir.Text(file)) {
			if strings.Contains(line, "#cgo ") {
				packages = lists.AppendNew(packages, linkedPackages(line)...)
			}
		}
	}
	if len(dir.Files(isCXXSource)) > 0 {
		packages = lists.AppendNew(packages, CXXCompiler...)
	}
	return packages
}

// goServers returns the servers that module has a driver for, or is one for.
func goServers(module *modfile.File) (servers []Server) {
	var paths []string
	if module.Module != nil {
		paths = append(paths, module.Module.Mod.Path)
	}
	for _, required := range module.Require {
		if !required.Indirect {
			paths = append(paths, required.Mod.Path)
		}
	}
	for _, modulePath := range paths {
		withoutMajor, _, _ := gomodule.SplitPathVersion(modulePath)
		if server, ok := goDrivers[withoutMajor]; ok {
			servers = lists.AppendNew(servers, server)
		}
	}
	return servers
}
