package channel

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/netlog"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/util/plain"
)

const (
	// maxBlocked is how many hosts and requests one notice names.
	maxBlocked = 5
	// maxFix has room for the longest command that allows a request, however much of it needs quotes.
	maxFix = 1500
	// firstPause is the least time between a run's first and second notice of blocked hosts.
	// The pause doubles after each notice.
	firstPause = 5 * time.Second
)

// A blockedList holds the first few refusals for a notice, and says whether there are more.
type blockedList struct {
	shown []lane.Blocked
	more  bool
}

// sameRefusal reports whether the person would do the same about a and b.
func sameRefusal(a, b lane.Blocked) bool {
	if a.Entry != "" {
		return a.Entry == b.Entry
	}
	return a.Name() == b.Name() && a.Reason == b.Reason
}

func hasRefusal(list []lane.Blocked, b lane.Blocked) bool {
	return slices.ContainsFunc(list, func(other lane.Blocked) bool { return sameRefusal(b, other) })
}

func (l *blockedList) add(b lane.Blocked) {
	switch {
	case hasRefusal(l.shown, b):
	case len(l.shown) < maxBlocked:
		l.shown = append(l.shown, b)
	default:
		l.more = true
	}
}

// blocked adds what was refused to the lane id, each with the way to allow it.
func (m Message) blocked(id string, list blockedList) Message {
	for _, b := range list.shown {
		offered := report.MayOffer(b) && needsNoQuotes(b.Entry)
		if b.Reason != "" || !offered {
			m = m.quote(b.Name()+": "+cmp.Or(b.Reason, "not in allowed_domains"), maxDetail)
		}
		if offered {
			m = m.literal("/allow %s %s", b.Entry, id)
		} else if b.Fix != "" {
			m = m.say("To allow that, at your computer:").quote(b.Fix, maxFix)
		}
	}
	if list.more {
		m = m.say("It tried more; laneward net log %s lists them.", id)
	}
	return m
}

// needsNoQuotes reports whether a shell would take the words of an entry as they are. An
// /allow line also works in a terminal, and its path comes from the lane.
func needsNoQuotes(entry string) bool {
	_, path, hasPath := strings.Cut(entry, "/")
	return !hasPath || plain.ShellWord("/"+path) == "/"+path
}

// A blockWatch follows the network logs of running lanes. It names a blocked host or request once in
// each run of a lane, and waits ever longer between notices if a lane keeps trying new hosts.
type blockWatch struct {
	read     func(l *lane.Lane, offset int64, began time.Time) ([]netlog.Traffic, int64, error)
	lastPoll time.Time
	runs     map[string]*watchedRun // by lane id
}

// A watchedRun is what a blockWatch knows of one run of a lane.
type watchedRun struct {
	// began tells this run's traffic from that of earlier runs, which is in the same log.
	began  time.Time
	offset int64
	// announced holds the refusals that notices have named, and waiting those for the next notice.
	announced []lane.Blocked
	waiting   blockedList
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
		if traffic, next, err := w.read(l, r.offset, r.began); err == nil { // there may be no log yet
			r.offset = next
			r.addBlocked(l.ID, traffic)
		}
		if len(r.waiting.shown) > 0 && !now.Before(r.quietUntil) {
			notices = append(notices, r.takeNotice(l.ID, now))
		}
	}
	w.runs = runs
	w.lastPoll = now
	return notices
}

// addBlocked adds to r.waiting what is new in traffic.
func (r *watchedRun) addBlocked(id string, traffic []netlog.Traffic) {
	for _, t := range traffic {
		for _, b := range refusalsIn(id, t) {
			if !hasRefusal(r.announced, b) {
				r.waiting.add(b)
			}
		}
	}
}

// refusalsIn lists the refused requests of t, and its host if that is not in the allowlist.
func refusalsIn(id string, t netlog.Traffic) (all []lane.Blocked) {
	target := report.TargetOf(t)
	if t.Unlisted() {
		all = append(all, lane.Blocked{Host: target.String(), Entry: target.Entry(), Fix: report.AllowCommand(id, target.Entry())})
	}
	for _, req := range t.Refused {
		b := lane.Blocked{Host: target.String(), Method: req.Method, Path: req.Path, Reason: req.Reason, Entry: req.Entry}
		if b.Entry != "" {
			b.Fix = report.AllowRequestCommand(id, b.Entry)
		}
		all = append(all, b)
	}
	return all
}

// takeNotice returns a notice of the waiting refusals, and starts the next pause.
func (r *watchedRun) takeNotice(id string, now time.Time) Message {
	notice := Message{}.say("Lane %s is blocked on these hosts. To allow one:", id).blocked(id, r.waiting)
	r.announced = append(r.announced, r.waiting.shown...)
	r.waiting = blockedList{}
	r.quietUntil = now.Add(r.pause)
	r.pause *= 2
	return notice
}
