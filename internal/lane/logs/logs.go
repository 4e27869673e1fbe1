// Package logs names, writes and reads a lane's log files. The host writes them,
// outside every mount. Start with Of.
package logs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// Paths names the logs of one lane.
type Paths struct{ Dir, Lane string }

// Of returns the paths of l's logs.
func Of(l *lane.Lane) Paths { return Paths{Dir: l.LogDir, Lane: l.ID} }

func (p Paths) file(suffix string) string { return filepath.Join(p.Dir, p.Lane+suffix) }

// Output is the output of the latest attempt. Before the first attempt it has that of `check`.
func (p Paths) Output() string { return p.file(".log") }

// Attempt is the output of the attempt with that number.
func (p Paths) Attempt(number int) string { return p.file(fmt.Sprintf("@%d.log", number)) }

// Guard has a JSON line for each refused git call.
func (p Paths) Guard() string { return p.file(".git-guard.jsonl") }

// Net has a JSON line for each decision of the gate.
func (p Paths) Net() string { return p.file(".net.jsonl") }

// Remove deletes the logs of a lane that has begun that many attempts.
func (p Paths) Remove(attempts int) (failures error) {
	all := []string{p.Output(), p.Guard(), p.Net()}
	// After a crash there may be more than are on record.
	for n := 1; n <= attempts || fileio.Exists(p.Attempt(n)); n++ {
		all = append(all, p.Attempt(n))
	}
	for _, path := range all {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// Read returns the bytes of a log between two offsets. A log that is missing is empty.
func Read(path string, from, to int64) ([]byte, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.NewSectionReader(f, from, to-from))
}
