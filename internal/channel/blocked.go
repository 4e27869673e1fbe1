package channel

import (
	"cmp"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/report"
)

const (
	// maxHosts is how many hosts one notice names.
	maxHosts = 5
	// firstPause is the least time between a run's first and second notice of blocked hosts.
	// The pause doubles after each notice.
	firstPause = 5 * time.Second
)

// A hostList holds the first few allowlist entries that would unblock a lane, and says whether there are more.
type hostList struct {
	entries []string
	more    bool
}

func (h *hostList) add(entry string) {
	switch {
	case slices.Contains(h.entries, entry):
	case len(h.entries) < maxHosts:
		h.entries = append(h.entries, entry)
	default:
		h.more = true
	}
}

// allowCommands adds a command to allow each of hosts for the lane id.
func (m Message) allowCommands(id string, hosts hostList) Message {
	for _, entry := range hosts.entries {
		m = m.literal("/allow %s %s", entry, id)
	}
	if hosts.more {
		m = m.say("It tried more; laneward net log %s lists them.", id)
	}
	return m
}

// A blockWatch follows the network logs of running lanes. It names a blocked host once in
// each run of a lane, and waits ever longer between notices if a lane keeps trying new hosts.
type blockWatch struct {
	read     func(l *lane.Lane, offset int64) ([]netgate.Traffic, int64, error)
	lastPoll time.Time
	runs     map[string]*watchedRun // by lane id
}

// A watchedRun is what a blockWatch knows of one run of a lane.
type watchedRun struct {
	// began tells this run's traffic from that of earlier runs, which is in the same log.
	began  time.Time
	offset int64
	// announced holds the entries that notices have named, and waiting those for the next notice.
	announced []string
	waiting   hostList
	// No notice goes out before quietUntil. The one after it then has to wait for pause.
	quietUntil time.Time
	pause      time.Duration
}

// poll returns the notices that are due, given the lanes that are running now.
func (w *blockWatch) poll(running []*lane.Lane, now time.Time) (notices []Message) {
	runs := map[string]*watchedRun{}
	for _, l := range running {
		r := cmp.Or(w.runs[l.ID], &watchedRun{began: w.lastPoll, pause: firstPause})
		runs[l.ID] = r
		if traffic, next, err := w.read(l, r.offset); err == nil { // there may be no log yet
			r.offset = next
			r.addBlocked(traffic)
		}
		if len(r.waiting.entries) > 0 && !now.Before(r.quietUntil) {
			notices = append(notices, r.takeNotice(l.ID, now))
		}
	}
	w.runs = runs
	w.lastPoll = now
	return notices
}

// addBlocked adds to r.waiting the hosts in traffic that /allow would unblock.
func (r *watchedRun) addBlocked(traffic []netgate.Traffic) {
	for _, t := range traffic {
		entry := report.TargetOf(t).Entry()
		if t.Unlisted() && t.Time.After(r.began) && !slices.Contains(r.announced, entry) {
			r.waiting.add(entry)
		}
	}
}

// takeNotice returns a notice of the waiting hosts, and starts the next pause.
func (r *watchedRun) takeNotice(id string, now time.Time) Message {
	notice := Message{}.say("Lane %s is blocked on these hosts. To allow one:", id).allowCommands(id, r.waiting)
	r.announced = append(r.announced, r.waiting.entries...)
	r.waiting = hostList{}
	r.quietUntil = now.Add(r.pause)
	r.pause *= 2
	return notice
}
