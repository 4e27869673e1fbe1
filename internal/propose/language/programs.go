package language

import (
	"regexp"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lists"
)

// buildPrograms are the programs that builds and tests often run. The package of each has the same name.
var buildPrograms = strings.Fields("bats bison clang cmake flex make perl python3 shellcheck valgrind")

// commandWord matches the first word of a command in a script or a Makefile.
var commandWord = regexp.MustCompile(`(?m)(?:^|[;&|=(])\s*@?(\w+)(?:\s|$)`)

// ProgramPackages returns the packages of the well-known programs that script runs.
func ProgramPackages(script string) (packages []string) {
	for _, m := range commandWord.FindAllStringSubmatch(script, -1) {
		if slices.Contains(buildPrograms, m[1]) {
			packages = lists.AppendNew(packages, m[1])
		}
	}
	return packages
}
