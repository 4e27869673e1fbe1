// Package stall keeps a wait from becoming a silent hang, and a suspension
// from becoming a timeout.
//
// WithTimeout is a time limit that does not count the time for which this
// process was suspended. Process and Holder find out whom a wait is for, and
// Say tells the person.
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
