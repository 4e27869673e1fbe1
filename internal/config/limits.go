package config

import (
	"math"
	"strconv"
	"time"

	"github.com/docker/go-units"
)

// A limit is one key under "limits". Its values are numbers here, so that
// one rule can say of all of them when a repository asks for more.
type limit struct {
	key   string
	parse func(*node) (float64, error)
	get   func(Limits) float64
	set   func(*Limits, float64)
	show  func(float64) string
}

// noLimit stands for "cpus": 0, which is more than any other value.
const noLimit = math.MaxFloat64

var (
	memoryLimit = limit{
		key: "limits.memory", parse: sizeBy(ParseMemory), show: units.BytesSize,
		get: func(l Limits) float64 { return float64(l.Memory) },
		set: func(l *Limits, v float64) { l.Memory = int64(v) },
	}
	diskLimit = limit{
		key: "limits.disk", parse: sizeBy(ParseDisk), show: units.BytesSize,
		get: func(l Limits) float64 { return float64(l.Disk) },
		set: func(l *Limits, v float64) { l.Disk = int64(v) },
	}
	pidsLimit = limit{
		key: "limits.pids", parse: parsePids, show: showNumber,
		get: func(l Limits) float64 { return float64(l.Pids) },
		set: func(l *Limits, v float64) { l.Pids = int(v) },
	}
	timeoutLimit = limit{
		key: "limits.timeout", parse: parseSeconds, show: showSeconds,
		get: func(l Limits) float64 { return l.Timeout.Seconds() },
		set: func(l *Limits, v float64) { l.Timeout = duration(v) },
	}
	cpusLimit = limit{
		key: "limits.cpus", parse: parseCPUs, show: showNumber,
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
)

// A raise is a limit that the repository's file sets above the person's.
type raise struct {
	// name says which limit it is, in messages and in the record of trust.
	name            string
	wanted, ceiling float64
	show            func(float64) string
	// apply puts the wanted value in force.
	apply func()
}

// read applies the limit, unless a repository raises it: that waits for trust.
func (k limit) read(l *loader, n *node) error {
	value, err := k.parse(n)
	if err != nil {
		return err
	}
	apply := func() { k.set(&l.Limits, value) }
	if ceiling := k.get(l.Limits); l.inProject && value > ceiling {
		l.request.raises = append(l.request.raises, raise{k.key, value, ceiling, k.show, apply})
		return nil
	}
	apply()
	return nil
}

// capCheck holds a check of the repository's to the person's time limit for a
// lane, and asks for trust to give it more. A check can always have the time
// that it would get with no timeout of its own. The lane's limit must not have
// been read from the repository's file yet.
func (l *loader) capCheck(check *Check) {
	name, wanted := check.Name, check.Timeout
	ceiling := max(l.Limits.Timeout, l.checkTimeout)
	if wanted <= ceiling {
		return
	}
	check.Timeout = ceiling
	apply := func() {
		for i := range l.Checks {
			if l.Checks[i].Name == name {
				l.Checks[i].Timeout = wanted
			}
		}
	}
	l.request.raises = append(l.request.raises,
		raise{"the timeout of the check " + strconv.Quote(name), wanted.Seconds(), ceiling.Seconds(), showSeconds, apply})
}

func sizeBy(parse func(string) (int64, error)) func(*node) (float64, error) {
	return func(n *node) (float64, error) {
		size, err := parseString(n.numberAsString(), parse)
		return float64(size), err
	}
}

func parsePids(n *node) (float64, error) {
	pids, ok := n.number()
	if !ok || pids != math.Trunc(pids) || pids < 1 || pids > 1<<22 {
		return 0, n.mustBe("a whole number from 1 to 4194304")
	}
	return pids, nil
}

func parseCPUs(n *node) (float64, error) {
	cpus, ok := n.number()
	switch {
	case ok && cpus == 0:
		return noLimit, nil
	case !ok || cpus < 0.01 || cpus > 4096:
		return 0, n.mustBe("a number from 0.01 to 4096, or 0 for no limit")
	}
	return cpus, nil
}

func parseSeconds(n *node) (float64, error) {
	d, err := parseString(n.numberAsString(), ParseTimeout)
	return d.Seconds(), err
}

// duration converts seconds. It stops at a century, well before a Duration would overflow.
func duration(seconds float64) time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	return time.Duration(math.Round(min(seconds, century.Seconds()) * float64(time.Second)))
}

func showSeconds(seconds float64) string { return duration(seconds).String() }

func showNumber(v float64) string {
	if v == noLimit {
		return "no limit"
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}
