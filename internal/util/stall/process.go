package stall

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Process is a process id. Its methods read /proc, and give their zero value
// for a process that has ended or is hidden from us.
type Process int

// A status holds the fields of /proc/PID/stat that this package uses.
type status struct {
	name            string
	state           byte
	parent, session Process
}

func readStatus(path string) status {
	data, _ := os.ReadFile(path) // on an error, the parsing below fails
	text := string(data)
	// The name is in parentheses, and may itself hold any character.
	opening, closing := strings.IndexByte(text, '('), strings.LastIndexByte(text, ')')
	if opening < 0 || closing < opening {
		return status{}
	}
	s := status{name: text[opening+1 : closing]}
	var group int
	if _, err := fmt.Sscanf(text[closing+1:], " %c %d %d %d", &s.state, &s.parent, &group, &s.session); err != nil {
		return status{}
	}
	return s
}

func (p Process) path(name string) string { return fmt.Sprintf("/proc/%d/%s", int(p), name) }
func (p Process) status() status          { return readStatus(p.path("stat")) }

// Name returns the name of p's program, cut to 15 bytes.
func (p Process) Name() string { return p.status().name }

// Parent returns p's parent process.
func (p Process) Parent() Process { return p.status().parent }

// Suspended reports whether a signal, such as that of Ctrl-Z, has stopped p.
func (p Process) Suspended() bool { return p.status().state == 'T' }

// Working reports whether any of p's threads is running, or waiting for a processor or
// the disk. That tells a process that is slow on an overloaded machine from one that
// is stuck.
func (p Process) Working() bool {
	threads, _ := filepath.Glob(p.path("task/*/stat")) // the pattern is valid
	for _, thread := range threads {
		if state := readStatus(thread).state; state == 'R' || state == 'D' {
			return true
		}
	}
	return false
}

// Session lists the processes of the session that p leads.
func (p Process) Session() []Process {
	var members []Process
	for process, s := range everyProcess() {
		if s.session == p {
			members = append(members, process)
		}
	}
	return members
}

// Detached lists the descendants of p that have left the session that it leads.
func (p Process) Detached() []Process {
	all := everyProcess()
	var detached []Process
	// Search breadth first. queue holds the processes whose children are still to be found.
	for queue := []Process{p}; len(queue) > 0; queue = queue[1:] {
		for process, s := range all {
			if s.parent != queue[0] {
				continue
			}
			delete(all, process)
			queue = append(queue, process)
			if s.session != p {
				detached = append(detached, process)
			}
		}
	}
	return detached
}

func everyProcess() map[Process]status {
	entries, _ := os.ReadDir("/proc") // on an error, report no processes
	all := map[Process]status{}
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			all[Process(pid)] = Process(pid).status()
		}
	}
	return all
}

// String returns p's id and the first words of its command, such as "process 12
// (laneward run fix)". It stops at the first flag, whose value may be a secret.
func (p Process) String() string {
	const maxWords = 3
	data, _ := os.ReadFile(p.path("cmdline")) // on an error, only the id is shown
	args := strings.Split(string(data), "\x00")
	if args[0] == "" {
		return fmt.Sprintf("process %d", int(p))
	}
	words := []string{filepath.Base(args[0])}
	for _, arg := range args[1:min(len(args), maxWords)] {
		if arg == "" || strings.HasPrefix(arg, "-") {
			break
		}
		words = append(words, arg)
	}
	return fmt.Sprintf("process %d (%.100s)", int(p), strings.Join(words, " "))
}

// ResumeCommand returns the shell command that resumes p if it is suspended.
func (p Process) ResumeCommand() string { return fmt.Sprintf("kill -CONT %d", int(p)) }
