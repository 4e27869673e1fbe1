// Package control is the protocol between the host and a container's guest.
//
// The host sends a Request and the guest sends one Reply, each a JSON packet on
// a SOCK_SEQPACKET socket. Descriptors travel one way only, from guest to host,
// so nothing of the host's ever enters a container.
package control

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Protocol changes whenever the host needs a guest that behaves differently.
const Protocol = "4"

// MaxMessage bounds a packet, and so a command's arguments and environment.
const MaxMessage = 192 << 10

const maxFiles = 5

// ErrTooLarge is returned for a message over MaxMessage.
var ErrTooLarge = fmt.Errorf("message is over %d KiB", MaxMessage>>10)

// Request asks for one thing.
type Request struct {
	// Listen is answered with the listening socket.
	Listen *Address `json:"listen,omitempty"`
	// Dial is answered with a socket that has begun to connect.
	Dial *Address `json:"dial,omitempty"`
	// Start is answered with a pipe that will yield the exit code as one byte,
	// then the terminal's master if there is one, then a pipe for each of
	// stdin, stdout and stderr that is of kind Pipe.
	Start *Start `json:"start,omitempty"`
	// Signal goes to the command's process group; SIGKILL to every process.
	Signal syscall.Signal `json:"signal,omitempty"`
}

// Address is a place in the container's network namespace.
type Address struct {
	Network string `json:"network"` // tcp, udp or unix
	Address string `json:"address"`
}

// Stream says what one of a command's standard streams is connected to.
type Stream int

// The kinds of stream.
const (
	Pipe Stream = iota
	Terminal
	Stdout // for stderr: the same as stdout, which keeps their order
)

// Start describes a command. One runs at a time, and whatever it leaves
// running ends with it.
type Start struct {
	Argv    Strings   `json:"argv"`
	Env     Strings   `json:"env"`
	Streams [3]Stream `json:"streams"`
	Rows    uint16    `json:"rows,omitempty"`
	Cols    uint16    `json:"cols,omitempty"`
	// Dir is where it runs, if not in the worktree.
	Dir string `json:"dir,omitempty"`
	// Pids limits its processes and threads, if not zero.
	Pids int `json:"pids,omitempty"`
}

// Reply reports success, or why not.
type Reply struct {
	Error string `json:"error,omitempty"`
}

// Strings is a list of NUL-terminated strings. JSON would mangle the bytes of
// an ordinary string that is not UTF-8.
type Strings []byte

// Pack makes a Strings.
func Pack(list []string) Strings {
	var s Strings
	for _, item := range list {
		s = append(append(s, item...), 0)
	}
	return s
}

// Unpack returns the complete strings of s.
func (s Strings) Unpack() []string {
	list := strings.Split(string(s), "\x00")
	return list[:len(list)-1]
}

// Send writes one message and its files to a socket.
func Send(socket syscall.Conn, message any, files ...*os.File) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	if len(data) > MaxMessage {
		return ErrTooLarge
	}
	var rights []byte
	if len(files) > 0 {
		fds := make([]int, len(files))
		for i, f := range files {
			fds[i] = int(f.Fd())
		}
		rights = unix.UnixRights(fds...)
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	waitErr := raw.Write(func(fd uintptr) bool {
		err = unix.Sendmsg(int(fd), data, rights, nil, unix.MSG_NOSIGNAL)
		return !errors.Is(err, unix.EAGAIN)
	})
	return errors.Join(waitErr, err)
}

// Receive reads one message from a socket and returns its files, which are
// non-blocking so that closing one interrupts a read. It returns io.EOF once
// the peer is gone.
func Receive(socket syscall.Conn, message any) ([]*os.File, error) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil, err
	}
	var data []byte
	oob := make([]byte, unix.CmsgSpace(maxFiles*4))
	var n, oobn, flags int
	waitErr := raw.Read(func(fd uintptr) bool {
		// Most messages are tiny, so ask for the size first.
		if n, _, err = unix.Recvfrom(int(fd), nil, unix.MSG_PEEK|unix.MSG_TRUNC); err != nil {
			return !errors.Is(err, unix.EAGAIN)
		}
		data = make([]byte, min(n+1, MaxMessage))
		n, oobn, flags, _, err = unix.Recvmsg(int(fd), data, oob, unix.MSG_CMSG_CLOEXEC)
		return !errors.Is(err, unix.EAGAIN)
	})
	if err := errors.Join(waitErr, err); err != nil {
		return nil, err
	}
	files, err := receivedFiles(oob[:oobn])
	switch {
	case err != nil:
	case n == 0:
		err = io.EOF
	case flags&(unix.MSG_TRUNC|unix.MSG_CTRUNC) != 0:
		err = ErrTooLarge
	default:
		err = json.Unmarshal(data[:n], message)
	}
	if err != nil {
		CloseAll(files)
		return nil, err
	}
	return files, nil
}

// receivedFiles returns the descriptors that came with a message. It returns them
// with an error too, so that the caller can close them.
func receivedFiles(oob []byte) ([]*os.File, error) {
	messages, err := unix.ParseSocketControlMessage(oob)
	var files []*os.File
	for _, m := range messages {
		fds, parseErr := unix.ParseUnixRights(&m)
		err = errors.Join(err, parseErr)
		for _, fd := range fds {
			err = errors.Join(err, unix.SetNonblock(fd, true))
			files = append(files, os.NewFile(uintptr(fd), "sandbox"))
		}
	}
	return files, err
}

// CloseAll closes files that are no longer needed.
func CloseAll(files []*os.File) {
	for _, f := range files {
		f.Close()
	}
}
