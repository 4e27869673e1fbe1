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

// splices bounds the pipes in use. Each counts 1 MiB against an allowance, by
// default 64, past which all of the account's programs get pipes of 8 KiB.
var splices = make(chan struct{}, 8)

// Copy is io.Copy for connections that may be many and idle. While it waits for
// src it holds neither a buffer nor, as io.Copy does, a pipe.
func Copy(dst, src net.Conn) (total int64, err error) {
	socket, ok := src.(syscall.Conn)
	if !ok {
		return io.Copy(dst, src)
	}
	raw, err := socket.SyscallConn()
	for err == nil {
		var n int64
		n, err = copySome(dst, src, raw)
		total += n
	}
	if errors.Is(err, io.EOF) {
		return total, nil
	}
	return total, err
}

// copySome waits for src, and passes on what has come: one buffer, and if more is queued, that by splice.
func copySome(dst, src net.Conn, raw syscall.RawConn) (int64, error) {
	var (
		buffer    *[bufferSize]byte
		n, queued int
		err       error
	)
	waitErr := raw.Read(func(fd uintptr) bool {
		buffer = buffers.Get().(*[bufferSize]byte)
		if n, err = unix.Read(int(fd), buffer[:]); errors.Is(err, unix.EAGAIN) {
			buffers.Put(buffer)
			return false
		}
		if n == bufferSize {
			queued, _ = unix.IoctlGetInt(int(fd), unix.SIOCINQ) // without it, the next read takes them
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
	if n, err = dst.Write(buffer[:n]); err != nil || queued < bufferSize {
		return int64(n), err
	}
	select {
	case splices <- struct{}{}:
		defer func() { <-splices }()
		spliced, err := io.CopyN(dst, src, int64(queued))
		return int64(n) + spliced, err
	default:
		return int64(n), nil
	}
}
