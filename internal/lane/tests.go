package lane

import (
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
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

// TestEdits is what a lane did to the tests that judge it.
type TestEdits struct {
	// Paths are the existing tests and test settings that it edited or deleted, and the hooks that it added.
	Paths []string `json:"paths,omitempty"`
	// Digest stands for those edits, so that an answer holds for them alone.
	Digest string `json:"digest,omitempty"`
	// Tried says that the checks ran once more, with the base's versions of Paths.
	Tried bool `json:"tried,omitempty"`
	// Needed says that they failed then, for Reasons.
	Needed  bool     `json:"needed,omitempty"`
	Reasons []Reason `json:"reasons,omitempty"`
}

// Result is how the checks did with the base's tests, or "" if they were not tried so.
func (t TestEdits) Result() CheckStatus {
	switch {
	case t.Needed:
		return CheckFailed
	case t.Tried:
		return CheckPassed
	}
	return ""
}

func (t TestEdits) question() string {
	return "it passes only with its own edits to " + plain.Some(t.Paths)
}

// decisionOn returns the person's last answer about those very edits, or nil. --accept tests outranks it.
func (l *Lane) decisionOn(edits TestEdits) *Decision {
	if edits.Digest == "" || slices.Contains(l.Spec.Accept, AcceptTests) {
		return nil
	}
	for _, d := range slices.Backward(l.Decisions) {
		if d.TestEdits == edits.Digest {
			return &d
		}
	}
	return nil
}
