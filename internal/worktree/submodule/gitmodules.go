package submodule

import (
	"context"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/git"
)

// maxGitmodulesSize is the largest .gitmodules that is read.
const maxGitmodulesSize = 1 << 20

// A declaration is what .gitmodules says of one submodule. Its URL is never read.
type declaration struct {
	name string
	// skipsUpdate says that `git submodule update` leaves it out unless told otherwise.
	skipsUpdate bool
}

// readDeclarations returns the declarations in a commit's .gitmodules, by path. It
// leaves out a name that would lead out of the modules directory, and returns none for
// a file that is a symlink, is too large, or does not parse.
func readDeclarations(ctx context.Context, parent Found) map[string]declaration {
	declared := map[string]declaration{}
	i := slices.IndexFunc(parent.Files, func(e git.Entry) bool { return e.Path == ".gitmodules" })
	if i < 0 || !git.IsRegular(parent.Files[i].Mode) || parent.Files[i].Size > maxGitmodulesSize {
		return declared
	}
	records, _ := parent.Clone.Git().List(ctx, "config", "--no-includes", "--blob", parent.Files[i].OID, "--list", "-z")
	settings := map[string]string{}
	for _, record := range records {
		key, value, _ := strings.Cut(record, "\n")
		settings[key] = value
	}
	for _, record := range records {
		key, value, _ := strings.Cut(record, "\n")
		section, isPath := strings.CutSuffix(key, ".path")
		name, isSubmodule := strings.CutPrefix(section, "submodule.")
		if isPath && isSubmodule && IsPlainPath(name) {
			declared[value] = declaration{name: name, skipsUpdate: settings[section+".update"] == "none"}
		}
	}
	return declared
}
