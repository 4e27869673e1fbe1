package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/laneward/laneward/test/modelapi"
)

// TestGettingStarted follows docs/getting-started.md as a reader would, with the
// real Claude Code and a mock of its API. It runs the page's sh blocks in one
// shell, and expects each line of its text blocks in the output.
func TestGettingStarted(t *testing.T) {
	const (
		newScript = `echo "Hello, ${1:-world}!"`
		newTest   = `test "$(sh src/greet.sh)" = "Hello, world!"`
	)
	w := newAgentWorld(t, "claude",
		modelapi.Turn{Run: "echo '" + newScript + "' > src/greet.sh; echo '" + newTest + "' >> test.sh"},
		modelapi.Turn{Say: "It greets the world."})

	// The page's commands have no --map-host, so the settings lead to the mock.
	w.configureWith(map[string]any{"map_hosts": []string{w.mapping[1]}})
	// The key must come from the page's "laneward secret set", which reads stdin.
	w.setKeys()

	// Step 1 installs packages with sudo, which a test must not do. TestMain has
	// built the programs and the images instead, so "laneward setup" downloads nothing.
	_, steps, found := strings.Cut(w.read("../../docs/getting-started.md"), "\n## 2. ")
	if !found {
		t.Fatal("the page has no step 2")
	}
	shell := w.command("sh", "-ec", strings.Join(codeBlocks(steps, "sh"), ""))
	shell.Dir = w.dir
	shell.Stdin = strings.NewReader(madeUpKey + "\n")
	printed := w.must(w.finish(shell))

	shown := codeBlocks(steps, "text")
	if len(shown) == 0 {
		t.Error("the page shows no output")
	}
	for line := range strings.Lines(strings.Join(shown, "")) {
		start, _, _ := strings.Cut(line, "…") // the page shortens a long line
		w.contains(withoutDurations(printed), withoutDurations(start))
	}
	w.contains(w.heard(), "With no name, src/greet.sh should print")

	w.repo = filepath.Join(w.dir, "greeter")
	w.contains(w.git("show", "HEAD"), "Greet the world by default", "\n+"+newScript, "\n+"+newTest)
	if status := w.git("status", "--porcelain"); status != "" {
		t.Errorf("the page leaves changes uncommitted:\n%s", status)
	}
	if lanes := decode[[]report](w.world, w.ok("ls", "--json")); len(lanes) > 0 {
		t.Errorf("the page leaves the lane %s behind", lanes[0].ID)
	}
}

// codeBlocks returns the contents of a page's fenced blocks in that language, in order.
func codeBlocks(page, language string) []string {
	fenced := regexp.MustCompile("(?ms)^```" + language + "\n(.*?)^```$")
	var blocks []string
	for _, match := range fenced.FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

var printedDuration = regexp.MustCompile(`\b(\d+m)?\d+(\.\d)?s\b`)

// withoutDurations hides times such as 0.1s and 1m5s, which differ from run to run.
func withoutDurations(text string) string {
	return printedDuration.ReplaceAllString(text, "TIME")
}
