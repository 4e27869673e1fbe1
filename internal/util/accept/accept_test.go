package accept

import (
	"errors"
	"net"
	"os"
	"syscall"
	"testing"
)

// failing is a socket whose calls fail with each of its errors in turn.
type failing struct {
	net.Listener
	net.PacketConn
	errs []error
}

func (f *failing) next() error {
	err := f.errs[0]
	f.errs = f.errs[1:]
	return &net.OpError{Op: "accept", Err: os.NewSyscallError("accept4", err)}
}

func (f *failing) Accept() (net.Conn, error)              { return nil, f.next() }
func (f *failing) ReadFrom([]byte) (int, net.Addr, error) { return 0, nil, f.next() }
func (f *failing) Close() error                           { return nil }

func TestOnlyALastingErrorIsReturned(t *testing.T) {
	errs := []error{syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM, syscall.ECONNREFUSED, net.ErrClosed}
	if _, err := Listener(&failing{errs: errs}).Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("Accept: %v", err)
	}
	if _, _, err := Packets(&failing{errs: errs}).ReadFrom(nil); !errors.Is(err, net.ErrClosed) {
		t.Errorf("ReadFrom: %v", err)
	}
}
