// Package fault adds two facts to an error: whether the person's input caused it, and
// the command or edit that fixes it. Create an error with Input or Host, and add the
// fix with Hint. Read them back with IsInput and HintOf.
package fault

import (
	"errors"
	"fmt"
)

// Error is an error that may carry a hint on how to fix it.
type Error struct {
	err   error
	hint  string
	input bool
}

// Input reports bad usage or configuration. It formats like fmt.Errorf.
func Input(format string, args ...any) *Error {
	return &Error{err: fmt.Errorf(format, args...), input: true}
}

// Host reports a failure of the machine or the engine. It formats like fmt.Errorf.
func Host(format string, args ...any) *Error {
	return &Error{err: fmt.Errorf(format, args...)}
}

// Hint returns a copy of e with the fix attached. It formats like fmt.Sprintf.
func (e *Error) Hint(format string, args ...any) *Error {
	return &Error{err: e.err, input: e.input, hint: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.err.Error() }
func (e *Error) Unwrap() error { return e.err }

// IsInput reports whether the outermost Error in err's chain came from Input.
func IsInput(err error) bool {
	var e *Error
	return errors.As(err, &e) && e.input
}

// HintOf returns the outermost hint in err's chain, or "".
func HintOf(err error) string {
	var e *Error
	for errors.As(err, &e) {
		if e.hint != "" {
			return e.hint
		}
		err = e.err
	}
	return ""
}

// Doctor is the hint for a failure of the host that has no better one.
const Doctor = "laneward doctor"
