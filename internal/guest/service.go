package guest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/moby/sys/user"
	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/guest/control"
	"github.com/laneward/laneward/internal/guest/layout"
)

// service is PID 1 of a service's container. Once the host has verified the
// container, it runs the server and connects the host to the server's ports.
// It needs nothing of the image's, not even a shell. It returns the server's exit code.
func service() int {
	if os.Getpid() != 1 {
		fmt.Fprintln(os.Stderr, "laneward-guest: service must be PID 1 of a container")
		return 1
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, unix.SIGINT, unix.SIGTERM)
	if !awaitGoAhead(stop) {
		return 1
	}
	log, err := openServiceLog()
	if err != nil {
		return 1 // the container's own output goes nowhere, so there is no place to say why
	}
	code, err := runService(log, stop)
	if err != nil {
		fmt.Fprintln(log, err)
		return 1
	}
	return code
}

// awaitGoAhead returns false if the container is stopped before the host has verified it.
func awaitGoAhead(stop <-chan os.Signal) bool {
	goAhead := make(chan os.Signal, 1)
	signal.Notify(goAhead, control.GoAhead)
	if setProcessName(layout.WaitingName) != nil { // this tells the host that the signal would be caught
		return false
	}
	select {
	case <-goAhead:
		return setProcessName("laneward-guest") == nil
	case <-stop:
		return false
	}
}

func setProcessName(name string) error { return os.WriteFile("/proc/self/comm", []byte(name), 0) }

// openServiceLog lets every user write the log, since many servers open /dev/stdout after they have given up root.
func openServiceLog() (*os.File, error) {
	log, err := os.OpenFile(filepath.Join(layout.ServiceRun, layout.ServiceLog), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	return log, log.Chmod(0o666)
}

func runService(log *os.File, stop <-chan os.Signal) (code int, err error) {
	data, err := os.ReadFile(filepath.Join(layout.ServiceEtc, layout.ServiceCommand))
	if err != nil {
		return 0, err
	}
	var command control.Service
	if err := json.Unmarshal(data, &command); err != nil {
		return 0, err
	}
	listener, err := listenForHost()
	if err != nil {
		return 0, err
	}
	go serveDials(listener)

	pid, err := startServer(command, log)
	if err != nil {
		return 0, err
	}
	go func() {
		<-stop
		_ = unix.Kill(pid, command.StopSignal) // ESRCH: it has ended already
	}()
	return int(reap(pid)), nil
}

// startServer starts the command as an engine would start an image's entrypoint.
func startServer(command control.Service, log *os.File) (pid int, err error) {
	if len(command.Argv) == 0 {
		return 0, errors.New("the image has no entrypoint or command")
	}
	var credential *syscall.Credential
	if command.User != "" {
		if credential, err = lookUpUser(command.User); err != nil {
			return 0, err
		}
	}
	for _, entry := range command.Env {
		name, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(name, value); err != nil {
			return 0, err
		}
	}
	if err := os.Chdir(cmp.Or(command.Dir, "/")); err != nil {
		return 0, err
	}
	path, err := exec.LookPath(command.Argv[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return 0, err
	}
	pid, err = syscall.ForkExec(path, command.Argv, &syscall.ProcAttr{
		Env:   os.Environ(),
		Files: []uintptr{os.Stdin.Fd(), log.Fd(), log.Fd()},
		Sys:   &syscall.SysProcAttr{Credential: credential},
	})
	if err != nil {
		return 0, fmt.Errorf("cannot run %s: %w", path, err)
	}
	return pid, nil
}

// lookUpUser finds USER[:GROUP] in the image's own files, and sets HOME to that user's.
func lookUpUser(name string) (*syscall.Credential, error) {
	found, err := user.GetExecUserPath(name, &user.ExecUser{Home: "/"}, "/etc/passwd", "/etc/group")
	if err != nil {
		return nil, err
	}
	credential := &syscall.Credential{Uid: uint32(found.Uid), Gid: uint32(found.Gid)}
	for _, gid := range found.Sgids {
		credential.Groups = append(credential.Groups, uint32(gid))
	}
	return credential, os.Setenv("HOME", found.Home)
}

// listenForHost makes the socket on which the host asks for connections. The
// guest may be another user than the host, so the directory alone guards it.
func listenForHost() (*os.File, error) {
	path := filepath.Join(layout.ServiceRun, layout.ServiceSocket)
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) { // left by a crash
		return nil, err
	}
	listener, err := bind(unix.AF_UNIX, unix.SOCK_SEQPACKET, &unix.SockaddrUnix{Name: path})
	if err != nil {
		return nil, err
	}
	return listener, os.Chmod(path, 0o666) //nolint:gosec // see above
}

// serveDials accepts any number of connections, since any number of the host's processes may use one server.
func serveDials(listener *os.File) {
	for {
		fd, _, err := unix.Accept4(int(listener.Fd()), unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK)
		if err != nil {
			time.Sleep(10 * time.Millisecond) // such as for a descriptor to become free
			continue
		}
		go answerDials(os.NewFile(uintptr(fd), "host"))
	}
}

// answerDials serves one connection, until it ends or asks for anything but a Dial.
func answerDials(host *os.File) {
	defer host.Close()
	for {
		var request control.Request
		unwanted, err := control.Receive(host, &request)
		control.CloseAll(unwanted)
		if err != nil || request.Dial == nil {
			return
		}
		var reply control.Reply
		files, err := dial(*request.Dial)
		if err != nil {
			reply.Error = err.Error()
		}
		err = control.Send(host, reply, files...)
		control.CloseAll(files)
		if err != nil {
			return
		}
	}
}
