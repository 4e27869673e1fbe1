package language

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

// buildPrograms are the programs that builds and tests often run. The package of each has the same name.
var buildPrograms = strings.Fields("bats bison clang cmake flex make perl python3 redis-server shellcheck valgrind")

// commandWord matches the first word of a command in a script or a Makefile, or a variable's default.
var commandWord = lazyregexp.New(`(?m)(?:^|[;&|=(]|:-)\s*@?(\w[\w-]*)(?:[\s}]|$)`)

// ProgramPackages returns the packages of the well-known programs that script runs.
func ProgramPackages(script string) (packages []string) {
	for _, m := range commandWord.FindAllStringSubmatch(script, -1) {
		if slices.Contains(buildPrograms, m[1]) {
			packages = lists.AppendNew(packages, m[1])
		}
	}
	return packages
}

// RunIn returns a command that runs argv in dir. It uses a shell, because BusyBox's env has no --chdir.
func RunIn(dir string, argv []string) []string {
	if dir == "." {
		return argv
	}
	return append([]string{"sh", "-c", `cd "./$0" && exec "$@"`, dir}, argv...)
}
