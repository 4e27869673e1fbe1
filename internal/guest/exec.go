package guest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/guest/nodeheaders"
)

// The codes with which a shell reports a command that it could not start.
const (
	exitCannotRun = 126
	exitNotFound  = 127
)

// limitAndExec sets a limit on processes and executes argv. The limit is counted
// per user namespace, so it holds where cgroups cannot. It is set here,
// not in PID 1, so that a fork bomb cannot starve the guest of threads.
func limitAndExec(pids string, argv []string) int {
	path, err := exec.LookPath(argv[0])
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		fmt.Fprintf(os.Stderr, "%s: command not found in the sandbox\n", argv[0])
		if strings.Contains(argv[0], "/") {
			fmt.Fprintln(os.Stderr, "hint: a lane has what was committed when it was made, and what --mount adds")
		}
		return exitNotFound
	}
	if err == nil || errors.Is(err, exec.ErrDot) {
		// When memory runs out, the kernel should kill the command and not the
		// guest, even if files in /tmp use the memory. Not every kernel offers this.
		_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
		offerNodeHeaders()
		err = limitProcesses(pids)
	}
	if err == nil {
		err = unix.Exec(path, argv, os.Environ())
	}
	switch {
	case errors.Is(err, unix.ENOENT):
		err = errors.New("its interpreter is not in the sandbox, or its #! line ends in CRLF")
	case errors.Is(err, unix.ENOEXEC):
		err = errors.New("it is not a program for this machine, or its #! line is missing or follows a BOM")
	}
	fmt.Fprintf(os.Stderr, "%s: cannot run: %v\n", argv[0], err)
	return exitCannotRun
}

// offerNodeHeaders readies node-gyp for the Node on the command's PATH. Most lanes build
// no addon, so a Node without headers is no error.
func offerNodeHeaders() {
	node, err := exec.LookPath("node")
	if err != nil {
		return
	}
	if cache, err := os.UserCacheDir(); err == nil {
		_ = nodeheaders.Offer(node, cache)
	}
}

func limitProcesses(pids string) error {
	n, err := strconv.ParseUint(pids, 10, 64)
	if err != nil || n == 0 {
		return err
	}
	var current unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NPROC, &current); err != nil {
		return err
	}
	n = min(n, current.Max)
	return unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: n, Max: n})
}
