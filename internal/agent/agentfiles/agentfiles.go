// Package agentfiles reads the person's instructions, skills, commands and subagents for
// an agent's HOME. Fill in a Request, and call Collect.
//
// It first lists the files, which is quick even if there are too many, and then reads them. It
// keeps out the secrets that it can recognise, by their place, name or content. It does not
// recognise every one: a password in plain prose comes along.
package agentfiles

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/sandbox/homeloan"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/plain"
)

// Request says what to collect.
type Request struct {
	// Entries are those of agent_files, and Defaults are the preset's, for which Default stands.
	Entries, Defaults []string
	// HostEnv and LaneEnv are the person's variables and the agent's.
	HostEnv, LaneEnv []string
	// Forbidden are Laneward's own directories, from which nothing is taken.
	Forbidden []string
	// Known returns the person's secrets. It is called only if there is a file to search.
	Known func() (*secrets.Known, error)
}

// Result is what an agent gets.
type Result struct {
	Files []homeloan.Item
	// From names the entries that gave a file, as the person would write them.
	From []string
	// LeftOut has a printable phrase for each thing that the agent does not get, such as "~/x: it is a FIFO".
	LeftOut []string
}

// A collector holds the work of one request.
type collector struct {
	home      string // the person's, and realHome is that with its links resolved
	realHome  string
	forbidden []string
	excluded  []string // places in the lane's HOME
	known     *secrets.Known

	files []file
	// sources has the real path of the file that was listed for each place.
	sources map[string]string
	used    amount
	result  Result
}

// A file is one that was listed, and is yet to be read.
type file struct {
	entry *entry
	// path is where the person sees it, real is that with links resolved, and place is within the lane's HOME.
	path, real, place string
	size              int64
	// importDepth counts the imports that led to it.
	importDepth int
}

// Check returns the error that Collect would give for the person's own entries. It reads no file.
func Check(r Request) error {
	r.Defaults = nil
	_, err := list(r)
	return err
}

// Collect reads the files. It fails if the person's own entries name too much. Of a
// preset's it leaves out what is too large, since the person has not asked for that.
func Collect(r Request) (Result, error) {
	c, err := list(r)
	if err != nil {
		return Result{}, err
	}
	if len(c.files) == 0 {
		return c.result, nil
	}
	if c.known, err = r.Known(); err != nil {
		return Result{}, err
	}
	for len(c.files) > 0 { // the list grows by what its files import
		next := c.files[0]
		c.files = c.files[1:]
		c.take(next)
	}
	return c.result, nil
}

// take adds a file to the result, or says why not.
func (c *collector) take(f file) {
	data, mode, err := read(f)
	if err != nil {
		c.leaveOut(f.path, unreadable(err))
		return
	}
	if !f.entry.named {
		var dropped []string
		data, dropped = withoutHooksAndServers(f.place, data)
		for _, key := range dropped {
			c.note("%s in the front matter of %s: %s", key, c.short(f.path), frontMatterReasons[key])
		}
	}
	if why := c.contentObstacle(f, data); why != "" {
		c.leaveOut(f.path, why)
		return
	}
	if f.mayImport() {
		data = c.followImports(f, data)
	}
	c.result.Files = append(c.result.Files, homeloan.Item{Name: f.place, Mode: mode, Data: data})
	if from := c.short(f.entry.source); !slices.Contains(c.result.From, from) {
		c.result.From = append(c.result.From, from)
	}
}

// read returns a file's content and the mode for its copy. It never waits for a FIFO that has taken the file's place.
func read(f file) ([]byte, fs.FileMode, error) {
	opened, err := os.OpenFile(f.real, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, 0, err
	}
	defer opened.Close()
	info, err := opened.Stat()
	if err != nil {
		return nil, 0, err
	}
	const mostGrowth = 1 << 20 // since it was listed, and counted towards the limits
	if !info.Mode().IsRegular() || info.Size() > f.size+mostGrowth {
		return nil, 0, errors.New("it has just changed")
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(opened, data); err != nil {
		return nil, 0, err
	}
	if info.Mode()&0o100 != 0 {
		return data, 0o755, nil
	}
	return data, 0o644, nil
}

func unreadable(err error) string {
	if ofPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = ofPath.Err
	}
	return fmt.Sprintf("it cannot be read (%v)", err)
}

func (c *collector) leaveOut(path, why string) { c.note("%s: %s", c.short(path), why) }

func (c *collector) note(format string, args ...any) {
	c.result.LeftOut = append(c.result.LeftOut, plain.Line(fmt.Sprintf(format, args...)))
}

// short writes a path beneath the person's HOME with a ~.
func (c *collector) short(path string) string {
	for _, home := range []string{c.home, c.realHome} {
		if rest, isBeneath := beneath(home, path); isBeneath {
			return plain.Line("~/" + rest)
		}
	}
	return plain.Line(path)
}

// beneath returns path from dir on, if it lies beneath that.
func beneath(dir, path string) (rest string, ok bool) {
	rest, err := filepath.Rel(dir, path)
	return rest, err == nil && rest != "." && filepath.IsLocal(rest)
}
