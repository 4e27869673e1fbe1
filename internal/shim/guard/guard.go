// Package guard is the host's side of the git shim: it hears of refusals and
// writes the guard log, outside the lane's reach.
//
// A lane can invent refusals, which only counts against it, or go round the
// shim, which leaves it facing a read-only git directory.
package guard

import (
	"encoding/json"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/laneward/laneward/internal/guest/control"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/shim"
	"github.com/laneward/laneward/internal/util/accept"
	"github.com/laneward/laneward/internal/util/stall"
)

// Bounds on what a flooding lane can make the host keep.
const (
	maxReport   = 16 << 10 // bytes of arguments
	maxLines    = 1000     // of each intent, in the log
	maxDistinct = 20       // of each intent, in the verdict
	patience    = 2 * time.Second
	workers     = 4
)

// Guard records the refusals of one container.
type Guard struct {
	listener net.Listener
	serving  sync.WaitGroup

	mu       sync.Mutex
	log      *json.Encoder
	err      error
	refusals []lane.Refusal
	// Reads and mutations are counted apart, so that a flood of reads hides no mutation.
	lines, distinct map[bool]int
}

// Watch serves the shim's reports on l until Close.
func Watch(l net.Listener, log io.Writer) *Guard {
	l = accept.Listener(l)
	g := &Guard{listener: l, log: json.NewEncoder(log), lines: map[bool]int{}, distinct: map[bool]int{}}
	for range workers {
		g.serving.Go(func() {
			for {
				conn, err := l.Accept()
				if err != nil {
					return
				}
				g.hear(conn)
			}
		})
	}
	return g
}

func (g *Guard) hear(conn net.Conn) {
	defer conn.Close() // tells the shim that it may exit
	lift := stall.Deadline(conn, patience)
	defer lift()
	// A report that breaks off still counts, with the arguments that came.
	report, _ := io.ReadAll(io.LimitReader(conn, maxReport))
	argv := control.Strings(report).Unpack()
	g.record(lane.Refusal{Argv: argv, ReadIntent: shim.ReadIntent(argv)})
}

func (g *Guard) record(r lane.Refusal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.lines[r.ReadIntent] < maxLines && g.err == nil {
		g.lines[r.ReadIntent]++
		g.err = g.log.Encode(struct {
			Timestamp time.Time `json:"timestamp"`
			lane.Refusal
		}{time.Now().UTC(), r})
	}
	known := slices.ContainsFunc(g.refusals, func(k lane.Refusal) bool { return slices.Equal(k.Argv, r.Argv) })
	if !known && g.distinct[r.ReadIntent] < maxDistinct {
		g.distinct[r.ReadIntent]++
		g.refusals = append(g.refusals, r)
	}
}

// Close returns the first distinct refusals, and any error in writing the log.
func (g *Guard) Close() ([]lane.Refusal, error) {
	g.listener.Close()
	g.serving.Wait()
	return g.refusals, g.err
}
