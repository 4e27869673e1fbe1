// Package progress carries an operation's messages to the person. The command
// makes one Reporter, and code that works on a lane prints through Reporter.For.
package progress

import (
	"fmt"
	"io"
)

// Reporter receives the messages about all lanes. laneID is "" for one about no lane.
type Reporter struct {
	Step, Warn func(laneID, message string)
	// Output takes what long steps print, such as an image build.
	Output io.Writer
}

// Under returns a Reporter that shows every message under name, in place of a lane's id.
func (r Reporter) Under(name string) Reporter {
	return Reporter{
		Step:   func(_, message string) { r.Step(name, message) },
		Warn:   func(_, message string) { r.Warn(name, message) },
		Output: r.Output,
	}
}

// For returns a Printer for the messages about one lane.
func (r Reporter) For(laneID string) Printer { return Printer{reporter: r, laneID: laneID} }

// Printer formats the messages about one lane.
type Printer struct {
	reporter Reporter
	laneID   string
}

// Step says what is being done now.
func (p Printer) Step(format string, args ...any) {
	p.reporter.Step(p.laneID, fmt.Sprintf(format, args...))
}

// Warn says what the person may have to act on.
func (p Printer) Warn(format string, args ...any) {
	p.reporter.Warn(p.laneID, fmt.Sprintf(format, args...))
}
