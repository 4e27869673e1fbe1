package lane

import (
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

// ParseTestPath returns the canonical form of one entry of checks.test_paths.
// Entries have the syntax of owned paths.
func ParseTestPath(entry string) (string, error) {
	clean, err := ownership.ParseOwned("", entry)
	if err != nil || path.IsAbs(entry) || strings.HasPrefix(entry, "!") || strings.Contains(entry, `\`) {
		return "", fault.Input("%.80q is not a path or glob within the repository", entry).
			Hint(`write it from the repository's root, without braces, "!" or "\", such as **/*.test.ts`)
	}
	return clean, nil
}

// TestEdits describes a lane's changes to the tests that judge it. A lane could pass
// by weakening them, so its checks run a second time with those changes taken back.
type TestEdits struct {
	// Paths are the existing tests and test settings that it edited or deleted, and the hooks that it added.
	Paths []string `json:"paths,omitempty"`
	// Digest is a hash of those edits. The person's answer applies only to edits with the same hash.
	Digest string `json:"digest,omitempty"`
	// Tried says that the checks ran once more, with the base's versions of Paths.
	Tried bool `json:"tried,omitempty"`
	// Needed says that the checks failed that second time, so the lane passes only with its edits. Reasons says how.
	Needed  bool     `json:"needed,omitempty"`
	Reasons []Reason `json:"reasons,omitempty"`
}

// Result says how the checks did with the base's tests. It is "" if they did not run with those.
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

// decisionOn returns the person's last answer about exactly those edits. It returns
// nil if there is none, or if --accept tests has made the answer irrelevant.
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
