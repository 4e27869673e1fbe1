package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// settle lets what a contender left to the background end before the next is
// timed. Podman takes about a tenth of a second to remove a container.
const settle = 300 * time.Millisecond

// A contender does some work once and says how long it took.
type contender struct {
	name string
	once func() (time.Duration, error)
}

// race runs the contenders in turns, so that a change in the machine's load
// falls on all alike. It prints and returns their medians. A first round warms
// the caches and is not counted.
func race(rounds int, contenders ...contender) ([]time.Duration, error) {
	return raceAfter(1, rounds, contenders...)
}

// raceAfter is race with that many rounds that are not counted.
func raceAfter(uncounted, rounds int, contenders ...contender) ([]time.Duration, error) {
	times := make([][]time.Duration, len(contenders))
	for range uncounted + rounds {
		for i, c := range contenders {
			time.Sleep(settle)
			took, err := c.once()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			times[i] = append(times[i], took)
		}
	}
	var medians []time.Duration
	for i, c := range contenders {
		counted := times[i][uncounted:]
		medians = append(medians, median(counted))
		show(c.name, "%s  (%s to %s in %d runs)", brief(medians[i]), brief(slices.Min(counted)), brief(slices.Max(counted)), rounds)
	}
	return medians, nil
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// timed runs commands in a row, and returns the time that a person would wait.
func timed(cmds ...*exec.Cmd) (time.Duration, error) {
	began := time.Now()
	for _, cmd := range cmds {
		if _, err := output(cmd); err != nil {
			return 0, err
		}
	}
	return time.Since(began), nil
}

// probed runs the probe, and returns the time that it reports.
func probed(cmd *exec.Cmd) (time.Duration, error) {
	out, err := output(cmd)
	if err != nil {
		return 0, err
	}
	return nanoseconds(out)
}

func nanoseconds(text string) (time.Duration, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	return time.Duration(n), err
}

func show(name, format string, args ...any) {
	fmt.Printf("  %-28s %s\n", name, fmt.Sprintf(format, args...))
}

func verdict(holds bool, format string, args ...any) {
	word := "MISSED"
	if holds {
		word = "holds"
	}
	fmt.Printf("  %-6s  %s\n", word, fmt.Sprintf(format, args...))
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

// brief gives three digits.
func brief(d time.Duration) string {
	unit := time.Nanosecond
	for d.Abs()/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}

func megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }
