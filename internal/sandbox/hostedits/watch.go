package hostedits

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// watchedEvents leave out writes to a file, which pass through an overlay as they are.
	watchedEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_ATTRIB
	// maxWatches bounds the memory that a container can make us use.
	maxWatches = 50_000
)

var errOverBudget = errors.New("there are too many directories to watch")

// fileClock returns the earliest time that a file changed from now on can get. That lags
// behind time.Now, by more on a busy virtual machine.
func fileClock() time.Time {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // if it fails, every file counts as changed
	return time.Unix(now.Unix())
}

// watchBudget returns how many directories one container may have watched. The
// account has a limited number of watches, and the person's editor needs some too.
func watchBudget() int {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	limit, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return maxWatches
	}
	return min(limit/4, maxWatches)
}

// changes lists names that have changed, some of them more than once.
type changes struct {
	// displaced are the names that may have lost the file that they stood for. Only through those can a write be lost.
	displaced []string
	// others are new, or have a new mode, owner or time.
	others []string
}

func (c changes) count() int { return len(c.displaced) + len(c.others) }

// A treeWatch collects the names that change beneath a directory, whoever changes them.
// After an error it may miss some, and must be closed.
type treeWatch struct {
	top *os.File
	// since is the time from which changes count, by fileClock.
	since  time.Time
	budget int

	// inotify is no os.File, because Go's poller would wake the process for every event, also while we rest.
	inotify int
	// alarm ends a wait when it is written to.
	alarm *os.File
	// dirs has the path from top of each watched directory, by the kernel's number for the watch.
	dirs    map[int]string
	changed changes
}

func newTreeWatch(top *os.File, since time.Time, budget int) (*treeWatch, error) {
	alarm, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	inotify, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		unix.Close(alarm)
		return nil, err
	}
	return &treeWatch{
		top: top, since: since, budget: budget,
		inotify: inotify, alarm: os.NewFile(uintptr(alarm), "alarm"), dirs: map[int]string{},
	}, nil
}

func (w *treeWatch) close() {
	w.alarm.Close()
	go unix.Close(w.inotify) // the kernel takes many milliseconds to free the watches
}

// addAll watches the whole tree. It cannot tell what has happened to the names that it finds changed.
func (w *treeWatch) addAll(ctx context.Context) error {
	return w.addTree(ctx, ".", &w.changed.displaced)
}

// addTree watches a directory and all beneath it. One that is watched already gets its present path.
func (w *treeWatch) addTree(ctx context.Context, dir string, changed *[]string) error {
	for waiting := []string{dir}; len(waiting) > 0; {
		if err := ctx.Err(); err != nil {
			return err
		}
		last := len(waiting) - 1
		subdirs, err := w.addDir(waiting[last], changed)
		if err != nil && !isAbsent(err) { // if it has gone, an event of its parent says where
			return err
		}
		waiting = append(waiting[:last], subdirs...)
	}
	return nil
}

// addDir watches one directory. If that changed before it was watched, all its names are added to changed.
func (w *treeWatch) addDir(dir string, changed *[]string) (subdirs []string, err error) {
	fd, err := openBeneath(w.top, dir, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	opened := os.NewFile(uintptr(fd), descriptorPath(fd))
	defer opened.Close()
	watch, err := unix.InotifyAddWatch(w.inotify, opened.Name(), watchedEvents)
	if err != nil {
		return nil, err
	}
	w.dirs[watch] = dir
	if len(w.dirs) > w.budget {
		return nil, errOverBudget
	}

	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return nil, err
	}
	hasChanged := !time.Unix(stat.Ctim.Unix()).Before(w.since)
	if hasChanged {
		*changed = append(*changed, dir)
	}
	entries, err := opened.ReadDir(-1)
	for _, entry := range entries {
		if entry.IsDir() {
			subdirs = append(subdirs, path.Join(dir, entry.Name()))
		}
		if hasChanged {
			*changed = append(*changed, path.Join(dir, entry.Name()))
		}
	}
	return subdirs, err
}

// wait returns once something has changed or the deadline, unless it is zero, has passed. It may
// return sooner. It fails if ctx ends.
func (w *treeWatch) wait(ctx context.Context, deadline time.Time) error {
	if w.changed.count() > 0 {
		return ctx.Err()
	}
	var timeout *unix.Timespec
	if !deadline.IsZero() {
		timeout = new(unix.NsecToTimespec(max(time.Until(deadline), 0).Nanoseconds()))
	}
	stop := context.AfterFunc(ctx, func() { _ = binary.Write(w.alarm, binary.NativeEndian, uint64(1)) })
	defer stop()
	sources := []unix.PollFd{{Fd: int32(w.inotify), Events: unix.POLLIN}, {Fd: int32(w.alarm.Fd()), Events: unix.POLLIN}}
	_, err := unix.Ppoll(sources, timeout, nil)
	if err != nil && !errors.Is(err, unix.EINTR) {
		return err
	}
	return ctx.Err()
}

// takeChanged returns what has changed since the last call.
func (w *treeWatch) takeChanged(ctx context.Context) (changes, error) {
	events, err := w.readEvents()
	if err != nil {
		return changes{}, err
	}
	for len(events) > 0 {
		var event unix.InotifyEvent
		event.Wd = int32(binary.NativeEndian.Uint32(events))
		event.Mask = binary.NativeEndian.Uint32(events[4:])
		end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
		name := bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00")
		if err := w.note(ctx, event, string(name)); err != nil {
			return changes{}, err
		}
		events = events[end:]
	}
	changed := w.changed
	w.changed = changes{}
	return changed, nil
}

func (w *treeWatch) readEvents() ([]byte, error) {
	size, err := unix.IoctlGetUint32(w.inotify, unix.TIOCINQ) // FIONREAD: how many bytes are waiting
	if err != nil || size == 0 {
		return nil, err
	}
	events := make([]byte, size)
	n, err := unix.Read(w.inotify, events)
	if err != nil {
		return nil, err
	}
	return events[:n], nil
}

// note records one event, which is about the entry name of a watched directory.
func (w *treeWatch) note(ctx context.Context, event unix.InotifyEvent, name string) error {
	switch {
	case event.Mask&unix.IN_Q_OVERFLOW != 0: // events were lost
		return w.addAll(ctx)
	case event.Mask&unix.IN_IGNORED != 0: // the directory is gone
		delete(w.dirs, int(event.Wd))
		return nil
	}
	changed := path.Join(w.dirs[int(event.Wd)], name)
	if event.Mask&(unix.IN_DELETE|unix.IN_MOVE) != 0 {
		w.changed.displaced = append(w.changed.displaced, changed)
	} else {
		w.changed.others = append(w.changed.others, changed)
	}
	if event.Mask&unix.IN_ISDIR != 0 && event.Mask&(unix.IN_CREATE|unix.IN_MOVED_TO) != 0 {
		return w.addTree(ctx, changed, &w.changed.others)
	}
	return nil
}
