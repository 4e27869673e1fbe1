package propose

import (
	"context"
	"path/filepath"
	"regexp"
)

var goDirective = regexp.MustCompile(`(?m)^\s*go\s+(\d+(?:\.\d+)*)`)

func readGo(dir directory) (recipe, error) {
	r := recipe{checks: []Check{{"test", []string{"go", "test", "./..."}}}}
	text, err := dir.text("go.mod")
	if err != nil {
		return recipe{}, err
	}
	if m := goDirective.FindStringSubmatch(text); m != nil {
		r.versions = versionRange(">=" + m[1])
	}
	if !dir.has("vendor/modules.txt") {
		r.setup = [][]string{{"go", "mod", "download"}}
	}
	// Compile the dependencies during setup. Checks start from the HOME that setup leaves, and
	// would otherwise compile them on every run. With -e, code that does not compile fails
	// the check and not setup.
	r.setup = append(r.setup, []string{"go", "list", "-e", "-export", "-test", "./..."})
	return r, nil
}

// golang finds the host's Go, and mounts its GOROOT.
func (h Host) golang(ctx context.Context) (toolchain, error) {
	answer, err := h.queryLines(ctx, 2, "go", "env", "GOVERSION", "GOROOT")
	if err != nil {
		return toolchain{}, err
	}
	t := toolchain{version: truncateVersion(answer[0], 3)}
	root := answer[1]
	// Linux distributions move parts of GOROOT elsewhere and leave links, which would dangle in a lane.
	if !contains(root, "src/runtime") || !contains(root, "pkg/tool") || !contains(root, "bin/go") {
		return t, notDedicatedError(root)
	}
	if _, err := checkLibraries(filepath.Join(root, "bin/go")); err != nil {
		return t, err
	}
	return h.addMounts(t, root, "go")
}
