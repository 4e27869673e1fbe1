package report

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/rule"
)

// NetLog opens the lane's network log.
func (r *Reader) NetLog(ctx context.Context, id string) (io.ReadCloser, error) {
	l, err := r.Store.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	f, err := os.Open(logs.Of(l).Net())
	if errors.Is(err, fs.ErrNotExist) {
		return io.NopCloser(strings.NewReader("")), nil // the lane has not run yet
	}
	return f, err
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

// Contact is a host that a lane asked for.
type Contact struct {
	// These are as in netgate.Traffic.
	Host     string    `json:"host"`
	Port     uint16    `json:"port"`
	Verdict  string    `json:"verdict"`
	Rule     string    `json:"rule,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	Time     time.Time `json:"time"`
	Allowed  int       `json:"allowed"`
	Blocked  int       `json:"blocked"`
	Failed   int       `json:"failed"`
	Sent     int64     `json:"bytes_sent"`
	Received int64     `json:"bytes_received"`

	// Entry would allow it. Listed says that an entry other than a preset does by now.
	Entry  string `json:"entry"`
	Listed bool   `json:"listed"`
}

// Contacts adds up a lane's network log. truncated says that the log lacks lines.
func (r *Reader) Contacts(ctx context.Context, id string) (contacts []Contact, truncated bool, err error) {
	l, err := r.Store.Get(ctx, id)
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
	settings, _ := config.LoadFor(r.Dirs, l.Subject()) // broken settings list nothing, and must not hide the log
	list, err := r.Allowlists.Of(ctx, l.Subject(), settings)
	if err != nil {
		return nil, false, err
	}
	listed, err := rule.NewSet(slices.DeleteFunc(list.Entries, rule.IsPreset))
	if err != nil {
		return nil, false, err
	}
	contacts = []Contact{}
	for _, t := range summary.Hosts {
		contact := Contact{
			Host: t.Host, Port: t.Port, Verdict: t.Verdict, Rule: t.Rule, Reason: t.Reason, Time: t.Time,
			Allowed: t.Allowed, Blocked: t.Blocked, Failed: t.Failed, Sent: t.Sent, Received: t.Received,
		}
		if target := TargetOf(t); target.Host != "" {
			_, contact.Listed = listed.Match(target)
			contact.Entry = target.Entry()
		}
		contacts = append(contacts, contact)
	}
	return contacts, summary.Truncated, nil
}
