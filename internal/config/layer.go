package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xrash/smetrics"
)

const maxWarnings = 20

// readLayer applies one object of settings over what l holds.
func (l *loader) readLayer(layer *node) error {
	var known []string
	for _, k := range keys {
		known = append(known, k.name)
		n, err := layer.lookup(k.name)
		switch {
		case err != nil:
			return err
		case n == nil || k.read == nil:
		case k.hostOnly && l.inProject:
			l.warnAt(n, "ignored: it reaches into the host, so it counts only in %s", l.source.UserFile)
		default:
			if err := k.read(l, n); err != nil {
				return err
			}
		}
	}
	return l.reportUnknown(layer, "", known)
}

// reportUnknown warns of each key below object that is not among the known
// dotted names. A near miss of a key that decides a verdict is an error.
func (l *loader) reportUnknown(object *node, prefix string, known []string) error {
	for _, n := range object.children {
		name, dotted := prefix+n.name, strings.Contains(n.name, ".")
		isGroup := slices.ContainsFunc(known, func(k string) bool { return strings.HasPrefix(k, name+".") })
		var err error
		switch {
		case dotted:
			err = nearMiss(n)
			l.warnAt(n, `unknown key; write "a.b" as "a": {"b": ...}`)
		case slices.Contains(known, name):
		case place(object) == "" && slices.Contains(unsupportedCheckKeys, name):
			l.warnAt(n, "unknown key, so nothing under it runs; checks go in checks.lane")
		case isGroup:
			err = l.reportUnknown(n, name+".", known)
		default:
			err = nearMiss(n)
			if len(l.Warnings) <= maxWarnings { // finding the nearest takes time
				l.warnAt(n, "unknown key; the nearest known one is %q", nearest(name, known))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) warnAt(n *node, format string, args ...any) {
	switch {
	case len(l.Warnings) < maxWarnings:
		l.Warnings = append(l.Warnings, n.position()+": "+fmt.Sprintf(format, args...))
	case len(l.Warnings) == maxWarnings:
		l.Warnings = append(l.Warnings, n.doc.path+": further warnings are left out")
	}
}

// nearest returns the known key most like name. Either half of a dotted key
// counts, which finds a misspelt group and a key outside its group.
func nearest(name string, known []string) (best string) {
	name = strings.ToLower(name[:min(len(name), 64)])
	bestScore := -1.0
	for _, k := range known {
		for _, spelling := range append(strings.Split(k, "."), k) {
			if score := smetrics.JaroWinkler(name, spelling, 0.7, 4); score > bestScore {
				best, bestScore = k, score
			}
		}
	}
	return best
}
