// Package shim decides whether a git call in a lane may run. Call Policy.Decide.
//
// The shim gives a clear message, but is not the security boundary. The lane's git
// directory is mounted read-only, so a call that gets past the shim still cannot
// change it.
//
// The package is linked into the guest program, which starts once for every git call.
// It therefore imports neither net nor os/user, and builds nothing at init.
package shim

import (
	"strings"
	"unicode"
)

// ExitRefused is the exit status of a refused call.
const ExitRefused = 86

// Policy is the part of a lane's settings that the shim needs. The zero value treats
// every call as one on the lane's repository.
type Policy struct {
	// Worktree is the lane's worktree. Its git directory is Worktree/.git.
	Worktree string
	// Strict also refuses the two kinds of call that are otherwise let through: those with
	// harmless -c settings, and mutations of other repositories.
	Strict bool
	// Setup is true while setup or checks run. A call that sets or unsets
	// core.hooksPath is then skipped, so that hook installers succeed.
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
	// Refuse prints Decision.Message and exits with ExitRefused.
	Refuse Action = iota
	// Run starts the real git.
	Run
	// Skip exits 0 and does nothing.
	Skip
)

// Decision is the shim's answer to a call.
type Decision struct {
	Action Action
	// Args and Env are what the real git gets, for Run.
	Args, Env []string
	// Message is one printable line without a newline, for Refuse.
	Message string
}

// Decide judges a call. It reads the file system to find the repository, and
// starts no process.
func (p Policy) Decide(c Call) Decision {
	cmd := parse(c.Args)
	if !p.Strict && p.isOutsideLane(cmd, c) {
		return Decision{Action: Run, Args: c.Args, Env: c.Env}
	}
	for _, o := range cmd.globals {
		if !p.permitsGlobal(o) {
			return refuse(o.name)
		}
	}
	if p.Setup && cmd.setsHooksPath() {
		return Decision{Action: Skip}
	}
	if !cmd.permitted() {
		return refuse(cmd.name)
	}
	if name, found := cmd.refusedOption(); found {
		return refuse(cmd.name + " " + name)
	}
	return Decision{Action: Run, Args: c.Args, Env: sanitizeEnv(c.Env)}
}

func refuse(untrusted string) Decision {
	const longest = 64
	what := []rune(untrusted)
	if len(what) > longest {
		what = append(what[:longest], '…')
	}
	for i, r := range what {
		if !unicode.IsPrint(r) {
			what[i] = '?'
		}
	}
	if len(what) == 0 {
		what = []rune("without a subcommand")
	}
	return Decision{Message: "REFUSED: git " + string(what) + " is not permitted. Laneward owns Git."}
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
	return append(sanitized, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_SYSTEM=/dev/null", "GIT_PAGER=cat")
}
