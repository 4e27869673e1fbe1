package relay

import (
	"errors"
	"io"
	"net"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

const bufferSize = 32 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// spliceSlots limits the pipes that splice(2) has in use. Each counts 1 MiB against
// the account's allowance, 64 MiB by default. Past that, all of the account's programs
// get pipes of only 8 KiB.
var spliceSlots = make(chan struct{}, 8)

// Copy is io.Copy for connections that may be numerous and mostly idle. While it waits
// for src, it holds no buffer and, unlike io.Copy, no pipe.
func Copy(dst, src net.Conn) (total int64, err error) {
	socket, ok := src.(syscall.Conn)
	if !ok {
		return io.Copy(dst, src)
	}
	raw, err := socket.SyscallConn()
	for err == nil {
		var n int64
		n, err = copyAvailable(dst, src, raw)
		total += n
	}
	if errors.Is(err, io.EOF) {
		return total, nil
	}
	return total, err
}

// copyAvailable waits until src is readable, and copies one buffer to dst. If much
// more is queued and a splice slot is free, it copies that too.
func copyAvailable(dst, src net.Conn, raw syscall.RawConn) (int64, error) {
	var (
		buffer    *[bufferSize]byte
		n, queued int
		err       error
	)
	waitErr := raw.Read(func(fd uintptr) bool {
		buffer = buffers.Get().(*[bufferSize]byte)
		n, err = unix.Read(int(fd), buffer[:])
		if errors.Is(err, unix.EAGAIN) {
			buffers.Put(buffer)
			return false
		}
		if n == bufferSize {
			queued, _ = unix.IoctlGetInt(int(fd), unix.SIOCINQ) // if this fails, the next read gets those bytes
		}
		return true
	})
	if waitErr != nil {
		return 0, waitErr
	}
	defer buffers.Put(buffer)
	if err != nil {
		return 0, err
	} else if n == 0 {
		return 0, io.EOF
	}
	n, err = dst.Write(buffer[:n])
	if err != nil || queued < bufferSize {
		return int64(n), err
	}
	select {
	case spliceSlots <- struct{}{}:
		defer func() { <-spliceSlots }()
		spliced, err := io.CopyN(dst, src, int64(queued))
		return int64(n) + spliced, err
	default:
		return int64(n), nil
	}
}
