package config

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/docker/go-units"

	"github.com/laneward/laneward/internal/config/jsondoc"
)

// A limit is one key under "limits". Every limit's value is a float64 here, so
// that one comparison can tell whether a project file increases it.
type limit struct {
	key    string
	parse  func(*jsondoc.Node) (float64, error)
	get    func(Limits) float64
	set    func(*Limits, float64)
	format func(float64) string
}

// noLimit is the value of "cpus": 0 and of "tokens": 0, so that it compares as higher than any other.
const noLimit = math.MaxFloat64

var (
	memoryLimit = limit{
		key: "limits.memory", parse: sizeParser(ParseMemory), format: units.BytesSize,
		get: func(l Limits) float64 { return float64(l.Memory) },
		set: func(l *Limits, v float64) { l.Memory = int64(v) },
	}
	diskLimit = limit{
		key: "limits.disk", parse: sizeParser(ParseDisk), format: units.BytesSize,
		get: func(l Limits) float64 { return float64(l.Disk) },
		set: func(l *Limits, v float64) { l.Disk = int64(v) },
	}
	pidsLimit = limit{
		key: "limits.pids", parse: parsePids, format: formatNumber,
		get: func(l Limits) float64 { return float64(l.Pids) },
		set: func(l *Limits, v float64) { l.Pids = int(v) },
	}
	timeoutLimit = limit{
		key: "limits.timeout", parse: parseSeconds, format: formatSeconds,
		get: func(l Limits) float64 { return l.Timeout.Seconds() },
		set: func(l *Limits, v float64) { l.Timeout = secondsToDuration(v) },
	}
	cpusLimit = limit{
		key: "limits.cpus", parse: parseCPUs, format: formatNumber,
		get: func(l Limits) float64 {
			if l.CPUs == 0 {
				return noLimit
			}
			return l.CPUs
		},
		set: func(l *Limits, v float64) {
			l.CPUs = v
			if v == noLimit {
				l.CPUs = 0
			}
		},
	}
	tokensLimit = limit{
		key: "limits.tokens", parse: parseTokenLimit, format: formatNumber,
		get: func(l Limits) float64 { return cmp.Or(float64(l.Tokens), noLimit) },
		set: func(l *Limits, v float64) {
			l.Tokens = 0
			if v != noLimit {
				l.Tokens = int64(v)
			}
		},
	}
)

// A limitIncrease is a limit that the project file sets higher than the user file
// or the default does. It takes effect only after the person has trusted it.
type limitIncrease struct {
	// name identifies the limit in messages. It is also stored, as a key of trustRecord.Limits.
	name    string
	wanted  float64 // the project file's value
	current float64 // the value that applies without trust
	format  func(float64) string
	apply   func() // puts the wanted value into the settings
}

// read applies the limit. If the project file increases it, read asks for trust instead.
func (lim limit) read(l *loader, n *jsondoc.Node) error {
	value, err := lim.parse(n)
	if err != nil {
		return err
	}
	apply := func() { lim.set(&l.Limits, value) }
	current := lim.get(l.Limits)
	if l.inProject && value > current {
		l.request.increases = append(l.request.increases,
			limitIncrease{name: lim.key, wanted: value, current: current, format: lim.format, apply: apply})
		return nil
	}
	apply()
	return nil
}

// capCheckTimeout lowers the timeout of a project file's check to the person's
// limits.timeout, and asks for trust to restore it. It never goes below the timeout
// that a check gets by default.
//
// It must run before the project file's own limits.timeout is read, so keys lists
// checks.lane first.
func (l *loader) capCheckTimeout(check *Check) {
	name, wanted := check.Name, check.Timeout
	longest := max(l.Limits.Timeout, l.checkTimeout)
	if wanted <= longest {
		return
	}
	check.Timeout = longest
	l.request.increases = append(l.request.increases, limitIncrease{
		name:    "the timeout of the check " + strconv.Quote(name),
		wanted:  wanted.Seconds(),
		current: longest.Seconds(),
		format:  formatSeconds,
		apply: func() {
			for i := range l.Checks {
				if l.Checks[i].Name == name {
					l.Checks[i].Timeout = wanted
				}
			}
		},
	})
}

// sizeParser turns ParseMemory or ParseDisk into a limit's parse function.
func sizeParser(parse func(string) (int64, error)) func(*jsondoc.Node) (float64, error) {
	return func(n *jsondoc.Node) (float64, error) {
		size, err := jsondoc.ParseString(n.NumberAsString(), parse)
		return float64(size), err
	}
}

func parsePids(n *jsondoc.Node) (float64, error) {
	pids, ok := n.Number()
	if !ok || pids != math.Trunc(pids) || pids < 1 || pids > 1<<22 {
		return 0, n.MustBe("a whole number from 1 to 4194304")
	}
	return pids, nil
}

func parseCPUs(n *jsondoc.Node) (float64, error) {
	cpus, ok := n.Number()
	switch {
	case ok && cpus == 0:
		return noLimit, nil
	case !ok || cpus < 0.01 || cpus > 4096:
		return 0, n.MustBe("a number from 0.01 to 4096, or 0 for no limit")
	}
	return cpus, nil
}

func parseSeconds(n *jsondoc.Node) (float64, error) {
	d, err := jsondoc.ParseString(n.NumberAsString(), ParseTimeout)
	return d.Seconds(), err
}

// secondsToDuration converts seconds to a Duration of at most a century, so that it cannot overflow.
func secondsToDuration(seconds float64) time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	return time.Duration(math.Round(min(seconds, century.Seconds()) * float64(time.Second)))
}

func formatSeconds(seconds float64) string { return secondsToDuration(seconds).String() }

func formatNumber(v float64) string {
	if v == noLimit {
		return "no limit"
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}
