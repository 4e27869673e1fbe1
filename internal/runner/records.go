package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/plain"
)

// Excerpt is a stretch of an attempt's log, without control sequences.
type Excerpt struct {
	// Lines are whole. Partial follows them, and comes again in the next excerpt.
	Lines   string `json:"lines"`
	Partial string `json:"partial"`
	// Next is the offset to go on from.
	Next int64 `json:"next"`
	// Skipped says that some of the log before Lines was left out.
	Skipped bool `json:"skipped"`
}

// LogSince returns an attempt's output from an offset on, or only its last limit bytes.
func (r *Runner) LogSince(ctx context.Context, id string, attempt int, offset, limit int64) (Excerpt, error) {
	l, err := r.store.Get(ctx, id)
	if err != nil {
		return Excerpt{}, err
	}
	path := attemptLog(l, attempt)
	if attempt == 0 {
		path = logPath(l, outputLog)
	}
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Excerpt{}, nil // that attempt has not begun
	} else if err != nil {
		return Excerpt{}, err
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return Excerpt{}, err
	}
	from := max(min(offset, size), size-limit)
	data, err := io.ReadAll(io.NewSectionReader(f, from, size-from))
	start, end := 0, bytes.LastIndexByte(data, '\n')+1
	if first := bytes.IndexByte(data, '\n') + 1; from > offset && first < end {
		start = first // the cut fell inside a line
	}
	// A newline ends any control sequence, so each part can be stripped alone.
	return Excerpt{plain.Text(string(data[start:end])), plain.Text(string(data[end:])), from + int64(end), from > offset}, err
}

// Record points to what the host kept of one attempt.
type Record struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created_at"`
	// Refs are the paths of logs, and for the attempt that was judged, "tree:" and its git tree.
	Refs []string `json:"evidence_refs"`
}

// Records lists a lane's attempts, oldest first.
func (r *Runner) Records(ctx context.Context, id string) ([]Record, error) {
	l, err := r.get(ctx, id)
	if err != nil {
		return nil, err
	}
	records := []Record{}
	for n := 1; n <= l.Begun; n++ {
		info, err := os.Stat(attemptLog(l, n))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		refs := []string{attemptLog(l, n), logPath(l, guardLog), logPath(l, netLog)}
		if n == l.Begun && l.Verdict != nil && l.Verdict.Tree != "" {
			refs = append(refs, "tree:"+l.Verdict.Tree)
		}
		records = append(records, Record{fmt.Sprintf("%s@%d", id, n), info.ModTime().UTC(), refs})
	}
	return records, nil
}

// Contact is a host that a lane asked for.
type Contact struct {
	netgate.Traffic
	// Entry would allow it; Listed says that an entry other than a preset does by now.
	Entry  string `json:"entry"`
	Listed bool   `json:"listed"`
}

// Contacts adds up a lane's network log, which may lack lines.
func (r *Runner) Contacts(ctx context.Context, id string) (contacts []Contact, truncated bool, err error) {
	l, err := r.store.Get(ctx, id)
	if err != nil {
		return nil, false, err
	}
	log, err := r.NetLog(ctx, id)
	if err != nil {
		return nil, false, err
	}
	defer log.Close()
	summary, err := netgate.Summarize(log)
	if err != nil {
		return nil, false, err
	}
	settings, _ := r.load(l) // broken settings list nothing, and must not hide the log
	entries, err := r.entries(ctx, l, settings)
	if err != nil {
		return nil, false, err
	}
	listed, err := rule.NewSet(slices.DeleteFunc(entries, rule.IsPreset))
	contacts = []Contact{}
	for _, traffic := range summary.Hosts {
		c, target := Contact{Traffic: traffic}, rule.Target{Host: traffic.Host, Port: traffic.Port}
		if target.Port == 0 {
			target.Port = 443 // a look-up names no port
		}
		if target.Host != "" {
			_, c.Listed = listed.Match(target)
			c.Entry = target.Entry()
		}
		contacts = append(contacts, c)
	}
	return contacts, summary.Truncated, err
}
