package language

import (
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/version"

	"regexp"
)

var goDirective = regexp.MustCompile(`(?m)^\s*go\s+(\d+(?:\.\d+)*)`)

func readGo(dir source.Dir) (Recipe, error) {
	r := Recipe{Checks: []Check{{"test", []string{"go", "test", "./..."}}}}
	text, err := dir.Read("go.mod")
	if err != nil {
		return Recipe{}, err
	}
	if m := goDirective.FindStringSubmatch(text); m != nil {
		r.Versions = version.Range(">=" + m[1])
	}
	if !dir.Has("vendor/modules.txt") {
		r.Setup = [][]string{{"go", "mod", "download"}}
	}
	// Compile the dependencies during setup. Checks start from the HOME that setup leaves, and
	// would otherwise compile them on every run. With -e, code that does not compile fails
	// the check and not setup.
	r.Setup = append(r.Setup, []string{"go", "list", "-e", "-export", "-test", "./..."})
	return r, nil
}
