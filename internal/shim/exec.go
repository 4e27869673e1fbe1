package shim

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
)

// A scratch describes a run of git on a copy of the index, with an object directory
// of its own. Both are deleted afterwards, so only changes to files last.
type scratch struct {
	index, objects string // the repository's own
	// prepare, if not nil, is a git call that runs on the copy first. It may fail.
	prepare []string
}

// runOnScratch runs a call so that it cannot change the index or add an object.
func (p Policy) runOnScratch(cmd command, c Call) Decision {
	loc := locate(cmd, c)
	gitDir := loc.findGitDir(filepath.Join(resolve("/", p.Worktree), ".git"))
	s := &scratch{
		index:   resolve(loc.dir, cmp.Or(getenv(c.Env, "GIT_INDEX_FILE"), filepath.Join(gitDir, "index"))),
		objects: filepath.Join(loc.commonDirOf(gitDir), "objects"),
	}
	switch cmd.name {
	case "mv":
		// Git moves only what the index has, and the index knows of no earlier mv or rm.
		operands := syntax("").scan(cmd.args).operands
		if len(operands) > 1 {
			sources := operands[:len(operands)-1]
			s.prepare = slices.Concat(cmd.prefix, []string{"--literal-pathspecs", "add", "--all", "--"}, sources)
		}
	case "diff-index", "diff-files", "apply", "checkout-index":
		// These take a file with a new time for a changed one until the index is
		// refreshed, which the lane's index never is.
		s.prepare = slices.Concat(cmd.prefix, []string{"update-index", "-q", "--refresh"})
	}
	return Decision{Action: Run, Args: c.Args, Env: c.Env, scratch: s}
}

// Exec carries out a decision to Run, and returns git's exit status. Where nothing is
// left to clean up, git replaces this process, and Exec returns only an error.
func (p Policy) Exec(d Decision) (code int, err error) {
	if d.scratch == nil {
		return 0, syscall.Exec(p.Git, append([]string{"git"}, d.Args...), d.Env)
	}
	dir, err := os.MkdirTemp("/tmp", "laneward-git-") // TMPDIR may be missing, or in the worktree
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	index := filepath.Join(dir, "index")
	if err := copyIndex(d.scratch.index, index); err != nil {
		return 0, err
	}
	env := append(slices.Clone(d.Env),
		"GIT_INDEX_FILE="+index, "GIT_OBJECT_DIRECTORY="+dir, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+d.scratch.objects)

	runtime.LockOSThread() // Pdeathsig is sent when the thread that started git ends
	defer runtime.UnlockOSThread()
	if d.scratch.prepare != nil {
		_ = p.command(d.scratch.prepare, env).Run() // the call itself reports what is wrong
	}
	git := p.command(d.Args, env)
	git.Stdin, git.Stdout, git.Stderr = os.Stdin, os.Stdout, os.Stderr
	err = git.Run()
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return 0, err
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return exit.ExitCode(), nil
}

// command returns a call of the real git that runs no hook, and ends if the shim is killed.
func (p Policy) command(args, env []string) *exec.Cmd {
	return &exec.Cmd{
		Path: p.Git, Args: append([]string{"git", "-c", "core.hooksPath=/dev/null"}, args...), Env: env,
		SysProcAttr: &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM},
	}
}

// ask runs a read of the shim's own, on the repository of the call c.
func (p Policy) ask(cmd command, c Call, args ...string) (output string, ok bool) {
	git := p.command(slices.Concat(cmd.prefix, args), c.Env)
	git.Dir = c.Dir
	out, err := git.Output()
	return string(out), err == nil
}

// copyIndex copies an index, if it exists. It keeps the time, from which git tells
// which files could have changed without getting a new time of their own.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}
