// Package convert runs jq filters and turns web pages into Markdown. Call Start, then
// Worker.JQ or Worker.Page.
//
// Hostile input can make either job loop or exhaust memory, so they run in a separate
// process: this program again, with none of the caller's environment and with resource
// limits. A job opens no file.
package convert

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/util/stall"
)

// Command is the argument that Start passes to the new process. When main sees it as
// the only argument, it must call Work.
const Command = "tool-convert"

const (
	maxTime   = 10 * time.Second
	maxMemory = 1 << 30
	// maxText is one byte more than a tool returns, so that the tool can tell that the
	// text was cut.
	maxText = 10_000_001
)

// A job converts Body as a page if Source is set, and otherwise applies Filter to it.
type job struct {
	Filter string
	Source *Source
	Body   []byte
}

type reply struct {
	Document
	Error string
}

// Worker is the process that does the conversions of one tool call, one job at a time.
type Worker struct {
	cmd     *exec.Cmd
	jobs    *gob.Encoder
	replies *gob.Decoder
	stderr  bytes.Buffer
}

// Start starts a Worker, without waiting for it to be ready. The caller must Close it.
func Start() (*Worker, error) {
	w := &Worker{cmd: exec.Command("/proc/self/exe", Command)}
	w.cmd.Dir = "/"
	w.cmd.Stderr = &w.stderr
	// Keep threads and malloc arenas few, because each counts against the memory limit.
	w.cmd.Env = []string{"GOMAXPROCS=2", "MALLOC_ARENA_MAX=1", "GOTRACEBACK=none", "TZ=UTC"}
	in, err := w.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := w.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	w.jobs = gob.NewEncoder(in)
	w.replies = gob.NewDecoder(out)
	return w, w.cmd.Start()
}

// Close ends the process.
func (w *Worker) Close() {
	w.kill()
	_ = w.cmd.Wait() // the error only says that it was killed
}

func (w *Worker) kill() { _ = w.cmd.Process.Kill() } // it may have ended already

func (w *Worker) do(ctx context.Context, j job) (Document, error) {
	ctx, cancel := stall.WithTimeoutCause(ctx, maxTime, fmt.Errorf("it was stopped after %s", maxTime))
	defer cancel()
	defer context.AfterFunc(ctx, w.kill)()
	var r reply
	err := w.jobs.Encode(j)
	if err == nil {
		err = w.replies.Decode(&r)
	}
	if err != nil {
		w.Close()
		return Document{}, w.exitReason(ctx)
	}
	if r.Error != "" {
		return Document{}, errors.New(r.Error)
	}
	return r.Document, nil
}

// exitReason says why the process ended in the middle of a job. A process that runs
// out of memory cannot reply, so the only sign is the Go runtime's crash message.
func (w *Worker) exitReason(ctx context.Context) error {
	stderr := w.stderr.String()
	mentions := func(words string) bool { return strings.Contains(stderr, words) }
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case mentions("memory") || mentions("address space") || mentions("stack overflow"):
		return errors.New("it was stopped at 1 GiB of memory")
	}
	return fmt.Errorf("the conversion failed: %s: %.200s", w.cmd.ProcessState, stderr)
}

// Work is the Worker's main function. It reads jobs from in until that ends, and writes
// the replies to out. It lowers the process's limits for good, so exit afterwards.
func Work(in io.Reader, out io.Writer) error {
	if err := limitResources(); err != nil {
		return err
	}
	jobs := gob.NewDecoder(in)
	replies := gob.NewEncoder(out)
	for {
		var j job
		err := jobs.Decode(&j)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := replies.Encode(j.result()); err != nil {
			return err
		}
	}
}

func (j job) result() (r reply) {
	var err error
	if j.Source != nil {
		r.Document, err = j.Source.read(j.Body)
	} else {
		r.Text, err = applyFilter(j.Filter, j.Body)
	}
	if err != nil {
		r.Error = fmt.Sprintf("%.500s", err.Error())
	}
	r.Cut = len(r.Text) >= maxText
	r.Text = r.Text[:min(len(r.Text), maxText)]
	return r
}

// limitResources sets this process's rlimits. The kernel enforces them even if the
// parent is killed.
func limitResources() error {
	// The Go runtime has already reserved a lot of address space, so add maxMemory to
	// that.
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var pages uint64
	if _, err := fmt.Sscan(string(statm), &pages); err != nil {
		return err
	}
	debug.SetMemoryLimit(maxMemory / 2)
	for resource, limit := range map[int]uint64{
		unix.RLIMIT_AS:   pages*uint64(os.Getpagesize()) + maxMemory,
		unix.RLIMIT_CPU:  uint64(3 * maxTime.Seconds()),
		unix.RLIMIT_CORE: 0,
	} {
		var current unix.Rlimit
		if err := unix.Getrlimit(resource, &current); err != nil {
			return err
		}
		limit = min(limit, current.Max)
		if err := unix.Setrlimit(resource, &unix.Rlimit{Cur: limit, Max: limit}); err != nil {
			return err
		}
	}
	return nil
}
