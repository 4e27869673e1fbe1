package cli

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
)

func TestOneCommandAcceptsEveryReasonThatHasAFix(t *testing.T) {
	var text strings.Builder
	screen{Writer: &text}.summary(&report.Lane{ID: "a", Status: lane.Failed, Reasons: []lane.Reason{
		{Kind: lane.KindOwnership, Path: "my file", Fix: "laneward check a --own 'my file'"},
		{Kind: lane.KindOwnership, MorePaths: 3},
		{Kind: lane.KindGit, Fix: "laneward check a --accept git"},
		{Kind: lane.KindGit, Fix: "laneward check a --accept git"},
		{Kind: lane.KindCheck},
	}})
	if want := "laneward check a --own 'my file' --accept git\n"; !strings.Contains(text.String(), want) {
		t.Errorf("%q is missing from:\n%s", want, &text)
	}
}
