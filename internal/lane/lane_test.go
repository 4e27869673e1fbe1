package lane

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane/ownership"
)

func TestCheckID(t *testing.T) {
	for _, id := range []string{"a", "7", "Fix_login-2.0", strings.Repeat("x", 64)} {
		if err := CheckID(id); err != nil {
			t.Error(err)
		}
	}
	for _, id := range []string{"", strings.Repeat("x", 65), "-a", ".a", "a/b", "a b", "a..b", "a.", "a.lock", "ü", "a\n"} {
		if CheckID(id) == nil {
			t.Errorf("%q is accepted", id)
		}
	}
}

func TestSpecWith(t *testing.T) {
	first := Spec{Brief: "b", Command: []string{"x"}, Env: []string{"A=1", "A=2"}, Pids: 5, Image: "i"}
	got := first.With(Spec{Env: []string{"A=1"}, Owned: ownership.Owned{"src"}, Pids: 9})
	want := Spec{Brief: "b", Command: []string{"x"}, Env: []string{"A=2", "A=1"}, Owned: ownership.Owned{"src"}, Pids: 9, Image: "i"}
	if !reflect.DeepEqual(got, want) || first.Env[0] != "A=1" {
		t.Errorf("got %+v from %+v", got, first)
	}
}

func TestOnlyRunningLeadsToAVerdict(t *testing.T) {
	l := &Lane{Status: Pending}
	if l.Conclude(new(Verdict)) == nil {
		t.Error("a pending lane was concluded")
	}
	if l.Start() != nil || l.Start() == nil {
		t.Error("a lane must start once")
	}
	if l.Conclude(new(Verdict)) != nil || l.Start() != nil || l.Verdict != nil {
		t.Error("running again must drop the verdict")
	}
}

func TestVerdict(t *testing.T) {
	for _, tt := range []struct {
		code              int
		question, changed string
		want              Status
		retry             bool
	}{
		{0, "", "src/a", Completed, false},
		{0, "", "README", Failed, false},
		{1, "", "src/a", Failed, true},
		{1, "", "README", Failed, false},
		{1, "APPROVAL REQUIRED", "src/a", Failed, true},
		{ExitNoRetry, "", "src/a", Failed, false},
		{ExitApproval, "", "src/a", WaitingApproval, false},
		{0, "APPROVAL REQUIRED", "src/a", WaitingApproval, false},
		{ExitApproval, "", "README", Failed, false},
	} {
		l := &Lane{Status: Running, Spec: Spec{Owned: ownership.Owned{"src"}}}
		l.EndAgent(AgentEnd{Exit: Exit{Code: tt.code}, Question: tt.question})
		v := &Verdict{Reasons: l.AgentResult.Reasons}
		if !l.Spec.Owned.Owns(tt.changed) {
			v.Reasons = append(v.Reasons, UnownedPath(tt.changed))
		}
		if retry := l.retryable(v); l.Conclude(v) != nil || l.Status != tt.want || retry != tt.retry {
			t.Errorf("%+v: got %s, retry %v", tt, l.Status, retry)
		}
	}
}

func TestMarkers(t *testing.T) {
	const brief = "Fix it.\r\n  APPROVAL REQUIRED before you deploy\r\n"
	for output, want := range map[string]string{
		"done\n":                                                   "",
		"no APPROVAL REQUIRED here\n":                              "",
		"APPROVAL REQUIRED before you deploy\n":                    "",
		"x\n\t approval required: drop it?\n":                      "approval required: drop it?",
		"APPROVAL REQUIRED: which?\r\n\n  1. red\r\n  2. blue\n\n": "APPROVAL REQUIRED: which?\n\n  1. red\n  2. blue",
		"APPROVAL REQUIRED: old\n1. a\nAPPROVAL REQUIRED: new\n2. b\n  · run ls\nc\n": "APPROVAL REQUIRED: new\n2. b",
		"APPROVAL REQUIRED: go?\n" + strings.Repeat("noise\n", 900):                   "APPROVAL REQUIRED: go?",
		"Host Verification Required":                                                  "Host Verification Required",
		strings.Repeat("x", 9000) + "\nAPPROVAL REQUIRED\n":                           "APPROVAL REQUIRED",
	} {
		m := &Markers{Brief: brief}
		for i := range len(output) {
			fmt.Fprint(m, output[i:i+1])
		}
		if got := m.Question(); got != want {
			t.Errorf("%.40q: got %q, want %q", output, got, want)
		}
	}
}
