// Package guard is the host's side of the git shim. The shim reports each git call
// that it refuses, and this package writes them to the guard log, which the lane
// cannot reach. Call Watch for a container, and Guard.Close to get its refusals.
//
// A lane can report refusals that never happened, but they only count against it. It
// can also bypass the shim, but its git directory is read-only.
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

// These limit the memory, disk and time that a lane can use up by flooding the guard.
const (
	maxReportBytes = 16 << 10 // bytes of arguments
	maxLines       = 1000     // in the log, for each kind
	maxDistinct    = 20       // that Close returns, for each kind
	reportTimeout  = 2 * time.Second
	workers        = 4
)

// Guard records the refusals of one container.
type Guard struct {
	listener net.Listener
	serving  sync.WaitGroup

	mu              sync.Mutex
	log             *json.Encoder
	err             error
	refusals        []lane.Refusal
	lines, distinct map[kind]int
}

// Each kind of refusal has limits of its own. So a flood of reads cannot crowd out a
// mutation, and the calls of an agent's CLI cannot crowd out those of its model.
type kind struct{ read, background bool }

// Watch receives the shim's reports on l and writes them to log, until Close.
func Watch(l net.Listener, log io.Writer) *Guard {
	l = accept.Listener(l)
	g := &Guard{listener: l, log: json.NewEncoder(log), lines: map[kind]int{}, distinct: map[kind]int{}}
	for range workers {
		g.serving.Go(func() {
			for {
				conn, err := l.Accept()
				if err != nil {
					return
				}
				g.receiveReport(conn)
			}
		})
	}
	return g
}

// receiveReport reads and records the arguments of one refused call.
func (g *Guard) receiveReport(conn net.Conn) {
	defer conn.Close() // tells the shim that it may exit
	cancelDeadline := stall.Deadline(conn, reportTimeout)
	defer cancelDeadline()
	// A report that is cut short still counts, with the arguments that arrived.
	report, _ := io.ReadAll(io.LimitReader(conn, maxReportBytes))
	argv := control.Strings(report).Unpack()
	g.record(lane.Refusal{Argv: argv, ReadIntent: shim.ReadIntent(argv)})
}

// A logLine is one line of the guard log. It also decodes as a lane.Refusal.
type logLine struct {
	Timestamp  time.Time `json:"timestamp"`
	Argv       []string  `json:"argv"`
	ReadIntent bool      `json:"read_intent"`
}

func (g *Guard) record(r lane.Refusal) {
	k := kind{read: r.ReadIntent, background: shim.IsBackground(r.Argv)}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.lines[k] < maxLines && g.err == nil {
		g.lines[k]++
		g.err = g.log.Encode(logLine{Timestamp: time.Now().UTC(), Argv: r.Argv, ReadIntent: r.ReadIntent})
	}
	known := slices.ContainsFunc(g.refusals, func(other lane.Refusal) bool { return slices.Equal(other.Argv, r.Argv) })
	if !known && g.distinct[k] < maxDistinct {
		g.distinct[k]++
		g.refusals = append(g.refusals, r)
	}
}

// Close stops the guard. It returns the first distinct refusals, and any error in
// writing the log.
func (g *Guard) Close() ([]lane.Refusal, error) {
	g.listener.Close()
	g.serving.Wait()
	return g.refusals, g.err
}
