package netlog

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/netgate/rule"
)

// A Summary holds the totals of a network log.
type Summary struct {
	Hosts     []Traffic `json:"hosts"`     // in order of first appearance
	Truncated bool      `json:"truncated"` // the log lacks lines, so the figures are too low
}

// Traffic holds the totals for one host and port.
type Traffic struct {
	Host string `json:"host"` // empty for requests that named no valid host
	Port uint16 `json:"port"` // zero for a DNS look-up

	// These describe the latest decision. Rule is set if it was "allowed", and Reason if
	// it was "blocked" or "failed".
	Verdict string    `json:"verdict"`
	Rule    string    `json:"rule,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	Time    time.Time `json:"time"`

	Allowed  int   `json:"allowed"`
	Blocked  int   `json:"blocked"`
	Failed   int   `json:"failed"`
	Sent     int64 `json:"bytes_sent"` // of tunnels and requests that have ended
	Received int64 `json:"bytes_received"`

	// Refused lists the first requests that were refused although the host allows others.
	Refused []RefusedRequest `json:"refused,omitempty"`
}

// A RefusedRequest is a method and path that the gate refused, for one reason.
type RefusedRequest struct {
	Method string `json:"method"`
	Path   string `json:"path"`
	Reason string `json:"reason"`
	Entry  string `json:"entry,omitempty"` // the entry that would allow it, if one would
	Count  int    `json:"count"`
}

// Unlisted reports whether the host was last refused for not being in allowed_domains,
// which `laneward allow` fixes.
func (t *Traffic) Unlisted() bool { return t.Reason == ReasonUnlisted }

// Summarize reads a gate's log, which may still be growing or have been cut by a crash.
func Summarize(log io.Reader) (Summary, error) {
	s := Summary{Hosts: []Traffic{}}
	index := make(map[rule.Target]int) // positions in s.Hosts
	lines := bufio.NewScanner(log)
	for lines.Scan() {
		var r Record
		if json.Unmarshal(lines.Bytes(), &r) != nil || r.Verdict == "truncated" {
			s.Truncated = true
			continue
		}
		t := rule.Target{Host: r.Host, Port: r.Port}
		if _, seen := index[t]; !seen {
			index[t] = len(s.Hosts)
			s.Hosts = append(s.Hosts, Traffic{Host: r.Host, Port: r.Port})
		}
		s.Hosts[index[t]].add(r)
	}
	if err := lines.Err(); err != nil {
		return Summary{}, fmt.Errorf("read the network log: %w", err)
	}
	return s, nil
}

func (t *Traffic) add(r Record) {
	switch r.Verdict {
	case "allowed":
		t.Allowed++
	case "blocked":
		t.Blocked++
		if r.Method != "" {
			t.addRefused(r)
		}
	case "failed":
		t.Failed++
	default:
		if r.Sent != nil && r.Received != nil {
			t.Sent += *r.Sent
			t.Received += *r.Received
		}
		return
	}
	t.Verdict, t.Rule, t.Reason, t.Time = r.Verdict, r.Rule, r.Reason, r.Time
}

func (t *Traffic) addRefused(r Record) {
	i := slices.IndexFunc(t.Refused, func(known RefusedRequest) bool {
		return known.Method == r.Method && known.Path == r.Path && known.Reason == r.Reason
	})
	if i >= 0 {
		t.Refused[i].Count++
	} else if len(t.Refused) < MaxPerHost {
		t.Refused = append(t.Refused, RefusedRequest{Method: r.Method, Path: r.Path, Reason: r.Reason, Entry: r.Entry, Count: 1})
	}
}
