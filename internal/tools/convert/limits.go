package convert

import (
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/tools/job"
)

// withinTime returns the result of parse, or an error after limit. Nothing can stop a
// parser, so one that is late runs until the process exits.
func withinTime(limit time.Duration, parse func() (document, error)) (document, error) {
	var doc document
	done := make(chan error, 1)
	go func() {
		var err error
		doc, err = parse()
		done <- err
	}()
	select {
	case err := <-done:
		return doc, err
	case <-time.After(limit):
		return document{}, fmt.Errorf("it was stopped after %s", limit)
	}
}

// limitResources sets this process's rlimits, which hold even where the host cannot
// limit a container's memory.
func limitResources() error {
	// The Go runtime has already reserved a lot of address space, so add the limit to that.
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var pages uint64
	if _, err := fmt.Sscan(string(statm), &pages); err != nil {
		return err
	}
	debug.SetMemoryLimit(job.MaxMemory / 2)
	for resource, limit := range map[int]uint64{
		unix.RLIMIT_AS:   pages*uint64(os.Getpagesize()) + job.MaxMemory,
		unix.RLIMIT_CORE: 0,
	} {
		var current unix.Rlimit
		if err := unix.Getrlimit(resource, &current); err != nil {
			return err
		}
		limit = min(limit, current.Max)
		if err := unix.Setrlimit(resource, &unix.Rlimit{Cur: limit, Max: limit}); err != nil {
			return err
		}
	}
	return nil
}
