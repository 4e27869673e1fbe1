package guest

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/guest/control"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/shim"
)

// git carries out the shim's decision on one call.
func git(args []string) int {
	policy := shim.Policy{
		Git: layout.RealGit, Worktree: layout.Worktree, Home: layout.Home,
		Strict: hasFlagFile(layout.GitStrict), Setup: hasFlagFile(layout.GitSetup),
	}
	dir, _ := os.Getwd() // git itself reports a directory that is gone
	decision := policy.Decide(shim.Call{Args: args, Dir: dir, Env: os.Environ()})
	switch decision.Action {
	case shim.Skip:
		return 0
	case shim.Fail:
		fmt.Fprintln(os.Stderr, decision.Message)
		return 1
	case shim.Run:
		return runGit(policy, decision)
	}
	_ = reportRefusal(args) // the call is refused either way, and the agent should see only the refusal
	fmt.Fprintln(os.Stderr, decision.Message)
	return shim.ExitRefused
}

// runGit runs the real git, and returns the shim's exit status.
func runGit(policy shim.Policy, decision shim.Decision) int {
	const exitFatal = 128 // as git's own
	code, err := policy.Exec(decision)
	switch {
	case err == nil:
		return code
	case unix.Access(policy.Git, unix.X_OK) != nil:
		fmt.Fprintf(os.Stderr, "git: this image has no git for Laneward's shim to run: %v\n", err)
		return exitNotFound
	}
	fmt.Fprintln(os.Stderr, "git:", err)
	return exitFatal
}

// makeHooksDir gives hook installers a place to write to, unless git is strict.
func makeHooksDir() error {
	if hasFlagFile(layout.GitStrict) {
		return nil
	}
	return os.MkdirAll(layout.GitHooks, 0o755)
}

// hasFlagFile reports whether the host has put the named file in layout.Etc.
func hasFlagFile(name string) bool {
	return unix.Access(filepath.Join(layout.Etc, name), unix.F_OK) == nil
}

// reportRefusal tells the host of a refusal, and waits until it is on record.
func reportRefusal(args []string) error {
	host, err := connect(layout.RefusalAddress)
	if err != nil {
		return err
	}
	defer host.Close()
	if _, err := host.Write(control.Pack(args)); err != nil {
		return err
	}
	if err := unix.Shutdown(int(host.Fd()), unix.SHUT_WR); err != nil {
		return err
	}
	_, err = host.Read(make([]byte, 1))
	return err
}
