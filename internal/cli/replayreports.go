package cli

import (
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/laneward/laneward/internal/replay"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

// ciFiles are the files that a replay writes for a CI system.
type ciFiles struct {
	// junit and summary are paths. Either may be "".
	junit, summary string
	// bundleName stands in for the lane's id if the bundle cannot be read.
	bundleName string
}

// openCIFiles creates the JUnit file at once, so that a bad path is found before the replay and not after it.
func openCIFiles(junit, bundle string) (ciFiles, error) {
	f := ciFiles{junit: junit, summary: os.Getenv("GITHUB_STEP_SUMMARY"), bundleName: plain.Line(filepath.Base(bundle))}
	if junit == "" {
		return f, nil
	}
	junitInfo, junitErr := os.Stat(junit)
	bundleInfo, bundleErr := os.Stat(bundle)
	if junitErr == nil && bundleErr == nil && os.SameFile(junitInfo, bundleInfo) {
		return f, misuse("replay", "--junit would overwrite the bundle")
	}
	if err := createEmpty(junit); err != nil {
		return f, fault.Input("--junit: %w", err).Hint("name a file that you can write")
	}
	return f, nil
}

func createEmpty(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, nil, 0o666)
}

func (f ciFiles) write(result *replay.Result) error {
	return f.save(junitOf(result), summaryOf(result))
}

// writeError reports a replay that reached no verdict.
func (f ciFiles) writeError(cause error) error {
	text := strings.TrimSpace(plain.Text(fault.Line(cause, "\n")))
	suite := junitSuite{Name: f.bundleName, Tests: 1, Errors: 1, Cases: []junitCase{
		{Name: "verdict", Class: f.bundleName, Error: &junitProblem{Message: plain.Line(cause.Error()), Text: text}},
	}}
	return f.save(suite, fmt.Sprintf("### %s: not replayed\n\n%s", markdownText(f.bundleName), codeBlock(text)))
}

// save writes each file, even if the other cannot be written.
func (f ciFiles) save(suite junitSuite, summary string) error {
	var junitErr, summaryErr error
	if f.junit != "" {
		text, _ := xml.MarshalIndent(junitFile{Suite: suite}, "", "  ") // strings and numbers always encode
		junitErr = os.WriteFile(f.junit, []byte(xml.Header+string(text)+"\n"), 0o666)
	}
	if f.summary != "" {
		summaryErr = appendToFile(f.summary, summary)
	}
	return errors.Join(junitErr, summaryErr)
}

func appendToFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.WriteString(text); err != nil {
		return err
	}
	return file.Close()
}

type junitFile struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Seconds  string      `xml:"time,attr,omitempty"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Seconds string        `xml:"time,attr,omitempty"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// junitOf returns a suite with a test for each part of the verdict. A test fails if that part
// differs from the record, so a check that failed both times passes.
func junitOf(r *replay.Result) junitSuite {
	seconds := func(ms int64) string { return fmt.Sprintf("%.3f", float64(ms)/1000) }
	var output strings.Builder
	screen{Writer: &output}.replayNotes(r, labelWidth)
	suite := junitSuite{Name: r.ID, Tests: len(r.Results), Seconds: seconds(r.Reproduced.DurationMS), Output: output.String() + plain.Text(r.Log)}
	for _, c := range r.Results {
		test := junitCase{Name: plain.Line(c.Name), Class: r.ID, Seconds: seconds(c.DurationMS)}
		both := plain.Line(fmt.Sprintf("recorded: %s; reproduced: %s", c.Recorded, c.Reproduced))
		if c.Same {
			test.Output = strings.TrimSpace(both + "\n" + plain.Text(c.Detail))
		} else {
			test.Failure = &junitProblem{Message: both, Text: plain.Text(c.Detail)}
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, test)
	}
	return suite
}

// summaryOf returns the result as Markdown. No text from the bundle can become markup in it.
func summaryOf(r *replay.Result) string {
	var table, notes strings.Builder
	fmt.Fprintf(&table, "### %s: %s\n\n| | Result | Recorded | Reproduced |\n|---|---|---|---|\n", markdownText(r.ID), replayHeadline(r))
	screen{Writer: &notes}.replayNotes(r, labelWidth)
	for _, c := range r.Results {
		sign := markOf(c.Same).sign
		fmt.Fprintf(&table, "| %s | %s | %s | %s |\n", sign, markdownText(c.Name), markdownText(c.Recorded), markdownText(c.Reproduced))
		if c.Detail != "" {
			fmt.Fprintf(&notes, "\n%s\n", plain.Text(c.Detail))
		}
	}
	return table.String() + "\n" + codeBlock(notes.String())
}

// markdownText returns s for a heading or a table's cell. Unless it is plain
// words it becomes code, where not even an address turns into a link.
func markdownText(s string) string {
	s = plain.Line(fmt.Sprintf("%.100s", s))
	if !strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(" -()", r)
	}) {
		return s
	}
	return "`" + strings.NewReplacer("`", "'", "|", "¦").Replace(s) + "`"
}

// codeBlock returns text as a Markdown code block, with a fence that text cannot close. It
// shortens text, because GitHub limits a step's summary to 1 MiB.
func codeBlock(text string) string {
	text = fmt.Sprintf("%.50000s", strings.TrimRight(text, "\n"))
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence + "text\n" + text + "\n" + fence + "\n\n"
}
