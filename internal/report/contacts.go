package report

import (
	"context"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/netlog"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/plain"
)

// Contact is a host that a lane asked for.
type Contact struct {
	// These are as in netlog.Traffic.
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

	// Remedy is for the host as a whole. The host is Listed if the lane may send it anything at all.
	Remedy
	// Refused lists what was refused although the host is not simply unlisted.
	Refused []Refusal `json:"refused"`
}

// A Refusal is a request that the gate refused. It has no method and path if the gate
// never saw a request, as when the client rejected the gate's certificate.
type Refusal struct {
	Method string `json:"method"`
	Path   string `json:"path"`
	Reason string `json:"reason"`
	Count  int    `json:"count"`
	Remedy
}

// A Remedy says what the person can do about a refusal.
type Remedy struct {
	// Entry would allow it, and Listed says that the lane's allowlist does by now.
	Entry  string `json:"entry"`
	Listed bool   `json:"listed"`
	// Offered says that a button may add Entry.
	Offered bool `json:"offered"`
	// Fix is the command or the setting that allows it, if that is known and still needed.
	Fix string `json:"fix,omitempty"`
}

// AllowCommand returns the line for a shell that adds entry to one lane's allowlist.
func AllowCommand(laneID, entry string) string {
	return "laneward allow --lane " + laneID + " " + plain.ShellWord(entry)
}

// AllowRequestCommand is AllowCommand for the entry suggested for a refused request. It
// says so if that allows more than the request's method and path.
func AllowRequestCommand(laneID, entry string) string {
	return AllowCommand(laneID, entry) + netgate.ExcessOf(entry)
}

// MayOffer reports whether the entry that would lift a refusal may be added at one press.
// It never may at a model's API. For a refused request it must have a method and a
// path, since a lane can word a request so that only a wider entry would allow it.
func MayOffer(b lane.Blocked) bool {
	r, err := rule.Parse(b.Entry)
	isAPI := b.Reason == netgate.ReasonOnlyTurns || agent.Catalog{}.IsAPIHost(r.Host)
	return err == nil && !isAPI && (b.Method == "" || r.Methods != "" && r.Path != "")
}

// Contacts adds up a lane's network log. truncated says that the log lacks lines.
func (r *Reader) Contacts(ctx context.Context, id string) (contacts []Contact, truncated bool, err error) {
	l, err := r.Store.Get(ctx, id)
	if err != nil {
		return nil, false, err
	}
	summary, err := r.Traffic(ctx, id)
	if err != nil {
		return nil, false, err
	}
	contacts = []Contact{}
	if len(summary.Hosts) == 0 {
		return contacts, summary.Truncated, nil
	}
	listed, err := r.listingOf(ctx, l)
	if err != nil {
		return nil, false, err
	}
	for _, t := range summary.Hosts {
		contact := Contact{
			Host: t.Host, Port: t.Port, Verdict: t.Verdict, Rule: t.Rule, Reason: t.Reason, Time: t.Time,
			Allowed: t.Allowed, Blocked: t.Blocked, Failed: t.Failed, Sent: t.Sent, Received: t.Received, Refused: []Refusal{},
		}
		if t.Host != "" {
			contact.addRemedies(l.ID, t, listed)
		}
		if l.Verdict != nil {
			contact.addFixes(l.Verdict.Blocked)
		}
		contacts = append(contacts, contact)
	}
	return contacts, summary.Truncated, nil
}

// addRemedies adds the refused requests, and says for them and for the host which entry would help.
func (c *Contact) addRemedies(laneID string, t netlog.Traffic, listed listing) {
	target := TargetOf(t)
	c.Entry, c.Listed = target.Entry(), listed.hasHost(t)
	if t.Unlisted() && !c.Listed {
		c.Offered = MayOffer(lane.Blocked{Entry: c.Entry})
		c.Fix = AllowCommand(laneID, c.Entry)
	}
	for _, req := range t.Refused {
		remedy := Remedy{Entry: req.Entry}
		if req.Entry != "" {
			remedy.Listed = listed.hasRequest(target, rule.Request{Method: req.Method, Path: req.Path})
		}
		if req.Entry != "" && !remedy.Listed {
			remedy.Offered = MayOffer(lane.Blocked{Method: req.Method, Reason: req.Reason, Entry: req.Entry})
			remedy.Fix = AllowRequestCommand(laneID, req.Entry)
		}
		c.Refused = append(c.Refused, Refusal{Method: req.Method, Path: req.Path, Reason: req.Reason, Count: req.Count, Remedy: remedy})
	}
}

// addFixes adds a verdict's advice on the refusals that no entry would lift. The log does not have it.
func (c *Contact) addFixes(all []lane.Blocked) {
	host := rule.Target{Host: c.Host, Port: c.Port}.Label()
	for _, b := range all {
		if b.Host != host || b.Entry != "" || b.Reason == "" {
			continue
		}
		i := slices.IndexFunc(c.Refused, func(r Refusal) bool { return r.Method == b.Method && r.Path == b.Path && r.Reason == b.Reason })
		if i < 0 {
			i = len(c.Refused)
			c.Refused = append(c.Refused, Refusal{Method: b.Method, Path: b.Path, Reason: b.Reason, Count: b.Count})
		}
		c.Refused[i].Fix = b.Fix
	}
}
