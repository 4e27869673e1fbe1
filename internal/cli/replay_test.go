package cli

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/replay"
)

func TestABundlesTextStaysText(t *testing.T) {
	const hostile = "\x1b]0;title\a\x00\xff</failure>]]>| [link](https://example.test) `<img>\n```\n# heading\n::error::x"
	result := &replay.Result{
		ID: "a_b_c", Recorded: replay.Outcome{Status: lane.Completed}, Reproduced: replay.Outcome{Status: lane.Failed, BlockedHosts: []string{hostile}},
		Results: []replay.Comparison{
			{Name: "ownership", Recorded: "passed", Reproduced: "passed", Same: true},
			{Name: hostile, Recorded: hostile, Reproduced: "failed", Command: hostile, Detail: hostile},
		},
		Trusted: []string{hostile}, Drift: []replay.Drift{{What: "podman", Detail: hostile}}, Log: hostile,
	}
	var terminal strings.Builder
	screen{Writer: &terminal}.replayed(result)
	if text := terminal.String(); strings.ContainsAny(text, "\x1b\a\x00") || strings.Contains(text, "\n::") || strings.Contains(text, "\n#") {
		t.Errorf("the terminal gets %q", text)
	}

	dir := t.TempDir()
	files := ciFiles{junit: filepath.Join(dir, "junit.xml"), summary: filepath.Join(dir, "summary.md")}
	if err := files.write(result); err != nil {
		t.Fatal(err)
	}
	var junit junitFile
	text, _ := os.ReadFile(files.junit)
	if err := xml.Unmarshal(text, &junit); err != nil || junit.Suite.Failures != 1 || len(junit.Suite.Cases) != 2 ||
		junit.Suite.Cases[0].Failure != nil || !strings.Contains(junit.Suite.Cases[1].Failure.Text, "</failure>]]>") {
		t.Errorf("JUnit: %v\n%s", err, text)
	}

	text, _ = os.ReadFile(files.summary)
	blocks := strings.Split(string(text), "\n``````")
	if len(blocks) != 3 || strings.TrimSpace(blocks[2]) != "" {
		t.Fatalf("the summary's block is closed early:\n%s", text)
	}
	for line := range strings.Lines(blocks[0]) {
		var outsideCode string
		for i, span := range strings.Split(line, "`") {
			if i%2 == 0 {
				outsideCode += span
			}
		}
		if n := strings.Count(line, "|"); n != 0 && n != 5 || strings.ContainsAny(outsideCode, "<[_\x1b") {
			t.Errorf("the summary has %q", line)
		}
	}
}
