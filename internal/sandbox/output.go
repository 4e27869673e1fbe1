package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// A command's time limit pauses while the command waits for our reader. Once
	// a stream has carried floodBytes, it pauses only if the reader has taken
	// nothing for stalledAfter. Otherwise a command that prints without end would
	// never use up its time.
	floodBytes   = 16 << 20
	stalledAfter = 500 * time.Millisecond

	// terminalBuffer is more than a terminal holds beyond what it reports as unread.
	terminalBuffer = 256 << 10
)

// An output copies one of a command's streams to "our reader", the Stdout or Stderr of its Command.
type output struct {
	from     *os.File
	terminal bool
	to       io.Writer

	copied atomic.Int64
	// writingSince is nil unless a write to our reader is under way.
	writingSince atomic.Pointer[time.Time]
}

// copy copies until the stream ends. After finish, it copies only what the stream still holds.
func (o *output) copy() {
	if !o.terminal {
		defer o.from.Close() // if our reader has gone, this gives the command its SIGPIPE
	}
	_, err := io.Copy(o, struct{ io.Reader }{o.from})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		rest := io.LimitReader(readyBytes{o.from}, int64(unread(o.from))+terminalBuffer)
		_, _ = io.Copy(o, rest) // a writer that fails reports that itself
	}
}

// finish tells copy that the command is over. copy cannot wait for the end of the
// stream, since a process that has outlived the command may hold it open.
func (o *output) finish() {
	_ = o.from.SetReadDeadline(time.Now()) // fails only if copy has closed it
}

func (o *output) Write(p []byte) (int, error) {
	o.writingSince.Store(new(time.Now()))
	defer o.writingSince.Store(nil)
	o.copied.Add(int64(len(p)))
	return o.to.Write(p)
}

// blocksCommand reports whether the command is waiting for our reader, so that its time limit should pause.
func (o *output) blocksCommand() bool {
	since := o.writingSince.Load()
	if since == nil {
		return false
	}
	if o.copied.Load() > floodBytes && time.Since(*since) < stalledAfter {
		return false
	}
	return o.full()
}

// full reports whether the command's next write to the stream would block.
func (o *output) full() bool {
	if !o.terminal {
		if full, known := pipeIsFull(o.from); known {
			return full
		}
	}
	return unread(o.from) > 0
}

// pipeIsFull opens a second writing end of the pipe and polls that. The number of unread
// bytes would not tell: a pipe is full when its pages are taken, however little they hold.
func pipeIsFull(pipe *os.File) (full, known bool) {
	withDescriptor(pipe, func(fd int) {
		writer, err := unix.Open(fmt.Sprintf("/proc/self/fd/%d", fd), unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		if err != nil {
			return
		}
		defer unix.Close(writer)
		full, known = !ready(writer, unix.POLLOUT), true
	})
	return full, known
}

// unread is the number of bytes that wait in a pipe or a terminal.
func unread(f *os.File) (n int) {
	withDescriptor(f, func(fd int) {
		count, _ := unix.IoctlGetUint32(fd, unix.TIOCINQ) // 0 on failure
		n = int(count)
	})
	return n
}

// ready reports, without waiting, whether fd is ready for events or its other end is closed.
func ready(fd int, events int16) bool {
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: events}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}

// withDescriptor calls use unless f is closed, and keeps f open meanwhile.
func withDescriptor(f *os.File, use func(fd int)) {
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { use(int(fd)) })
	}
}

// readyBytes reads a non-blocking file, and ends where a read would have to wait.
type readyBytes struct{ file *os.File }

func (r readyBytes) Read(p []byte) (n int, err error) {
	withDescriptor(r.file, func(fd int) { n, _ = unix.Read(fd, p) })
	if n <= 0 {
		return 0, io.EOF
	}
	return n, nil
}
