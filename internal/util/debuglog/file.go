package debuglog

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/laneward/laneward/internal/util/filelock"
)

// maxSize is the size at which the log is renamed to NAME.1, replacing the one before.
const maxSize = 4 << 20

// A sharedFile is a log that several processes append to. It opens the file for each
// line, so that a long-running process follows when another one starts a new file.
type sharedFile struct {
	path    string
	maxSize int64
}

// createFile makes sure that the log exists, can be written, and is private.
func createFile(path string, maxSize int64) (*sharedFile, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	shared := &sharedFile{path: path, maxSize: maxSize}
	file, err := shared.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return shared, file.Chmod(0o600)
}

// open follows no link, and does not wait for the reader of a FIFO.
func (s *sharedFile) open() (*os.File, error) {
	return os.OpenFile(s.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0o600)
}

// Write appends one line with one system call, so the lines of different processes do not mix.
func (s *sharedFile) Write(line []byte) (int, error) {
	if s.isFull() {
		if err := s.rotate(); err != nil {
			return 0, err
		}
	}
	file, err := s.open()
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.Write(line)
}

func (s *sharedFile) isFull() bool {
	info, err := os.Lstat(s.path)
	return err == nil && info.Size() >= s.maxSize
}

// rotate renames the full log. The lock keeps a second process from renaming the new,
// nearly empty log over it.
func (s *sharedFile) rotate() error {
	unlock, err := filelock.TryFor(context.Background(), s.path+".lock", 100*time.Millisecond)
	if err != nil {
		return err
	}
	defer unlock()
	if !s.isFull() {
		return nil // another process was first
	}
	return os.Rename(s.path, s.path+".1")
}
