// Package stall helps with long waits: it explains them to the person, and keeps a
// suspension (Ctrl-Z) from causing a timeout.
//
// Call WithTimeout for a time limit that ignores the time during which this process is
// suspended. Call Holder or Blocker to find the process that a wait depends on, and
// Say to tell the person.
package stall

import (
	"fmt"
	"sync/atomic"
)

var reporter atomic.Pointer[func(string)]

// ReportTo sets where Say's messages go, for the whole process. Until it is
// called they are dropped. A message may hold another process's command line,
// so report must make it safe to print.
func ReportTo(report func(message string)) { reporter.Store(&report) }

// Say tells the person what is being waited for.
func Say(format string, args ...any) {
	if report := reporter.Load(); report != nil {
		(*report)(fmt.Sprintf(format, args...))
	}
}
