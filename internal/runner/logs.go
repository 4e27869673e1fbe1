package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

// The files of a lane in its log directory, after its id.
const (
	outputLog = ".log"
	guardLog  = ".git-guard.jsonl"
	netLog    = ".net.jsonl"
)

// maxOutput bounds what one command adds to the log, so that a lane cannot fill the disk through it.
const maxOutput = 256 << 20

func logPath(l *lane.Lane, suffix string) string { return filepath.Join(l.LogDir, l.ID+suffix) }

// attemptLog is the output of one attempt. The latest is also the lane's outputLog.
func attemptLog(l *lane.Lane, n int) string { return logPath(l, fmt.Sprintf("@%d%s", n, outputLog)) }

// logs are a lane's log files, open for appending.
type logs struct{ output, guard, net *os.File }

func openLogs(l *lane.Lane) (*logs, error) {
	err := os.MkdirAll(l.LogDir, 0o700)
	open := func(suffix string) *os.File {
		f, openErr := os.OpenFile(logPath(l, suffix), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		err = errors.Join(err, openErr)
		return f
	}
	all := &logs{open(outputLog), open(guardLog), open(netLog)}
	if err != nil {
		all.close()
		return nil, err
	}
	return all, nil
}

// begin turns to the log of the attempt that has begun.
func (l *logs) begin(of *lane.Lane) error {
	own, latest := attemptLog(of, of.Begun), logPath(of, outputLog)
	f, err := os.OpenFile(own, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	l.output.Close()
	l.output = f
	return errors.Join(os.Remove(latest), os.Link(own, latest))
}

func (l *logs) close() {
	for _, f := range []*os.File{l.output, l.guard, l.net} {
		f.Close()
	}
}

// section starts the output of one command.
func (l *logs) section(title string, argv []string) *capped {
	c := &capped{w: l.output, left: maxOutput}
	fmt.Fprintf(c, "--- %s %s: %s\n", time.Now().UTC().Format(time.RFC3339), title, plain.Command(argv))
	return c
}

// capped passes on a limited number of bytes. Its writes never fail, since
// that would end the command; err tells afterwards.
type capped struct {
	mu   sync.Mutex
	w    io.Writer
	left int
	err  error
}

func (c *capped) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil && c.left > 0 {
		_, c.err = c.w.Write(p[:min(len(p), c.left)])
		if c.left -= len(p); c.left <= 0 && c.err == nil {
			_, c.err = io.WriteString(c.w, "\n--- the rest of this output is past the limit, and was not kept\n")
		}
	}
	return len(p), nil
}

// tail keeps the end of a command's output.
type tail struct{ data []byte }

func (t *tail) Write(p []byte) (int, error) {
	const keep = 4 << 10
	t.data = append(t.data, p[max(0, len(p)-keep):]...)
	t.data = t.data[max(0, len(t.data)-keep):]
	return len(p), nil
}

func (t *tail) String() string {
	lines := strings.Split(strings.TrimSpace(plain.Text(string(t.data))), "\n")
	return strings.Join(lines[max(0, len(lines)-15):], "\n")
}

// Logs copies the output of one attempt to w, or with 0 that of all, without
// control sequences. With follow it goes on while the lane runs or is queued.
func (r *Runner) Logs(ctx context.Context, id string, attempt int, w io.Writer, follow bool) error {
	w = plain.NewWriter(w)
	for at, offset := max(attempt, 1), int64(0); ; {
		l, err := r.get(ctx, id)
		if err != nil {
			return err
		}
		path := attemptLog(l, at)
		if attempt < 0 || attempt > l.Begun {
			return fault.Input("lane %s has had %s", id, plain.Count(l.Begun, "attempt"))
		} else if l.Begun == 0 {
			path = logPath(l, outputLog) // of a check
		}
		n, err := copyFrom(w, path, offset)
		if offset += n; err == nil && attempt == 0 && at < l.Begun {
			at, offset = at+1, 0
			continue
		}
		queued := l.Status == lane.Pending && !l.Paused && r.Conductor() != nil
		if err != nil || !follow || at < l.Begun || l.Status != lane.Running && !queued {
			return err
		}
		if err := pause(ctx, pollInterval); err != nil {
			return err
		}
	}
}

func copyFrom(w io.Writer, path string, offset int64) (int64, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil // the lane has not run yet
	} else if err != nil {
		return 0, err
	}
	defer f.Close()
	if _, err := f.Seek(offset, io.SeekStart); err != nil {
		return 0, err
	}
	return io.Copy(w, f)
}
