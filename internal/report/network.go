package report

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/netgate/netlog"
	"github.com/laneward/laneward/internal/netgate/rule"
)

// Traffic adds up the lane's network log.
func (r *Reader) Traffic(ctx context.Context, id string) (netlog.Summary, error) {
	l, err := r.Store.Get(ctx, id)
	if err != nil {
		return netlog.Summary{}, err
	}
	log, err := os.Open(logs.Of(l).Net())
	if errors.Is(err, fs.ErrNotExist) {
		return netlog.Summary{Hosts: []netlog.Traffic{}}, nil // the lane has not run yet
	} else if err != nil {
		return netlog.Summary{}, err
	}
	defer log.Close()
	return netlog.Summarize(log)
}

// TrafficSince adds up the next stretch of a lane's network log, and returns the offset
// to go on from. It leaves out what was logged up to the time began.
func TrafficSince(l *lane.Lane, offset int64, began time.Time) ([]netlog.Traffic, int64, error) {
	const stretch = 1 << 20
	data, err := logs.Read(logs.Of(l).Net(), offset, offset+stretch)
	if err != nil {
		return nil, offset, err
	}
	wholeLines := data[:bytes.LastIndexByte(data, '\n')+1]
	summary, err := netlog.Summarize(bytes.NewReader(linesAfter(wholeLines, began)))
	return summary.Hosts, offset + int64(len(wholeLines)), err
}

// linesAfter returns a network log from its first line that is later than t.
func linesAfter(log []byte, t time.Time) []byte {
	for line := range bytes.Lines(log) {
		var record struct{ Time time.Time }
		if json.Unmarshal(line, &record) == nil && record.Time.After(t) {
			break
		}
		log = log[len(line):]
	}
	return log
}

// TargetOf returns the host and port that an allowlist would have to match. A look-up names no port, and counts as 443.
func TargetOf(traffic netlog.Traffic) rule.Target {
	return rule.Target{Host: traffic.Host, Port: cmp.Or(traffic.Port, 443)}
}
