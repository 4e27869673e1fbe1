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
// itself, without the model asking for it: a snapshot, or a read that could run no program. A
// model could type the same command, but the call is refused either way.
func IsBackground(args []string) bool {
	cmd := parse(args)
	if !slices.ContainsFunc(cmd.globals, option.marksAProgram) {
		return false
	}
	if inList(cmd.name, "write-tree commit-tree update-index") {
		return true
	}
	_, hasRefusedOption := cmd.refusedOption()
	hasRefusedGlobal := slices.ContainsFunc(cmd.globals, func(o option) bool { return !Policy{}.permitsGlobal(o) })
	return cmd.isRead() && !cmd.isDryRun() && cmd.name != "ls-remote" && !hasRefusedOption && !hasRefusedGlobal
}

// marksAProgram reports whether o is a setting that agents' CLIs put before their own calls.
func (o option) marksAProgram() bool {
	return o.name == "-c" && inList(lowerKey(o.value), "core.hookspath=/dev/null safe.barerepository=explicit")
}
