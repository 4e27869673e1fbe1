package attempt

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/plan"
)

func TestOnlyAPlainCommandAsksOnStderr(t *testing.T) {
	const question = "APPROVAL REQUIRED: says a tool's error"
	for want, preset := range map[string]*agent.Preset{question: nil, "": agent.Catalog{}.Named("gemini")} {
		command, output := connectAgent(plan.Agent{Preset: preset}, container.Streams{Stdout: io.Discard, Stderr: io.Discard}, "Work.", io.Discard)
		fmt.Fprintln(command.Stderr, question)
		if got := output.finish(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPresetHidesLinesOfStderr(t *testing.T) {
	var screen strings.Builder
	planned := plan.Agent{Preset: agent.Catalog{}.Named("gemini")}
	command, output := connectAgent(planned, container.Streams{Stdout: &screen}, "Work.", io.Discard)
	fmt.Fprint(command.Stderr, "YOLO mode is enabled.\nError: no\n    at main (a.js:1)\nThe end")
	output.finish()
	if got, want := screen.String(), "Error: no\nThe end\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
