package lane

import (
	"path"
	"strings"

	"github.com/laneward/laneward/internal/fault"
)

// ParseTestPath returns the canonical form of one entry of checks.test_paths,
// which is written as an owned path is.
func ParseTestPath(entry string) (string, error) {
	clean, err := ParseOwned("", entry)
	if err != nil || path.IsAbs(entry) || strings.HasPrefix(entry, "!") || strings.Contains(entry, `\`) {
		return "", fault.Input("%.80q is not a path or glob within the repository", entry).
			Hint(`write it from the repository's root, without braces, "!" or "\", such as **/*.test.ts`)
	}
	return clean, nil
}
