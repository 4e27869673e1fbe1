package logs

import (
	"fmt"
	"os"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/plain"
)

// maxOutput bounds what one command adds to the log, so that a lane cannot fill the disk through it.
const maxOutput = 256 << 20

// Files are a lane's logs, open for appending.
type Files struct {
	Guard, Net *os.File

	paths  Paths
	output *os.File
}

// Open opens the logs, and creates those that are missing. The caller must Close them.
func (p Paths) Open() (_ *Files, err error) {
	if err := os.MkdirAll(p.Dir, 0o700); err != nil {
		return nil, err
	}
	f := &Files{paths: p}
	defer func() {
		if err != nil {
			f.Close()
		}
	}()
	if f.output, err = openToAppend(p.Output()); err != nil {
		return nil, err
	}
	if f.Guard, err = openToAppend(p.Guard()); err != nil {
		return nil, err
	}
	if f.Net, err = openToAppend(p.Net()); err != nil {
		return nil, err
	}
	return f, nil
}

func openToAppend(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// BeginAttempt sends further output to that attempt's log, and makes Paths.Output another name of it.
func (f *Files) BeginAttempt(number int) error {
	output, err := openToAppend(f.paths.Attempt(number))
	if err != nil {
		return err
	}
	f.output.Close()
	f.output = output
	if err := os.Remove(f.paths.Output()); err != nil {
		return err
	}
	return os.Link(f.paths.Attempt(number), f.paths.Output())
}

// Section writes a heading for one command, and returns the writer for its output.
func (f *Files) Section(title string, argv []string) *Capped {
	section := NewCapped(f.output, maxOutput)
	fmt.Fprintf(section, "--- %s %s: %s\n", time.Now().UTC().Format(time.RFC3339), title, plain.Command(argv))
	return section
}

// Heading writes a line above several sections that belong together.
func (f *Files) Heading(title string) { fmt.Fprintf(f.output, "=== %s\n", title) }

// Sizes returns how long the logs are now. It leaves Marks.Judging at 0.
func (f *Files) Sizes() lane.Marks {
	return lane.Marks{Output: size(f.output), Guard: size(f.Guard), Net: size(f.Net)}
}

func size(f *os.File) int64 {
	info, err := f.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

// Close closes the logs.
func (f *Files) Close() {
	f.output.Close()
	f.Guard.Close()
	f.Net.Close()
}
