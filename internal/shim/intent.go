package shim

import "slices"

// ReadIntent reports whether a git command line only asks for information. A refused
// read is reported but does not fail the lane; any other refusal does. An unknown
// subcommand may be an alias for anything, so it does not count as a read.
func ReadIntent(args []string) bool {
	cmd := parse(args)
	if cmd.name == "" || cmd.name == "help" || cmd.asksForHelp() {
		return true
	}
	if cmd.permitted() || cmd.showsHistory() {
		return !arguments{options: cmd.readOptions()}.has(effectOptions)
	}
	return cmd.isQuery() || cmd.isDryRun()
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

func (cmd command) asksForHelp() bool {
	return len(cmd.args) > 0 && cmd.args[0] == "--help" || slices.Equal(cmd.args, []string{"-h"})
}

// showsHistory reports whether the call is a read that is not permitted, and that
// takes revision and diff options.
func (cmd command) showsHistory() bool {
	a := cmd.scanHistory()
	switch cmd.name {
	case "reflog":
		return !inList(a.operand(0), "expire delete drop write")
	case "stash":
		return len(cmd.args) > 0 && cmd.args[0] == "show"
	case "format-patch":
		return a.has("--stdout")
	}
	return inList(cmd.name, "annotate diff-files range-diff whatchanged")
}

// isQuery reports whether the call is a read that neither permitted nor showsHistory
// covers.
func (cmd command) isQuery() bool {
	scan := func(s syntax) arguments { return s.scan(cmd.args) }
	verb := scan("").operand(0)
	switch cmd.name {
	case "config":
		return readsConfig(cmd.args)
	case "tag":
		const listing = refFilters + refDisplay + "-n= -v --verify"
		a := scan(listing)
		return a.only(listing) && (len(a.operands) == 0 || a.has(refFilters+"-n -v --verify"))
	case "remote":
		return verb == "" || inList(verb, "get-url show")
	case "submodule":
		return verb == "" || inList(verb, "status summary")
	case "notes":
		verb = scan("--ref=").operand(0)
		return verb == "" || inList(verb, "list show get-ref")
	case "lfs":
		return verb == "" || inList(verb, "env help locks ls-files pointer status version") ||
			slices.Equal(cmd.args, []string{"track"})
	case "bisect":
		return inList(verb, "log terms")
	case "bundle":
		return inList(verb, "list-heads verify")
	case "rerere":
		return inList(verb, "diff remaining status")
	case "sparse-checkout":
		return inList(verb, "check-rules list")
	case "replace":
		return len(cmd.args) == 0 || scan("--list").has("-l --list")
	case "symbolic-ref":
		a := scan("--delete -m=")
		return len(a.operands) < 2 && !a.has("-d --delete")
	case "apply":
		const reports = "--check --stat --numstat --summary "
		a := scan(reports + "--apply")
		return a.has(reports) && !a.has("--apply")
	case "update-index":
		// Scripts that compute a version refresh the index's file times before a diff.
		a := scan("")
		return len(a.operands) == 0 && a.only("-q --refresh --really-refresh --ignore-submodules --ignore-missing --unmerged")
	case "ls-remote":
		return !scan(lsRemoteSyntax).has(uploadPackOptions)
	case "archive":
		return !scan("--output= --exec= -o=").has("-o --output --exec")
	case "hash-object":
		return !scan("-t=").has("-w")
	case "fsck":
		return !scan("--lost-found").has("--lost-found")
	case "interpret-trailers":
		return !scan("--in-place").has("--in-place")
	}
	return inList(cmd.name, "check-attr check-ignore check-mailmap check-ref-format cherry column count-objects "+
		"get-tar-commit-id merge-tree patch-id show-branch show-index stripspace var verify-commit verify-pack verify-tag")
}

const (
	configReads  = "-l --list --get --get-all --get-regexp --get-urlmatch --get-color --get-colorbool "
	configWrites = "-e --edit --add --replace-all --unset --unset-all --rename-section --remove-section "

	configSyntax syntax = configWrites + configReads + "--local -f= --file= --blob= -t= --type= --default= --comment="
)

// readsConfig reports whether git config with these arguments changes nothing.
func readsConfig(args []string) bool {
	// git config treats every word after its first operand as an operand too.
	n := configSyntax.scan(args).leading
	a := configSyntax.scan(args[:n])
	operands := args[n:]
	switch {
	case a.has(configWrites):
		return false
	case a.has(configReads), len(operands) == 0, inList(operands[0], "get list"):
		return true
	}
	return len(operands) == 1 && operands[0] != "edit"
}

// isDryRun reports whether the call is a mutation that is told only to print what it
// would do.
func (cmd command) isDryRun() bool {
	const dry = "--dry-run --no-dry-run "
	var a arguments
	switch cmd.name {
	case "add", "clean", "mv", "prune", "push", "rm":
		a = syntax(dry + "-e= --exclude= -o= --push-option=").scan(cmd.args)
		if a.has("-n") {
			return !a.has("--no-dry-run")
		}
	case "commit": // here -n means --no-verify
		a = syntax(dry + "-m= --message= -F= --file=").scan(cmd.args)
	}
	return a.has("--dry-run") && !a.has("--no-dry-run")
}
