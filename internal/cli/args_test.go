package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

func TestArrange(t *testing.T) {
	for line, want := range map[string]string{
		"run a --own src --json -- x --own y": "run --own src --json -- a | x --own y",
		"run --own=src a --brief - -- x -- y": "run --own=src --brief - -- a | x -- y",
		"rm a -f b":                           "rm -f -- a b | ",
		"show help":                           "show -- help | ",
		"run a --help":                        "run --help | ",
		"podman ps -a":                        "podman ps -a | ",
		"--version":                           "--version | ",
	} {
		args, command, err := arrangeArgs(new(invocation).app(), strings.Fields(line))
		if got := strings.Join(args, " ") + " | " + strings.Join(command, " "); err != nil || got != want {
			t.Errorf("%s: got %q, %v", line, got, err)
		}
	}
	for line, want := range map[string]string{
		"rnu a":             "no command",
		"run":               "ID is missing",
		"allow":             "DOMAIN is missing",
		"net check -X PUT":  "URL is missing",
		"run a ./agent":     "goes after --",
		"run a --own":       "needs a value",
		"run a --own -- x":  "needs a value",
		"exec a":            "command is missing",
		"show a b":          `unexpected "b"`,
		"show a -- command": "takes no command",
	} {
		if _, _, err := arrangeArgs(new(invocation).app(), strings.Fields(line)); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

func TestCandidates(t *testing.T) {
	for line, want := range map[string]string{"": "doctor", "show ": "fix", "run fix -": "--own", "completion ": "zsh", "run --json ": "fix", "run --agent ": "mine", "run --brief ": "", "exec fix -- ": ""} {
		words := strings.Split(line, " ")
		got := candidates(new(invocation).app(), words[:len(words)-1], words[len(words)-1], []string{"fix"}, []string{"mine"})
		if want == "" && got != nil || want != "" && !slices.Contains(got, want) {
			t.Errorf("%q: got %v, want %q", line, got, want)
		}
	}
}
