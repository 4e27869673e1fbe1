package lane

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/fault"
)

// MaxBrief is the size of the longest brief, in bytes.
const MaxBrief = 1 << 20

// MaxBudget is the largest budget, in tokens.
const MaxBudget = 1_000_000_000_000

// A Field names a field of a Spec. Apart from FieldCommand, each is the name of the flag that sets it.
type Field string

// The fields that Validate checks.
const (
	FieldBrief    Field = "brief"
	FieldCommand  Field = "command"
	FieldModel    Field = "model"
	FieldOwned    Field = "own"
	FieldEnv      Field = "env"
	FieldMounts   Field = "mount"
	FieldPublish  Field = "publish"
	FieldAttempts Field = "attempts"
	FieldBudget   Field = "budget"
	FieldCPUs     Field = "cpus"
	FieldPids     Field = "pids"
)

// A FieldError says what is wrong with one field of a Spec.
type FieldError struct {
	Field Field
	// Err is an input error whose text lacks a subject, such as "is empty". The CLI
	// and the hub each put their own name for the field before it.
	Err error
}

func (e *FieldError) Error() string { return string(e.Field) + " " + e.Err.Error() }

func (e *FieldError) Unwrap() error { return e.Err }

// Validate checks the values of a request, and returns a *FieldError for the first bad one.
// The CLI and the hub both call it. A zero value means "no choice" and passes, unless its
// field is among given, which lists the fields that the person set explicitly.
//
// It does not check what needs the repository or the store, such as where an owned path
// leads. Entries with a syntax of their own, such as domains, are checked by their parsers.
func (s Spec) Validate(given ...Field) error {
	for _, check := range []struct {
		field Field
		set   bool
		err   error
	}{
		{FieldBrief, s.Brief != "", checkBrief(s.Brief)},
		{FieldCommand, len(s.Command) > 0, checkCommand(s.Command)},
		{FieldModel, s.Model != "", checkModel(s.Model)},
		{FieldOwned, len(s.Owned) > 0, checkEntries(s.Owned)},
		{FieldEnv, len(s.Env) > 0, checkEntries(s.Env)},
		{FieldMounts, len(s.Mounts) > 0, checkEntries(s.Mounts)},
		{FieldPublish, len(s.Publish) > 0, checkPorts(s.Publish)},
		{FieldAttempts, s.Attempts != 0, checkRange(float64(s.Attempts), 1, 100)},
		{FieldBudget, s.Budget != 0, checkRange(float64(s.Budget), 1, MaxBudget)},
		{FieldCPUs, s.CPUs != 0, checkRange(s.CPUs, 0.01, 4096)},
		{FieldPids, s.Pids != 0, checkRange(float64(s.Pids), 1, 1<<22)},
	} {
		if check.err != nil && (check.set || slices.Contains(given, check.field)) {
			return &FieldError{Field: check.field, Err: check.err}
		}
	}
	return nil
}

// isText reports whether s survives being stored as JSON and being passed to a program.
func isText(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

func checkBrief(brief string) error {
	switch {
	case len(brief) > MaxBrief:
		return fault.Input("is over 1 MiB").Hint("keep long material in the repository, and refer to it")
	case !isText(brief):
		return fault.Input("is not UTF-8 text").Hint("save it as UTF-8, not UTF-16 or a Windows code page")
	case strings.TrimSpace(brief) == "":
		return fault.Input("is empty").Hint("write the task in it, or give no brief")
	}
	return nil
}

func checkCommand(argv []string) error {
	if len(argv) == 0 || argv[0] == "" {
		return fault.Input("must be a program and its arguments")
	}
	return checkEntries(argv)
}

func checkModel(model string) error {
	if !isText(model) || strings.ContainsFunc(model, unicode.IsControl) {
		return fault.Input("must be a model's name")
	}
	return nil
}

// checkEntries does not quote the bad entry, which may hold a secret.
func checkEntries(entries []string) error {
	for _, entry := range entries {
		if !isText(entry) {
			return fault.Input("has a value that is not UTF-8 text").Hint("name an odd file by its directory or a glob")
		}
	}
	return nil
}

func checkPorts(ports []uint16) error {
	const dnsPort = 53
	for _, port := range ports {
		if port == 0 {
			return fault.Input("must be a port from 1 to 65535")
		}
		if port == dnsPort || layout.ProxyAddress == fmt.Sprint("127.0.0.1:", port) {
			return fault.Input("cannot be port %d, the lane's gate, which every account of this host could then use", port)
		}
	}
	return nil
}

func checkRange(n, least, most float64) error {
	if math.IsNaN(n) || n < least || n > most {
		return fault.Input("must be from %g to %.0f", least, most)
	}
	return nil
}
