package shim

import "strings"

// setsHooksPath reports whether the call does nothing but set or unset the
// repository's core.hooksPath.
func (cmd command) setsHooksPath() bool {
	return cmd.changedSetting("--local --replace-all") == "core.hookspath"
}

// setsUnusedSetting reports whether the call does nothing but set or unset one of the
// settings that projects' install scripts make, and that a lane does as well without.
func (cmd command) setsUnusedSetting() bool {
	key := cmd.changedSetting("--local --worktree --global --replace-all --add --all")
	return inList(key, "core.hookspath safe.directory blame.ignorerevsfile commit.template submodule.recurse") ||
		strings.HasPrefix(key, "merge.") || strings.HasPrefix(key, "hook.")
}

// changedSetting returns, in lower case, the key that a call of git config sets or
// unsets. It returns "" for any other call, and for one with an option that is not
// among the space-separated options.
func (cmd command) changedSetting(options string) string {
	if cmd.name != "config" {
		return ""
	}
	const unset = " --unset --unset-all"
	a := configSyntax.scan(cmd.args)
	operands := a.operands
	unsets := a.has(unset)
	if verb := a.operand(0); verb == "set" || verb == "unset" {
		operands = operands[1:]
		unsets = verb == "unset"
	}
	want := 2
	if unsets {
		want = 1
	}
	if !a.only(options+unset) || len(operands) != want {
		return ""
	}
	return strings.ToLower(operands[0])
}

// installsLFSHooks reports whether the call installs the hooks and the filter of Git
// LFS. The lane has a filter of its own.
func (cmd command) installsLFSHooks() bool {
	return cmd.name == "lfs" && len(cmd.args) > 0 && inList(cmd.args[0], "install update")
}
