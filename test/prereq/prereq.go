// Package prereq ends a test that this host cannot run, or that a quick run has no time for.
package prereq

import (
	"os"
	"testing"
)

// Missing skips the test. Under .ci/run, which installs every prerequisite, it fails it.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("LANEWARD_NO_SKIP") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Slow leaves a test that takes seconds out of make test-quick. make test runs it.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("it is slow")
	}
}
