package lane

import (
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

// MaxInstallSteps is how many install steps a lane can have. Each is a layer of an
// overlay mount, and the kernel takes the paths of all layers in one page.
const MaxInstallSteps = 20

// InstallStep is a command whose result depends on no file of the repository but its inputs.
type InstallStep struct {
	Command []string `json:"command"`
	// Inputs are written like owned paths. One that matches no file is no error.
	Inputs []string `json:"inputs"`
}

// Equal reports whether two steps run the same command on the same inputs, in whatever order those are listed.
func (s InstallStep) Equal(other InstallStep) bool {
	return slices.Equal(s.Command, other.Command) && slices.Equal(lists.SortedSet(s.Inputs), lists.SortedSet(other.Inputs))
}

// InstallCommands returns the command of each of steps.
func InstallCommands(steps []InstallStep) (commands [][]string) {
	for _, step := range steps {
		commands = append(commands, step.Command)
	}
	return commands
}

// shellSyntax matches what a shell or Windows would read as other paths. As an input it would match nothing.
var shellSyntax = lazyregexp.New(`\{.*,.*\}|^~/|^\$\{?[A-Z]|\\`)

// ParseInput returns the canonical form of one of a step's inputs.
func ParseInput(entry string) (string, error) {
	clean, err := ownership.ParseOwned("", entry)
	if err != nil || path.IsAbs(entry) || shellSyntax.MatchString(entry) {
		return "", fault.Input("%q is not a path or a glob inside the repository", entry).
			Hint("give it from the repository's root, such as package.json or packages/*/package.json; there are no braces, variables or backslashes")
	}
	if strings.HasPrefix(clean, "!") {
		return "", fault.Input("%q would leave files out, which an input cannot do", entry).Hint("list only the files that the step reads")
	}
	return clean, nil
}

// MatchInputs returns a function that reports whether a file is an input of one of steps.
func MatchInputs(steps []InstallStep) func(file string) bool {
	var entries ownership.Owned
	for _, step := range steps {
		entries = append(entries, step.Inputs...)
	}
	// Few files come close to an input, and plain text rules out the others much faster than a glob.
	required := make([]string, len(entries))
	for i, entry := range entries {
		required[i] = longestLiteral(entry)
	}
	return func(file string) bool {
		for i := range entries {
			if strings.Contains(file, required[i]) && entries[i:i+1].Owns(file) {
				return true
			}
		}
		return false
	}
}

// longestLiteral returns text that every path which matches entry contains.
func longestLiteral(entry string) string {
	if entry == "." {
		return ""
	}
	parts := strings.FieldsFunc(entry, func(r rune) bool { return strings.ContainsRune("*?/", r) })
	return slices.MaxFunc(append(parts, ""), func(a, b string) int { return len(a) - len(b) })
}
