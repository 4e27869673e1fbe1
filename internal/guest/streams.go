package guest

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/guest/control"
)

// streams holds both ends of a command's stdin, stdout and stderr. They are
// made here, not on the host, so that the command owns them and can open
// /dev/stdout.
type streams struct {
	child [3]*os.File
	host  []*os.File
}

func (s *streams) open(c *control.Start) error {
	var terminal *os.File
	for i, kind := range c.Streams {
		if kind != control.Terminal {
			continue
		}
		if terminal == nil {
			master, slave, err := openTerminal(c)
			if err != nil {
				return err
			}
			s.host = append(s.host, master)
			terminal = slave
		}
		s.child[i] = terminal
	}
	for i, kind := range c.Streams {
		switch kind {
		case control.Stdout:
			s.child[i] = s.child[1]
		case control.Pipe:
			host, child, err := os.Pipe()
			if err != nil {
				return err
			}
			if i == 0 {
				host, child = child, host
			}
			s.host = append(s.host, host)
			s.child[i] = child
		}
	}
	return nil
}

func openTerminal(c *control.Start) (master, slave *os.File, err error) {
	master, err = os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	number, err := prepareTerminal(int(master.Fd()), c)
	if err == nil {
		slave, err = os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		master.Close()
		return nil, nil, fmt.Errorf("terminal: %w", err)
	}
	return master, slave, nil
}

func prepareTerminal(master int, c *control.Start) (number int, err error) {
	modes, err := unix.IoctlGetTermios(master, unix.TCGETS)
	if err != nil {
		return 0, err
	}
	modes.Iflag |= unix.IUTF8
	if c.Streams[0] != control.Terminal {
		modes.Oflag &^= unix.OPOST // the person's terminal is not raw, and does this itself
	}
	if err := unix.IoctlSetTermios(master, unix.TCSETS, modes); err != nil {
		return 0, err
	}
	if err := unix.IoctlSetWinsize(master, unix.TIOCSWINSZ, &unix.Winsize{Row: c.Rows, Col: c.Cols}); err != nil {
		return 0, err
	}
	if err := unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0); err != nil {
		return 0, err
	}
	return unix.IoctlGetInt(master, unix.TIOCGPTN)
}
