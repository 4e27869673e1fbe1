package netgate

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/laneward/laneward/internal/netgate/netlog"
	"github.com/laneward/laneward/internal/netgate/rule"
)

const (
	maxBlocked  = 100
	maxLogBytes = 8 << 20 // for each verdict, so that a flood of one verdict cannot hide the others
)

// Blocked is a host, or a request to one, that the policy refused.
type Blocked struct {
	Host string // name:port, or the name alone for a DNS look-up
	// Method and Path are empty if the host was refused whatever is asked of it.
	Method, Path string
	Reason       string // why, unless that is simply that the host is not in the allowlist
	Count        int
	Fix          string // the command or setting that allows it
	Entry        string // the allowlist entry that allows it, or "" if none would
}

// Repeats reports whether b and other are the same refusal, however often each happened.
func (b Blocked) Repeats(other Blocked) bool {
	return b.Host == other.Host && b.Method == other.Method && b.Path == other.Path && b.Reason == other.Reason
}

// Setbacks counts the requests that did not get what they asked for. The counts only grow.
type Setbacks struct {
	// Refused are those that the gate's first policy forbade, and Failed those that may work another time.
	Refused, Failed int
}

// A decisionLog writes a Gate's log and keeps its list of blocked hosts. Both have a
// size limit.
type decisionLog struct {
	now func() time.Time

	mu            sync.Mutex
	w             io.Writer
	err           error          // the first error in writing
	written       map[string]int // bytes, by verdict
	dropped       int            // lines left out because of maxLogBytes
	blocked       []blockedTarget
	setbacks      Setbacks
	policyChanged bool
}

type blockedTarget struct {
	Blocked
	target rule.Target
}

func newDecisionLog(w io.Writer, now func() time.Time) *decisionLog {
	return &decisionLog{w: w, now: now, written: make(map[string]int)}
}

func (l *decisionLog) allowed(t rule.Target, entry string) {
	l.add(t, netlog.Record{Verdict: "allowed", Rule: entry})
}

func (l *decisionLog) closed(t rule.Target, sent, received int64) {
	l.add(t, netlog.Record{Verdict: "closed", Sent: &sent, Received: &received})
}

func (l *decisionLog) refused(t rule.Target, refused *refusal) {
	verdict := "blocked"
	if refused.failed() {
		verdict = "failed"
	}
	record := netlog.Record{Verdict: verdict, Reason: refused.reason}
	if req := refused.request; req.Method != "" {
		record.Method, record.Path, record.Entry = req.Method, req.Path, refused.entry
	}
	l.add(t, record)
	if refused.fix != "" {
		l.countBlocked(t, refused)
		l.countRefusal()
	} else if refused == revokedRefusal || saysTryLater(refused.status) {
		l.countFailure()
	}
}

func saysTryLater(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests
}

func (l *decisionLog) countFailure() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.setbacks.Failed++
}

func (l *decisionLog) countRefusal() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.policyChanged {
		l.setbacks.Failed++
	} else {
		l.setbacks.Refused++
	}
}

func (l *decisionLog) countedSetbacks() Setbacks {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.setbacks
}

// countBlocked adds one refusal of t to the list of blocked hosts.
func (l *decisionLog) countBlocked(t rule.Target, refused *refusal) {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := Blocked{
		Host:   t.Label(),
		Method: refused.request.Method, Path: refused.request.Path, Count: 1, Fix: refused.fix, Entry: refused.entry,
	}
	if refused.reason != netlog.ReasonUnlisted {
		next.Reason = refused.reason
	}
	ofTarget := 0
	for i, b := range l.blocked {
		if b.Repeats(next) {
			l.blocked[i].Count++
			return
		}
		if b.target == t {
			ofTarget++
		}
	}
	if len(l.blocked) < maxBlocked && ofTarget < netlog.MaxPerHost {
		l.blocked = append(l.blocked, blockedTarget{next, t})
	}
}

// notePolicyChange removes the hosts for which fixed returns true from the list of
// blocked hosts, because the advice on how to allow them is out of date.
func (l *decisionLog) notePolicyChange(fixed func(rule.Target, rule.Request) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.policyChanged = true
	l.blocked = slices.DeleteFunc(l.blocked, func(b blockedTarget) bool { return fixed(b.target, rule.Request{Method: b.Method, Path: b.Path}) })
}

func (l *decisionLog) blockedHosts() (hosts []Blocked) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, b := range l.blocked {
		hosts = append(hosts, b.Blocked)
	}
	return hosts
}

// add logs r for t, unless the lines with r's verdict have reached maxLogBytes.
func (l *decisionLog) add(t rule.Target, r netlog.Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.written[r.Verdict] >= maxLogBytes {
		l.dropped++
		return
	}
	r.Host, r.Port = t.Host, t.Port
	l.written[r.Verdict] += l.write(r)
	if l.written[r.Verdict] >= maxLogBytes {
		l.write(netlog.Record{Verdict: "truncated", Reason: "further " + r.Verdict + " lines are left out"})
	}
}

// write writes one line and returns its length. It does not buffer, so that the line
// survives a crash. The caller holds l.mu.
func (l *decisionLog) write(r netlog.Record) int {
	r.Time = l.now().UTC()
	line, err := json.Marshal(r)
	if err == nil {
		_, err = l.w.Write(append(line, '\n'))
	}
	if err != nil && l.err == nil {
		l.err = fmt.Errorf("write the network log: %w", err)
	}
	return len(line) + 1
}

func (l *decisionLog) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.dropped > 0 {
		l.write(netlog.Record{Verdict: "truncated", Reason: fmt.Sprintf("%d lines were left out", l.dropped)})
		l.dropped = 0
	}
	return l.err
}
