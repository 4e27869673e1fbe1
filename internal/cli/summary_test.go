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

func TestTheSummaryNamesRefusedRequests(t *testing.T) {
	var text strings.Builder
	screen{Writer: &text}.blocked([]lane.Blocked{
		{Host: "cdn.test:443", Count: 2, Fix: "allow it"},
		{Host: "a.test:443", Method: "PUT", Path: "/1", Reason: "no entry", Count: 1, Fix: "allow 1"},
		{Host: "a.test:443", Method: "PUT", Path: "/2", Reason: "no entry", Count: 1, Fix: "allow 2"},
		{Host: "a.test:443", Method: "PUT", Path: "/\x1b[2J\n", Reason: "no entry", Count: 1, Fix: "allow 3"},
		{Host: "a.test:443", Method: "PUT", Path: "/4", Reason: "no entry", Count: 1, Fix: "allow 4"},
		{Host: "b.test:8443", Reason: "the client rejected the gate's certificate", Count: 1, Fix: "trust it"},
	})
	const want = `  ! network    blocked cdn.test (2 times): allow it
  ! network    blocked PUT a.test/1 (1 time): allow 1
  ! network    blocked PUT a.test/2 (1 time): allow 2
  ! network    blocked PUT a.test/\x1b[2J\n (1 time): allow 3
  · why        no entry
  ! network    blocked b.test:8443 (1 time): trust it
  · why        the client rejected the gate's certificate
  ! network    blocked 1 more, which --json lists
`
	if text.String() != want {
		t.Errorf("got:\n%s", &text)
	}
}

func TestTheSummarySaysWhatKeepsARemoteLane(t *testing.T) {
	var text strings.Builder
	job := &report.Job{HeldBy: "no node\x1b[2J\ntakes it", Stopping: true}
	screen{Writer: &text}.summary(&report.Lane{ID: "a", Status: lane.Running, Remote: true, Job: job})
	const want = `running on the cluster
  ! no news    its Job goes on, but nothing follows it: laneward serve, or: laneward run a
  ! held up    when it was last followed: no node\x1b[2J\ntakes it
  ! stopping   it stops once its pod is reached; to give up the pod, and the edits that have not come home: laneward stop --force a
`
	if !strings.HasSuffix(text.String(), want) {
		t.Errorf("got:\n%s", &text)
	}
}
