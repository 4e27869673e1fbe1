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

	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
)

// An amount is how much has been listed. Directories and links count as names too.
type amount struct {
	names int
	bytes int64
}

var (
	maxTotal = amount{5000, 32 << 20}
	// maxItem bounds one skill of a default entry, so that it cannot take the others' room.
	maxItem = amount{1000, 16 << 20}

	errTooMuch = errors.New("too much")
)

func (a amount) String() string { return fmt.Sprintf("%d files or %d MiB", a.names, a.bytes>>20) }

func (a amount) plus(b amount) amount { return amount{a.names + b.names, a.bytes + b.bytes} }

func (a amount) exceeds(limit amount) bool { return a.names > limit.names || a.bytes > limit.bytes }

// clutter is what programs leave in a directory, and nobody misses. Codex keeps its own skills in .system.
var clutter = []string{".DS_Store", "__pycache__", ".system"}

// list finds the files of a request, without reading any.
func list(r Request) (*collector, error) {
	c := &collector{home: environ.Lookup(r.HostEnv, "HOME"), sources: map[string]string{}}
	c.realHome = resolved(c.home)
	for _, dir := range slices.Concat(r.Forbidden, []string{"/proc", "/sys", "/dev"}) {
		if dir != "" {
			c.forbidden = append(c.forbidden, resolved(dir))
		}
	}
	entries, err := entriesOf(r, c.home)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if e.excludes {
			c.excluded = append(c.excluded, e.place)
		}
	}
	for _, e := range entries {
		if e.excludes || !filepath.IsAbs(e.source) { // as it is not if HOME is unset
			continue
		}
		if err := c.listEntry(&e); err != nil {
			return nil, fault.Input("agent_files names more than %s, at %s", maxTotal, c.short(e.source)).
				Hint(`name less, leave a part out with "!~/PATH", or use "mounts" for a large directory`)
		}
	}
	return c, nil
}

// resolved returns path with its links resolved, or as it is if that fails.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// listEntry fails only with errTooMuch, for an entry that the person named.
func (c *collector) listEntry(e *entry) error {
	if _, err := os.Lstat(e.source); errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) {
		if e.named {
			c.leaveOut(e.source, "there is no such file")
		}
		return nil
	}
	inRealDir := filepath.Join(resolved(filepath.Dir(e.source)), filepath.Base(e.source))
	return c.visitWithinLimits(file{entry: e, path: e.source, real: inRealDir, place: e.place}, nil, maxTotal)
}

// visitWithinLimits lists f, which may come to the amount most. If a default entry's is more, it leaves all of f out.
func (c *collector) visitWithinLimits(f file, above []string, most amount) error {
	used, listed, noted := c.used, len(c.files), len(c.result.LeftOut)
	limit := used.plus(most)
	err := c.visit(f, above, amount{min(limit.names, maxTotal.names), min(limit.bytes, maxTotal.bytes)})
	if err == nil || f.entry.named && f.importDepth == 0 {
		return err
	}
	why := fmt.Sprintf("it has more than %s", most)
	if !c.used.exceeds(limit) {
		why = fmt.Sprintf("with it there would be more than %s", maxTotal)
	}
	for _, dropped := range c.files[listed:] {
		delete(c.sources, dropped.place)
	}
	c.used, c.files, c.result.LeftOut = used, c.files[:listed], c.result.LeftOut[:noted]
	c.leaveOut(f.path, why)
	return nil
}

// visit lists f and what is beneath it. The last element of f.real may be a link. above has the real paths of
// the directories that led here, the entry's first. It fails with errTooMuch once c.used exceeds limit.
func (c *collector) visit(f file, above []string, limit amount) error {
	isExcluded := slices.ContainsFunc(c.excluded, func(place string) bool { return mounts.Within(f.place, place) })
	if isExcluded || c.sources[f.place] != "" || slices.Contains(clutter, filepath.Base(f.path)) {
		return nil
	}
	info, why := c.examine(&f, above)
	c.used.names++
	if why == "" && !info.IsDir() {
		f.size = info.Size()
		c.used.bytes += f.size
	}
	switch {
	case c.used.exceeds(limit):
		return errTooMuch
	case why != "":
		c.leaveOut(f.path, why)
	case info.IsDir():
		return c.visitDir(f, above, limit)
	default:
		c.files = append(c.files, f)
		c.sources[f.place] = f.real
	}
	return nil
}

func (c *collector) visitDir(dir file, above []string, limit amount) error {
	names, err := readNames(dir.real)
	if err != nil {
		c.leaveOut(dir.path, unreadable(err))
		return nil
	}
	if len(names) > maxTotal.names {
		c.used.names += len(names)
		return errTooMuch
	}
	isDefaultEntry := len(above) == 0 && !dir.entry.named
	above = append(slices.Clip(above), dir.real)
	for _, name := range names {
		f := file{entry: dir.entry, path: filepath.Join(dir.path, name), real: filepath.Join(dir.real, name), place: filepath.Join(dir.place, name)}
		if isDefaultEntry {
			err = c.visitWithinLimits(f, above, maxItem)
		} else {
			err = c.visit(f, above, limit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readNames returns the sorted names in dir. It stops once there are more than any limit allows.
func readNames(dir string) ([]string, error) {
	opened, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	names, err := opened.Readdirnames(maxTotal.names + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	slices.Sort(names)
	return names, nil
}
