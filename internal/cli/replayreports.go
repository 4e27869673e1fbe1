package cli

import (
	"cmp"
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

// reports are the files that a replay writes for a CI system. Either may be "".
type reports struct {
	junit, summary string
	// bundle names the replay if its file cannot be read.
	bundle string
}

// openReports finds out before the replay that its JUnit file cannot be written.
func openReports(junit, bundle string) (reports, error) {
	r := reports{junit: junit, summary: os.Getenv("GITHUB_STEP_SUMMARY"), bundle: plain.Line(filepath.Base(bundle))}
	if junit == "" {
		return r, nil
	}
	a, errA := os.Stat(junit)
	b, errB := os.Stat(bundle)
	if errA == nil && errB == nil && os.SameFile(a, b) {
		return r, misuse("replay", "--junit would overwrite the bundle")
	}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(junit), 0o777), os.WriteFile(junit, nil, 0o666)); err != nil {
		return r, fault.Input("--junit: %w", err).Hint("name a file that you can write")
	}
	return r, nil
}

func (r reports) write(result *replay.Result) error {
	return r.save(junitOf(result), summaryOf(result))
}

// refused reports a replay that came to no verdict.
func (r reports) refused(cause error) error {
	text := strings.TrimSpace(plain.Text(cause.Error() + "\n" + fault.HintOf(cause)))
	suite := junitSuite{Name: r.bundle, Tests: 1, Errors: 1, Cases: []junitCase{
		{Name: "verdict", Class: r.bundle, Error: &junitProblem{Message: plain.Line(cause.Error()), Text: text}},
	}}
	return r.save(suite, fmt.Sprintf("### %s: not replayed\n\n%s", markdownText(r.bundle), fenced(text)))
}

func (r reports) save(suite junitSuite, summary string) (err error) {
	if r.junit != "" {
		text, _ := xml.MarshalIndent(junitFile{Suite: suite}, "", "  ") // strings and numbers always encode
		err = os.WriteFile(r.junit, []byte(xml.Header+string(text)+"\n"), 0o666)
	}
	if r.summary == "" {
		return err
	}
	f, openErr := os.OpenFile(r.summary, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if openErr != nil {
		return errors.Join(err, openErr)
	}
	_, writeErr := f.WriteString(summary)
	return errors.Join(err, writeErr, f.Close())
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

// junitOf has a test for each part of the verdict. Like the exit code, it fails if it is not as recorded.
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

// summaryOf is Markdown in which nothing from the bundle is more than text.
func summaryOf(r *replay.Result) string {
	var table, notes strings.Builder
	fmt.Fprintf(&table, "### %s: %s\n\n| | Result | Recorded | Reproduced |\n|---|---|---|---|\n", markdownText(r.ID), replayHeadline(r))
	screen{Writer: &notes}.replayNotes(r, labelWidth)
	for _, c := range r.Results {
		sign := map[bool]mark{true: good, false: bad}[c.Same].sign
		fmt.Fprintf(&table, "| %s | %s | %s | %s |\n", sign, markdownText(c.Name), markdownText(c.Recorded), markdownText(c.Reproduced))
		if c.Detail != "" {
			fmt.Fprintf(&notes, "\n%s\n", plain.Text(c.Detail))
		}
	}
	return table.String() + "\n" + fenced(notes.String())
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

// fenced returns a block of code that text cannot close. A step's summary may have 1 MiB.
func fenced(text string) string {
	fence := "```"
	for text = fmt.Sprintf("%.50000s", strings.TrimRight(text, "\n")); strings.Contains(text, fence); {
		fence += fence
	}
	return fence + "text\n" + text + "\n" + fence + "\n\n"
}
