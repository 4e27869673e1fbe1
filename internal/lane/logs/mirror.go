package logs

import (
	"fmt"
	"maps"
	"os"
	"strconv"

	"github.com/laneward/laneward/internal/lane"
)

// A Mirror keeps a lane's logs at home up to date with those in its pod. Both sides
// name a log "net", "guard", or by the number of its attempt.
type Mirror struct {
	Paths Paths
	// Start has the sizes that the logs had when the lane was sent. The pod's begin empty.
	Start map[string]int64
}

// Named returns the paths, by name, of the logs that the attempts from first to last write to.
func (p Paths) Named(first, last int) map[string]string {
	paths := map[string]string{lane.NetLog: p.Net(), lane.GuardLog: p.Guard()}
	for number := first; number <= last; number++ {
		paths[strconv.Itoa(number)] = p.Attempt(number)
	}
	return paths
}

// atHome is Paths.Named for the side that has no file for attempt 0, since a check before the first attempt writes to Output.
func (m Mirror) atHome(first, last int) map[string]string {
	paths := m.Paths.Named(first, last)
	if last == 0 {
		paths["0"] = m.Paths.Output()
	} else {
		delete(paths, "0")
	}
	return paths
}

// Received returns, by name, how much the logs of the attempts from first to last have grown since Start.
func (m Mirror) Received(first, last int) map[string]int64 {
	sizes := map[string]int64{}
	for name, path := range m.atHome(first, last) {
		if info, err := os.Stat(path); err == nil {
			sizes[name] = max(0, info.Size()-m.Start[name])
		}
	}
	return sizes
}

// Sizes returns a Start for a lane that has begun that many attempts. It includes the next, whose log an interrupt may have left.
func (p Paths) Sizes(begun int) map[string]int64 {
	sizes := Mirror{Paths: p}.Received(begun, begun)
	maps.Copy(sizes, Mirror{Paths: p}.Received(begun+1, begun+1))
	return sizes
}

// Append adds data to a log of the attempts from first to last. It refuses any other name.
func (m Mirror) Append(name string, data []byte, first, last int) error {
	path, ok := m.atHome(first, last)[name]
	if !ok {
		return fmt.Errorf("there is no log %.40q", name)
	}
	f, err := openToAppend(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.Close()
}

// SetLatest creates the logs that are missing, and makes Output another name for that of an attempt.
func (p Paths) SetLatest(attempt int) error {
	f, err := p.Open()
	if err != nil {
		return err
	}
	defer f.Close()
	return f.BeginAttempt(attempt)
}
