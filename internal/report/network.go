package report

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/rule"
)

// Traffic adds up the lane's network log.
func (r *Reader) Traffic(ctx context.Context, id string) (netgate.Summary, error) {
	l, err := r.Store.Get(ctx, id)
	if err != nil {
		return netgate.Summary{}, err
	}
	log, err := os.Open(logs.Of(l).Net())
	if errors.Is(err, fs.ErrNotExist) {
		return netgate.Summary{Hosts: []netgate.Traffic{}}, nil // the lane has not run yet
	} else if err != nil {
		return netgate.Summary{}, err
	}
	defer log.Close()
	return netgate.Summarize(log)
}

// TrafficSince adds up the next stretch of a lane's network log, and returns the offset to go on from.
func TrafficSince(l *lane.Lane, offset int64) ([]netgate.Traffic, int64, error) {
	const stretch = 1 << 20
	data, err := logs.Read(logs.Of(l).Net(), offset, offset+stretch)
	if err != nil {
		return nil, offset, err
	}
	wholeLines := data[:bytes.LastIndexByte(data, '\n')+1]
	summary, err := netgate.Summarize(bytes.NewReader(wholeLines))
	return summary.Hosts, offset + int64(len(wholeLines)), err
}

// TargetOf returns the host and port that an allowlist would have to match. A look-up names no port, and counts as 443.
func TargetOf(traffic netgate.Traffic) rule.Target {
	return rule.Target{Host: traffic.Host, Port: cmp.Or(traffic.Port, 443)}
}
