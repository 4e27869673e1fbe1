package accept

import (
	"errors"
	"net"
	"os"
	"syscall"
	"testing"
)

// failingSocket is a socket whose calls fail with each of its errors in turn.
type failingSocket struct {
	net.Listener
	net.PacketConn
	errs []error
}

func (f *failingSocket) next() error {
	err := f.errs[0]
	f.errs = f.errs[1:]
	return &net.OpError{Op: "accept", Err: os.NewSyscallError("accept4", err)}
}

func (f *failingSocket) Accept() (net.Conn, error)              { return nil, f.next() }
func (f *failingSocket) ReadFrom([]byte) (int, net.Addr, error) { return 0, nil, f.next() }
func (f *failingSocket) Close() error                           { return nil }

func TestOnlyALastingErrorIsReturned(t *testing.T) {
	errs := []error{syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM, syscall.ECONNREFUSED, net.ErrClosed}
	if _, err := Listener(&failingSocket{errs: errs}).Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("Accept: %v", err)
	}
	if _, _, err := Packets(&failingSocket{errs: errs}).ReadFrom(nil); !errors.Is(err, net.ErrClosed) {
		t.Errorf("ReadFrom: %v", err)
	}
}
