package hostedits

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/guest/control"
	"github.com/laneward/laneward/internal/util/plain"
)

// HelperCommand is the hidden command of this program that must call RunHelper.
const HelperCommand = "__open-overlay"

// The descriptors that the helper is started with.
const (
	helperMount = 3 + iota
	helperReply
	helperUserNamespace
	helperProgram
)

// retryOpenAfter keeps a helper that fails from being started over and over.
const retryOpenAfter = time.Second

// A nameCache is the kernel's memory of what each name of one overlay stands for.
//
// The kernel empties it whenever the overlay is reconfigured, even if no setting changes. The
// account that owns the container's user namespace may do that from outside, given a handle from fspick(2).
type nameCache struct {
	mount, userNamespace *os.File
	readOnly             bool

	// handle is opened when it is first needed. openErr is why that failed, at failedAt.
	handle   *os.File
	openErr  error
	failedAt time.Time
}

// drop makes the overlay look up again every name that is not in use.
func (c *nameCache) drop(ctx context.Context) error {
	if c.handle == nil && time.Since(c.failedAt) < retryOpenAfter {
		return c.openErr
	}
	if c.handle == nil {
		c.handle, c.openErr = c.open(ctx)
	}
	if c.openErr != nil {
		c.failedAt = time.Now()
		return c.openErr
	}
	err := c.reconfigure()
	if err != nil { // a handle is of no use after a failure
		c.handle.Close()
		c.handle, c.openErr, c.failedAt = nil, os.NewSyscallError("fsconfig", err), time.Now()
	}
	return c.openErr
}

func (c *nameCache) reconfigure() error {
	fd := int(c.handle.Fd())
	if c.readOnly { // otherwise the kernel takes it for a request to write
		if err := unix.FsconfigSetFlag(fd, "ro"); err != nil {
			return err
		}
	}
	return unix.FsconfigReconfigure(fd)
}

func (c *nameCache) close() {
	if c.handle != nil {
		c.handle.Close()
	}
	c.userNamespace.Close()
}

// open returns a handle. Only a process that may mount gets one, so any account but root needs the helper.
func (c *nameCache) open(ctx context.Context) (*os.File, error) {
	handle, err := pick(int(c.mount.Fd()))
	if errors.Is(err, unix.EPERM) {
		return c.askHelper(ctx)
	}
	return handle, err
}

func pick(mount int) (*os.File, error) {
	fd, err := unix.Fspick(mount, "", unix.FSPICK_EMPTY_PATH|unix.FSPICK_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("fspick", err)
	}
	return os.NewFile(uintptr(fd), "overlay"), nil
}

// askHelper runs this program in the container's user namespace, and in no other of its
// namespaces. So the helper uses none of the container's files, and the container cannot see it.
func (c *nameCache) askHelper(ctx context.Context) (*os.File, error) {
	program, err := os.OpenFile("/proc/self/exe", unix.O_PATH, 0) // still this version after an upgrade
	if err != nil {
		return nil, err
	}
	defer program.Close()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "reply"), os.NewFile(uintptr(pair[1]), "reply")
	defer ours.Close()

	helper := exec.CommandContext(ctx, "nsenter", "--user="+descriptorPath(helperUserNamespace), descriptorPath(helperProgram), HelperCommand)
	helper.Env = []string{}
	helper.ExtraFiles = []*os.File{c.mount, theirs, c.userNamespace, program}
	helper.SysProcAttr = &unix.SysProcAttr{Setpgid: true} // out of reach of the terminal's Ctrl-C
	output, err := helper.CombinedOutput()
	theirs.Close()
	if err != nil {
		return nil, fmt.Errorf("cannot open the overlay: %w %s", err, plain.Line(string(output)))
	}
	files, err := control.Receive(ours, &struct{}{})
	if err != nil {
		return nil, err
	}
	if len(files) != 1 {
		control.CloseAll(files)
		return nil, fmt.Errorf("the overlay's helper sent %d descriptors", len(files))
	}
	return files[0], nil
}

// RunHelper opens a handle for the process that started this one, and sends it there.
func RunHelper() error {
	// A mount namespace of its own lets this thread mount. The thread is never used for anything else.
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	handle, err := pick(helperMount)
	if err != nil {
		return err
	}
	defer handle.Close()
	return control.Send(os.NewFile(helperReply, "reply"), struct{}{}, handle)
}
