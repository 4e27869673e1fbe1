package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"github.com/laneward/laneward/internal/config/jsondoc"
)

const maxWarnings = 20

// readLayer applies one JSON object of settings over what l holds already.
func (l *loader) readLayer(layer *jsondoc.Node) error {
	var known []string
	for _, k := range keys {
		known = append(known, k.name)
		n, err := layer.Lookup(k.name)
		if err != nil {
			return err
		}
		if n == nil || k.read == nil {
			continue
		}
		if k.userFileOnly && l.inProject {
			l.warnAt(n, "ignored: it reaches into the host, so it counts only in %s", l.source.UserFile)
			continue
		}
		if err := k.read(l, n); err != nil {
			return err
		}
	}
	return l.reportUnknownKeys(layer, "", known)
}

// reportUnknownKeys warns of each key below object that is not in known. The
// names in known are dotted, and prefix is the part of them that leads to object.
// A key that looks like a misspelling of one of verdictKeys is an error instead.
func (l *loader) reportUnknownKeys(object *jsondoc.Node, prefix string, known []string) error {
	for _, n := range object.Children {
		name := prefix + n.Name
		isGroup := slices.ContainsFunc(known, func(k string) bool { return strings.HasPrefix(k, name+".") })
		var err error
		switch {
		case strings.Contains(n.Name, "."):
			err = checkMisspelledKey(n)
			l.warnAt(n, `unknown key; write "a.b" as "a": {"b": ...}`)
		case slices.Contains(known, name):
		case slices.Contains(unsupportedCheckKeys, name) && keyInLayer(object) == "":
			l.warnAt(n, "unknown key, so nothing under it runs; checks go in checks.lane")
		case isGroup: // such as "limits"
			err = l.reportUnknownKeys(n, name+".", known)
		default:
			err = checkMisspelledKey(n)
			if len(l.Warnings) <= maxWarnings { // nearestKey is slow, and a file can hold very many keys
				l.warnAt(n, "unknown key; the nearest known one is %q", nearestKey(name, known))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// warnAt adds a warning that starts with n's position. After maxWarnings it says once that there are more.
func (l *loader) warnAt(n *jsondoc.Node, format string, args ...any) {
	switch {
	case len(l.Warnings) < maxWarnings:
		l.Warnings = append(l.Warnings, n.Position()+": "+fmt.Sprintf(format, args...))
	case len(l.Warnings) == maxWarnings:
		l.Warnings = append(l.Warnings, n.File()+": further warnings are left out")
	}
}

// nearestKey returns the known key that is most like name. It also compares name
// with each part of a dotted key, so that "limts" and "pids" find keys under "limits".
func nearestKey(name string, known []string) string {
	name = strings.ToLower(name[:min(len(name), 64)])
	best, bestScore := "", -1.0
	for _, k := range known {
		for _, candidate := range append(strings.Split(k, "."), k) {
			if score := smetrics.JaroWinkler(name, candidate, 0.7, 4); score > bestScore {
				best, bestScore = k, score
			}
		}
	}
	return best
}
