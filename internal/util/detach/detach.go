// Package detach runs a helper: a process of this same program that outlives the
// command which started it, such as a search server or the port of `db url`.
//
// The command calls Start. The helper calls Serve, in which it calls Claim so that
// only one runs, says that it is ready, and then calls Linger.
package detach

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/filelock"
	"github.com/laneward/laneward/internal/util/poll"
)

// reply is the one line that a helper writes on its stdout.
type reply struct {
	Answer string `json:"answer,omitempty"`
	// Error, Hint and Input are those of a fault.Error.
	Error string `json:"error,omitempty"`
	Hint  string `json:"hint,omitempty"`
	Input bool   `json:"input,omitempty"`
}

// Start runs this program again with args, in a session of its own, and waits
// until that is ready. It returns the helper's answer, or its error with the hint.
// Until then the helper's progress goes to stderr, which may be nil.
func Start(ctx context.Context, args []string, stdin []byte, stderr *os.File) (answer string, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	helper := exec.Command(self, args...)
	helper.Stdin = bytes.NewReader(stdin)
	helper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if stderr != nil {
		helper.Stderr = stderr
	}
	stdout, err := helper.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := helper.Start(); err != nil {
		return "", err
	}
	replies := make(chan reply, 1)
	go func() {
		var r reply
		if json.NewDecoder(stdout).Decode(&r) != nil {
			r = reply{Error: "its process ended without an answer"}
		}
		replies <- r
		_ = helper.Wait() // only to reap it
	}()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case r := <-replies:
		return r.Answer, r.err()
	}
}

func (r reply) err() error {
	switch {
	case r.Error == "":
		return nil
	case r.Input:
		return fault.Input("%s", r.Error).Hint("%s", r.Hint)
	}
	return fault.Host("%s", r.Error).Hint("%s", r.Hint)
}

// Serve runs a helper's work, which calls ready once with the answer for Start.
// An error before that goes to Start, and is not returned.
func Serve(work func(ready func(answer string)) error) error {
	replied := false
	send := func(r reply) {
		replied = true
		// Whoever reads the command's stderr must not have to wait for this process to end.
		if null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
			_ = unix.Dup3(int(null.Fd()), unix.Stderr, 0)
			null.Close()
		}
		_ = json.NewEncoder(os.Stdout).Encode(r) // the command may be gone by now
	}
	err := work(func(answer string) { send(reply{Answer: answer}) })
	if err == nil || replied {
		return err
	}
	send(reply{Error: err.Error(), Hint: fault.HintOf(err), Input: fault.IsInput(err)})
	return nil
}

// Claim makes this process the one helper that has the lock at path. While another
// has it, Claim asks otherIsReady. Once that says yes it returns a nil unlock, and
// the caller is to answer for the other.
func Claim(ctx context.Context, path string, otherIsReady func() bool) (unlock func(), err error) {
	for {
		unlock, err := filelock.Try(path)
		if !errors.Is(err, filelock.ErrTaken) {
			return unlock, err
		}
		if otherIsReady() {
			return nil, nil
		}
		if err := poll.Pause(ctx, poll.Interval); err != nil {
			return nil, err
		}
	}
}

// Linger returns once ctx has ended, or the helper is no longer wanted.
func Linger(ctx context.Context, wanted func() bool) {
	for wanted() {
		if poll.Pause(ctx, 2*poll.Interval) != nil {
			return
		}
	}
}

// MarkUsed sets a file's time to now. Any process can keep a helper alive in this way; see UsedWithin.
func MarkUsed(path string) {
	_ = os.Chtimes(path, time.Time{}, time.Now()) // the file is gone once the helper has been told to end
}

// UsedWithin reports whether the file exists, and was written or marked as used within that time.
func UsedWithin(path string, idle time.Duration) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) < idle
}
