// Package convert runs jq filters and turns pages into Markdown. Either can be
// made to loop or to eat memory, so they get a process of their own: this
// program again, with no environment, under limits. A job opens no file.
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

// Command is the one argument with which this program must call Work.
const Command = "tool-convert"

const (
	maxTime   = 10 * time.Second
	maxMemory = 1 << 30
	// maxText is a little more than a tool returns, so that it can tell what was cut.
	maxText = 10_000_001
)

// A job is a filter, or else a page.
type job struct {
	Filter string
	Source *Source
	Body   []byte
}

type reply struct {
	Document
	Error string
}

// Worker is the process that converts for one call of a tool. It takes one job at a time.
type Worker struct {
	cmd     *exec.Cmd
	jobs    *gob.Encoder
	replies *gob.Decoder
	stderr  bytes.Buffer
}

// Start does not wait for the process to be ready. The caller must Close it.
func Start() (*Worker, error) {
	w := &Worker{cmd: exec.Command("/proc/self/exe", Command)}
	w.cmd.Dir, w.cmd.Stderr = "/", &w.stderr
	// Each thread's stack and arena would count as memory.
	w.cmd.Env = []string{"GOMAXPROCS=2", "MALLOC_ARENA_MAX=1", "GOTRACEBACK=none", "TZ=UTC"}
	in, inErr := w.cmd.StdinPipe()
	out, outErr := w.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	w.jobs, w.replies = gob.NewEncoder(in), gob.NewDecoder(out)
	return w, w.cmd.Start()
}

// Close ends the process.
func (w *Worker) Close() {
	w.kill()
	_ = w.cmd.Wait() // it reports only that
}

func (w *Worker) kill() { _ = w.cmd.Process.Kill() } // it may have ended already

func (w *Worker) do(ctx context.Context, j job) (Document, error) {
	ctx, cancel := stall.WithTimeoutCause(ctx, maxTime, fmt.Errorf("it was stopped after %s", maxTime))
	defer cancel()
	defer context.AfterFunc(ctx, w.kill)()
	var r reply
	if err := errors.Join(w.jobs.Encode(j), w.replies.Decode(&r)); err != nil {
		w.Close()
		switch said := w.stderr.String(); {
		case ctx.Err() != nil:
			return Document{}, context.Cause(ctx)
		case strings.Contains(said, "memory") || strings.Contains(said, "stack overflow"):
			return Document{}, errors.New("it was stopped at 1 GiB of memory")
		default:
			return Document{}, fmt.Errorf("the conversion failed: %s: %.200s", w.cmd.ProcessState, said)
		}
	}
	if r.Error != "" {
		return Document{}, errors.New(r.Error)
	}
	return r.Document, nil
}

// Work does the jobs on in, and answers on out. The process is of no other use afterwards.
func Work(in io.Reader, out io.Writer) error {
	jobs, replies := gob.NewDecoder(in), gob.NewEncoder(out)
	err := limit()
	for err == nil {
		var j job
		if err = jobs.Decode(&j); err == nil {
			err = replies.Encode(j.result())
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (j job) result() (r reply) {
	var err error
	if j.Source != nil {
		r.Document, err = j.Source.read(j.Body)
	} else {
		r.Text, err = filter(j.Filter, j.Body)
	}
	if err != nil {
		r.Error = fmt.Sprintf("%.500s", err.Error())
	}
	r.Text, r.Cut = r.Text[:min(len(r.Text), maxText)], len(r.Text) >= maxText
	return r
}

// limit has the kernel bound this process, which holds even if its parent is killed.
func limit() error {
	// The runtime has reserved much address space already, so the limit starts from there.
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var pages uint64
	if _, err := fmt.Sscan(string(statm), &pages); err != nil {
		return err
	}
	debug.SetMemoryLimit(maxMemory / 2)
	for resource, most := range map[int]uint64{
		unix.RLIMIT_AS:   pages*uint64(os.Getpagesize()) + maxMemory,
		unix.RLIMIT_CPU:  uint64(3 * maxTime.Seconds()),
		unix.RLIMIT_CORE: 0,
	} {
		var now unix.Rlimit
		err = errors.Join(err, unix.Getrlimit(resource, &now))
		most = min(most, now.Max)
		err = errors.Join(err, unix.Setrlimit(resource, &unix.Rlimit{Cur: most, Max: most}))
	}
	return err
}
