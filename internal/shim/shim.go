// Package shim decides whether a git call in a lane may run, and runs it. Call
// Policy.Decide, and then Policy.Exec.
//
// The shim gives a clear message, but is not the security boundary. The lane's git
// directory is mounted read-only, so a call that gets past the shim still cannot
// change it.
//
// The package is linked into the guest program, which starts once for every git call.
// It therefore imports neither net nor os/user, and builds nothing at init.
package shim

import (
	"slices"
	"strings"
	"unicode"
)

// ExitRefused is the exit status of a refused call.
const ExitRefused = 86

// Policy is the part of a lane's settings that the shim needs. The zero value treats
// every call as one on the lane's repository.
type Policy struct {
	// Git is the path of the real git.
	Git string
	// Worktree is the lane's worktree. Its git directory is Worktree/.git.
	Worktree string
	// Home is the lane's own HOME.
	Home string
	// Strict lets through only a fixed list of reads, on any repository.
	Strict bool
	// Setup is true while setup or checks run.
	Setup bool
}

// Call is one use of git.
type Call struct {
	Args []string // without the program's name
	Dir  string
	Env  []string
}

// Action is what the shim does with a call.
type Action int

const (
	// Refuse prints Decision.Message, tells the host, and exits with ExitRefused.
	Refuse Action = iota
	// Run starts the real git, through Policy.Exec.
	Run
	// Skip exits 0 and does nothing.
	Skip
	// Fail prints Decision.Message and exits 1. It does not count against the lane.
	Fail
)

// Decision is the shim's answer to a call.
type Decision struct {
	Action Action
	// Args and Env are what the real git gets, for Run.
	Args, Env []string
	// Message is one printable line without a newline, for Refuse and Fail.
	Message string
	// scratch is set if git would write to the index or add objects.
	scratch *scratch
}

// Decide judges a call, and changes nothing. It reads the file system to find the
// repository. Only for git checkout and git submodule does it ask the real git.
func (p Policy) Decide(c Call) Decision {
	cmd := parse(c.Args)
	if !p.Strict && p.isOutsideLane(cmd, c) {
		return Decision{Action: Run, Args: c.Args, Env: envOutsideLane(c.Env)}
	}
	for _, o := range cmd.globals {
		if !p.permitsGlobal(o) {
			return refuse(o.name)
		}
	}
	c.Env = sanitizeEnv(c.Env)
	if p.Strict {
		return p.decideStrictly(cmd, c)
	}
	switch {
	case cmd.asksForHelp(), cmd.isTypo():
		return Decision{Action: Run, Args: c.Args, Env: c.Env}
	case cmd.setsUnusedSetting(), cmd.installsLFSHooks():
		return Decision{Action: Skip}
	case cmd.name == "submodule":
		return p.decideSubmodule(cmd, c)
	case p.changesOnlyFiles(cmd, c):
		return p.runOnScratch(cmd, c)
	case !cmd.isRead(), cmd.usesRemotes():
		return refuse(cmd.name)
	}
	decision := runRead(cmd, c)
	if decision.Action == Run && cmd.readNeedsScratch() {
		return p.runOnScratch(cmd, c)
	}
	return decision
}

func (p Policy) decideStrictly(cmd command, c Call) Decision {
	switch {
	case p.Setup && cmd.setsHooksPath():
		return Decision{Action: Skip}
	case !cmd.isStrictRead():
		return refuse(cmd.name)
	}
	return runRead(cmd, c)
}

// runRead runs a read, unless an option makes it do more than read.
func runRead(cmd command, c Call) Decision {
	if name, found := cmd.refusedOption(); found {
		return refuse(cmd.name + " " + name)
	}
	return Decision{Action: Run, Args: c.Args, Env: c.Env}
}

func refuse(untrusted string) Decision {
	what := printable(untrusted)
	if what == "" {
		what = "without a subcommand"
	}
	return Decision{Message: "REFUSED: git " + what + " is not permitted. Laneward owns Git."}
}

// printable makes text short and safe enough for a message.
func printable(untrusted string) string {
	const longest = 64
	text := []rune(untrusted)
	if len(text) > longest {
		text = append(text[:longest], '…')
	}
	for i, r := range text {
		if !unicode.IsPrint(r) {
			text[i] = '?'
		}
	}
	return string(text)
}

// sanitizeEnv removes the variables that act as git options. Git has many and keeps
// adding more, so every GIT_ variable is removed unless it is listed here.
func sanitizeEnv(env []string) []string {
	const kept = "GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_CEILING_DIRECTORIES " +
		"GIT_DISCOVERY_ACROSS_FILESYSTEM GIT_OPTIONAL_LOCKS GIT_NO_REPLACE_OBJECTS GIT_FLUSH GIT_TERMINAL_PROMPT " +
		"GIT_LITERAL_PATHSPECS GIT_GLOB_PATHSPECS GIT_NOGLOB_PATHSPECS GIT_ICASE_PATHSPECS"
	var sanitized []string
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(name, "GIT_") || inList(name, kept) {
			sanitized = append(sanitized, entry)
		}
	}
	// Git takes the pager "cat" to mean none, and prefers GIT_PAGER to PAGER.
	return append(sanitized, noGlobalConfig, "GIT_CONFIG_SYSTEM=/dev/null", "GIT_PAGER=cat")
}

// noGlobalConfig is in every lane's environment.
const noGlobalConfig = "GIT_CONFIG_GLOBAL=/dev/null"

// envOutsideLane gives a call on another repository what a project's tests count on
// from a developer's machine: git reads the config in HOME, and can commit without
// one. EMAIL is git's last resort, so any address that the caller sets wins.
func envOutsideLane(env []string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return entry == noGlobalConfig })
	if getenv(env, "EMAIL") == "" {
		env = append(env, "EMAIL=lane@localhost")
	}
	return env
}
