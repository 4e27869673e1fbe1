package shim

import "slices"

// ReadIntent reports whether a git command line only asks for information, or is a typo.
// Such a call is reported if it is refused, but does not fail the lane; any other does.
func ReadIntent(args []string) bool {
	cmd := parse(args)
	if cmd.asksForHelp() || cmd.isTypo() {
		return true
	}
	return cmd.isRead() && !arguments{options: cmd.readOptions()}.has(effectOptions)
}

// IsBackground reports whether a git command line looks like one that an agent's CLI makes for
// itself, without the model asking for it: a snapshot, or a read that could run no program. Such
// calls start with a setting that turns git's helpers off. A model could type the same command,
// but the call is refused either way.
func IsBackground(args []string) bool {
	if slices.Equal(args, []string{"remote", "get-url", "origin"}) { // OpenCode's first call has no setting
		return true
	}
	cmd := parse(args)
	if inList(cmd.name, "write-tree commit-tree update-index") && cmd.hasSetting(noHooks) {
		return true
	}
	if !cmd.hasSetting(noHooks + " safe.barerepository=explicit core.fsmonitor=false") {
		return false
	}
	_, hasRefusedOption := cmd.refusedOption()
	hasRefusedGlobal := slices.ContainsFunc(cmd.globals, func(o option) bool { return !Policy{}.permitsGlobal(o) })
	return cmd.isRead() && !cmd.isDryRun() && cmd.name != "ls-remote" && !hasRefusedOption && !hasRefusedGlobal
}

const noHooks = "core.hookspath=/dev/null"

// hasSetting reports whether the call passes one of the space-separated settings with -c.
func (cmd command) hasSetting(settings string) bool {
	return slices.ContainsFunc(cmd.globals, func(o option) bool { return o.name == "-c" && inList(lowerKey(o.value), settings) })
}
