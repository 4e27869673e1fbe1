package containertest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/laneward/laneward/internal/guest/control"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox"
)

// A Program is a command of a fake container. It returns its exit code.
type Program func(call *Call, args []string) int

// Call is what a running Program can see and do.
type Call struct {
	// Context ends when the command is stopped or reaches its time limit.
	Context context.Context
	Env     []string
	// Stdin may be nil.
	Stdin  io.Reader
	Stdout io.Writer
	Spec   sandbox.Spec

	sandbox *fakeSandbox
}

// Run runs another program, and returns its exit code: 127 if there is none of that name.
func (c *Call) Run(argv ...string) int {
	program, found := c.sandbox.runtime.Programs[argv[0]]
	if !found {
		fmt.Fprintf(c.Stdout, "%s: not found\n", argv[0])
		return 127
	}
	return program(c, argv[1:])
}

// Worktree returns the mount that holds the worktree. Its Source is the directory on the host.
func (c *Call) Worktree() sandbox.Mount {
	i := slices.IndexFunc(c.Spec.Mounts, func(m sandbox.Mount) bool { return m.Target == layout.Worktree })
	return c.Spec.Mounts[i]
}

// Dial connects to what the host serves at an address inside the container, such as layout.ProxyAddress.
func (c *Call) Dial(address string) (net.Conn, error) {
	onHost, served := c.sandbox.listeners[address]
	if !served {
		return nil, fmt.Errorf("nothing is attached at %q", address)
	}
	return net.Dial("tcp", onHost)
}

// codeOf prints err as a failing command would, and returns the exit code for it.
func (c *Call) codeOf(err error) int {
	if err == nil {
		return 0
	}
	fmt.Fprintln(c.Stdout, err)
	return 1
}

// usualPrograms are enough to write most agents, setup commands and checks:
//
//	exit CODE        exits with CODE
//	echo TEXT...     prints a line
//	cat              prints its input, which for an agent is the prompt
//	write PATH TEXT  writes a file of the worktree, unless that is read-only
//	grep TEXT PATH   passes if that file holds TEXT
//	git ARG...       is refused, as the shim refuses a call
//	hang             runs until it is stopped
//	oom              is killed for lack of memory
//	vanish           ends the container
//	do LINE...       runs each line, split at spaces, and exits as the last did
func usualPrograms() map[string]Program {
	return map[string]Program{
		"exit": exit, "echo": echo, "cat": cat, "write": write, "grep": grep,
		"git": refusedGit, "hang": hang, "oom": runOutOfMemory, "vanish": vanish, "do": do,
	}
}

const killed = 128 + int(syscall.SIGKILL)

func exit(call *Call, args []string) int {
	code, err := strconv.Atoi(args[0])
	return max(code, call.codeOf(err))
}

func echo(call *Call, args []string) int {
	fmt.Fprintln(call.Stdout, strings.Join(args, " "))
	return 0
}

func cat(call *Call, _ []string) int {
	if call.Stdin == nil {
		return 0
	}
	_, err := io.Copy(call.Stdout, call.Stdin)
	return call.codeOf(err)
}

func write(call *Call, args []string) int {
	if !call.Worktree().Writable {
		return call.codeOf(syscall.EROFS)
	}
	path := filepath.Join(call.Worktree().Source, args[0])
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return call.codeOf(err)
	}
	return call.codeOf(os.WriteFile(path, []byte(args[1]+"\n"), 0o644))
}

func grep(call *Call, args []string) int {
	text, err := os.ReadFile(filepath.Join(call.Worktree().Source, args[1]))
	if err == nil && !strings.Contains(string(text), args[0]) {
		err = fmt.Errorf("%s does not hold %s", args[1], args[0])
	}
	return call.codeOf(err)
}

func refusedGit(call *Call, args []string) int {
	conn, err := call.Dial(layout.RefusalAddress)
	if err != nil {
		return call.codeOf(err)
	}
	defer conn.Close()
	if _, err := conn.Write(control.Pack(args)); err != nil {
		return call.codeOf(err)
	}
	if err := conn.(*net.TCPConn).CloseWrite(); err != nil {
		return call.codeOf(err)
	}
	_, _ = io.Copy(io.Discard, conn) // the guard closes its end once it has the report
	return call.codeOf(errors.New("git refused"))
}

func hang(call *Call, _ []string) int {
	<-call.Context.Done()
	return killed
}

func runOutOfMemory(call *Call, _ []string) int {
	call.sandbox.outOfMemory = true
	return killed
}

func vanish(call *Call, _ []string) int {
	call.sandbox.ended = true
	return killed
}

func do(call *Call, lines []string) (code int) {
	for _, line := range lines {
		code = call.Run(strings.Fields(line)...)
	}
	return code
}
