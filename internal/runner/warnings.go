package runner

import (
	"slices"
	"sync"
)

// KeepingWarnings returns a Runner for a caller with no terminal. That does not report
// its warnings, and warnings returns those that it has had so far.
func (r *Runner) KeepingWarnings() (keeping *Runner, warnings func() []string) {
	var mutex sync.Mutex
	kept := []string{}
	reporter := r.Progress
	reporter.Warn = func(_, message string) {
		mutex.Lock()
		defer mutex.Unlock()
		kept = append(kept, message)
	}
	return r.reportingTo(reporter), func() []string {
		mutex.Lock()
		defer mutex.Unlock()
		return slices.Clone(kept)
	}
}
