// Package bell lets one process wake others, so that they need not poll. Those that wait
// call Listen on a directory, and Ring on that directory wakes them all.
//
// Each listener has a FIFO there. Unlike inotify, that uses up nothing of which an account has few.
package bell

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// suffix ends the name of a FIFO that its listener has opened.
const suffix = ".bell"

// A Listener hears each Ring that begins after Listen has returned.
type Listener struct {
	fifo *os.File
	path string
}

// Listen makes a Listener, which the caller must Close.
func Listen(dir string) (*Listener, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// Ring removes a FIFO that nobody has open, so this one gets its name only once it is.
	staged := filepath.Join(dir, rand.Text())
	if err := unix.Mkfifo(staged, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: staged, Err: err}
	}
	defer os.Remove(staged)
	fifo, err := os.OpenFile(staged, os.O_RDWR, 0) // with a writer of its own, it never reads as ended
	if err != nil {
		return nil, err
	}
	if err := os.Rename(staged, staged+suffix); err != nil {
		fifo.Close()
		return nil, err
	}
	return &Listener{fifo: fifo, path: staged + suffix}, nil
}

// Wait returns when the bell has rung since the last Wait, at the deadline, or at Close.
func (l *Listener) Wait(deadline time.Time) {
	if l.fifo.SetReadDeadline(deadline) != nil {
		return // closed
	}
	var rings [512]byte
	_, _ = l.fifo.Read(rings[:]) // the caller looks for news, whichever it was
}

// Wake is Ring for this listener alone.
func (l *Listener) Wake() { ringOne(l.path) }

// Close ends any Wait, and removes the listener's file.
func (l *Listener) Close() {
	_ = os.Remove(l.path) // or the next Ring does
	l.fifo.Close()
}

// Ring wakes the listeners on dir, and removes the files of those that were killed. It
// never blocks, and needs no free disk. It can fail unnoticed, as when it finds no
// free descriptor, so a listener should also look for news now and then.
func Ring(dir string) {
	entries, _ := os.ReadDir(dir) // it is missing until someone listens
	for _, entry := range entries {
		if entry.Type() == os.ModeNamedPipe && filepath.Ext(entry.Name()) == suffix {
			ringOne(filepath.Join(dir, entry.Name()))
		}
	}
}

func ringOne(path string) {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENXIO) {
		_ = os.Remove(path) // or the next Ring does
	}
	if err != nil {
		return
	}
	defer unix.Close(fd)
	_, _ = unix.Write(fd, []byte{0}) // a FIFO that is full has been rung already
}
