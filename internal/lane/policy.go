package lane

import (
	"slices"
	"time"
)

// PolicyChange records one `laneward allow` or `laneward revoke`.
type PolicyChange struct {
	Time time.Time `json:"time"`
	// Checkout is empty for a change to every repository.
	Checkout string `json:"repo"`
	// Lane is empty for a change to the whole repository.
	Lane string `json:"lane_id,omitempty"`
	// Entry is an entry of the allowlist, such as a domain or a preset.
	Entry string `json:"entry"`
	// Allowed is false for a revoke.
	Allowed bool `json:"allowed"`
	// By says who made the change and through what, as in "cli:root".
	By string `json:"by"`
}

// AllowedEntries returns a lane's allowlist, sorted. It starts from the entries in the
// settings and those of the lane's --allow flags, and applies the changes since then in order.
//
// A change for a whole repository has also edited the settings. So such an allow
// adds nothing here, and such a revoke only has to remove the lane's own entry.
func AllowedEntries(settings, own []string, changes []PolicyChange) []string {
	settings = slices.Clone(settings)
	own = slices.Clone(own)
	for _, change := range changes {
		isEntry := func(entry string) bool { return entry == change.Entry }
		forThisLane := change.Lane != ""
		switch {
		case forThisLane && change.Allowed:
			own = append(own, change.Entry)
		case forThisLane:
			settings = slices.DeleteFunc(settings, isEntry)
			own = slices.DeleteFunc(own, isEntry)
		case !change.Allowed:
			own = slices.DeleteFunc(own, isEntry)
		}
	}
	all := slices.Concat(settings, own)
	slices.Sort(all)
	return slices.Compact(all)
}

// BearsOn reports whether the change is one to l, to its repository or to every repository.
func (c PolicyChange) BearsOn(l *Lane) bool {
	if c.Lane != "" {
		return c.Lane == l.ID
	}
	return c.Checkout == "" || c.Checkout == l.Checkout
}
