package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

// ui owns all of Laneward's own output: results on out, progress on err.
type ui struct {
	out, err screen
	// stdout is what out writes to. Main reports its failure, so no command has to.
	stdout *checkedWriter
}

func newUI() *ui {
	u := &ui{out: newScreen(os.Stdout), err: newScreen(os.Stderr), stdout: &checkedWriter{to: os.Stdout}}
	u.out.Writer = u.stdout
	return u
}

// A checkedWriter remembers the first write that failed.
type checkedWriter struct {
	to     io.Writer
	failed atomic.Pointer[error]
}

func (w *checkedWriter) Write(p []byte) (int, error) {
	n, err := w.to.Write(p)
	if err != nil {
		w.failed.CompareAndSwap(nil, &err)
	}
	return n, err
}

// failure returns the error of the first write that failed. It ignores a closed pipe, which
// only means that a reader such as head or a pager has seen enough.
func (w *checkedWriter) failure() error {
	err := w.failed.Load()
	if err == nil || errors.Is(*err, syscall.EPIPE) {
		return nil
	}
	return *err
}

// A screen is a stream that may show colour.
type screen struct {
	io.Writer
	colour bool
}

func newScreen(f *os.File) screen {
	return screen{f, isTerminal(f) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// A style is a colour or weight, as its number in a terminal's escape sequence.
type style string

const (
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

func (s screen) paint(with style, text string) string {
	if !s.colour || with == "" {
		return text
	}
	return "\x1b[" + string(with) + "m" + text + "\x1b[0m"
}

// say prints a line, after a lane's id unless that is empty. It does not escape text.
func (s screen) say(id, text string) {
	if id != "" {
		text = s.paint(bold, id) + "  " + text
	}
	fmt.Fprintln(s, text)
}

// A mark is the sign at the start of a row.
type mark struct {
	sign  string
	style style
}

var (
	good    = mark{"✓", green}
	bad     = mark{"✗", red}
	caution = mark{"!", yellow}
	note    = mark{"·", dim}
)

// markOf returns good or bad.
func markOf(ok bool) mark {
	if ok {
		return good
	}
	return bad
}

// row prints one finding. It escapes control characters in text, which may come from a lane.
func (s screen) row(m mark, width int, label, text string) {
	fmt.Fprintf(s, "  %s %-*s  %s\n", s.paint(m.style, m.sign), width, label, plain.Line(text))
}

// step prints a line of progress on stderr.
func (u *ui) step(id, message string) { u.err.say(id, plain.Line(message)) }

func (u *ui) warn(id, message string) {
	u.err.say(id, u.err.paint(yellow, "warning: ")+plain.Line(message))
}

// fail prints an error and its hint on stderr.
func (u *ui) fail(err error) {
	fmt.Fprintln(u.err, u.err.paint(red, "laneward:"), plain.Text(err.Error()))
	if hint := fault.HintOf(err); hint != "" {
		fmt.Fprintln(u.err, u.err.paint(dim, "hint:"), plain.Text(hint))
	}
}

// toolOutput returns a writer for what podman and package managers print during long steps.
func (u *ui) toolOutput() io.Writer { return plain.NewWriter(u.err) }

// result prints value as JSON if that was asked for, and otherwise calls human.
func (u *ui) result(c *cli.Context, value any, human func()) error {
	if !c.Bool(jsonFlag.Name) {
		human()
		return nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	fmt.Fprint(u.out, plain.JSON(text.String()))
	return nil
}
