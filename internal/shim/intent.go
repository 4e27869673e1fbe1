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

// IsAgentSnapshot reports whether a git command line looks like a snapshot that an agent's
// CLI takes for itself, without the model asking for it. A model could type the same
// command, but the call is refused either way.
func IsAgentSnapshot(args []string) bool {
	cmd := parse(args)
	return inList(cmd.name, "write-tree commit-tree update-index") &&
		slices.ContainsFunc(cmd.globals, func(o option) bool {
			return o.name == "-c" && lowerKey(o.value) == "core.hookspath=/dev/null"
		})
}
