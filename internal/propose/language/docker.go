package language

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

var (
	dockerCommand = lazyregexp.New(`(?m)(?:^|[;&|(])\s*@?(?:docker|docker-compose|podman)\s`)
	// skipsWithoutDocker matches the usual ways in which a file of tests stays out of a plain run, or of one with no Docker.
	// A Java class with a main method is a launcher for people, and no test.
	skipsWithoutDocker = lazyregexp.New(`disabledWithoutDocker|isDockerAvailable|SkipIfProviderIsNotHealthy|//go:build|#\[ignore|void main\(`)
)

// ReportDocker adds a problem if the script that runs the tests starts containers.
func (r *Recipe) ReportDocker(manifest, script string) {
	if dockerCommand.MatchString(script) {
		r.Problems = append(r.Problems, "the tests of "+manifest+" start Docker, and a lane has none; make the check run them against services")
	}
}

// ReportTestcontainers adds a problem if one of dependencies is Testcontainers. It is only
// a note if each file with the extension that uses it is skipped where there is no Docker.
func (r *Recipe) ReportTestcontainers(dir source.Dir, manifest, extension string, dependencies ...string) {
	if !strings.Contains(strings.Join(dependencies, " "), "testcontainers") {
		return
	}
	users := dir.FilesWith(extension, "testcontainers")
	needsDocker := func(file string) bool { return !skipsWithoutDocker.MatchString(dir.Text(file)) }
	if len(users) > 0 && !slices.ContainsFunc(users, needsDocker) {
		r.Notes = append(r.Notes, "a lane has no Docker, so the tests of "+manifest+" that use Testcontainers are skipped")
		return
	}
	r.Problems = append(r.Problems, manifest+" uses Testcontainers, and a lane has no Docker; leave those tests out of the check, or point them at services")
}
