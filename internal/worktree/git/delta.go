package git

import "strings"

// A Version is what a tree has at one path. The zero value means that the path is
// absent.
type Version struct{ Mode, OID string }

// Present reports whether there is anything at the path.
func (v Version) Present() bool { return v != Version{} }

// Entry returns the version as an entry at a path.
func (v Version) Entry(name string) Entry { return Entry{Path: name, Mode: v.Mode, OID: v.OID} }

// NewVersion returns the version that git prints as a mode and an id.
func NewVersion(mode, oid string) Version {
	if mode == ModeAbsent {
		return Version{}
	}
	return Version{mode, oid}
}

// A Delta is one path that differs between two trees.
type Delta struct {
	Path     string
	From, To Version
}

// Kind returns "added", "deleted" or "modified".
func (d Delta) Kind() string {
	switch {
	case !d.From.Present():
		return "added"
	case !d.To.Present():
		return "deleted"
	}
	return "modified"
}

// ParseDeltas parses the leading records that are in git's raw diff format, and
// returns the remaining records as rest.
func ParseDeltas(records []string) (deltas []Delta, rest []string) {
	// Each delta is two records: ":OLDMODE NEWMODE OLDID NEWID STATUS", and the path.
	for len(records) >= 2 && strings.HasPrefix(records[0], ":") {
		fields := strings.Fields(records[0][1:])
		deltas = append(deltas, Delta{
			Path: records[1],
			From: NewVersion(fields[0], fields[2]),
			To:   NewVersion(fields[1], fields[3]),
		})
		records = records[2:]
	}
	return deltas, records
}

// VersionsAfter returns what the deltas leave at each of their paths.
func VersionsAfter(deltas []Delta) map[string]Version {
	versions := make(map[string]Version, len(deltas))
	for _, d := range deltas {
		versions[d.Path] = d.To
	}
	return versions
}
