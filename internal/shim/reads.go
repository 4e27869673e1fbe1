package shim

import "slices"

// isRead reports whether the call is one of git's reads, or the reading form of a
// subcommand that also writes. An option may still be refused: see refusedOption.
func (cmd command) isRead() bool {
	return cmd.isStrictRead() || cmd.showsHistory() || cmd.isQuery() || cmd.isDryRun()
}

// usesRemotes reports whether the call is about remotes. A lane has none, and a refusal
// says so more clearly than git's empty answer would.
func (cmd command) usesRemotes() bool { return inList(cmd.name, "remote ls-remote push fetch pull") }

// readNeedsScratch reports whether git locks the index, adds objects or needs a fresh
// index to answer a read.
func (cmd command) readNeedsScratch() bool {
	return inList(cmd.name, "add stage commit rm apply read-tree update-index write-tree merge-tree diff-index diff-files")
}

// asksForHelp reports whether git would only print its usage or show a manual.
func (cmd command) asksForHelp() bool {
	args := cmd.args
	if cmd.name == "" || cmd.name == "help" || len(args) > 0 && args[0] == "--help" {
		return true
	}
	if len(args) == 2 && inList(args[0], verbsOf(cmd.name)) && !inList(cmd.name, "bisect submodule") && args[0] != "create" {
		args = args[1:] // the verbs that are left out would take -h for an operand
	}
	return slices.Equal(args, []string{"-h"})
}

// showsHistory reports whether the call is a read beyond the strict list that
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
	case "fast-export":
		return !syntax("--export-marks=").scan(cmd.args).has("--export-marks")
	}
	return inList(cmd.name, "annotate pickaxe diff-files diff-pairs last-modified range-diff whatchanged")
}

// isQuery reports whether the call is a read that neither isStrictRead nor
// showsHistory covers.
func (cmd command) isQuery() bool {
	scan := func(s syntax) arguments { return s.scan(cmd.args) }
	verb := scan("").operand(0)
	switch cmd.name {
	case "config":
		return readsConfig(cmd.args)
	case "tag":
		a := scan(tagListing)
		return a.only(tagListing) && (len(a.operands) == 0 || a.has(refFilters+"-n -v --verify"))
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
		return inList(verb, "help log terms view visualize")
	case "bundle":
		return inList(verb, "list-heads verify") || verb == "create" && scan("").operand(1) == "-"
	case "commit-graph", "multi-pack-index":
		return scan("--object-dir=").operand(0) == "verify"
	case "refs":
		return inList(verb, "exists list verify")
	case "hook":
		return verb == "list"
	case "maintenance":
		return verb == "is-needed"
	case "am", "rebase":
		return len(cmd.args) == 1 && scan("").has("--show-current-patch")
	case "pack-objects":
		return scan("").has("--stdout")
	case "index-pack":
		return scan("").has("--verify") && !scan("").has("--stdin")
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
	case "fsck", "fsck-objects":
		return !scan("--lost-found").has("--lost-found")
	case "interpret-trailers":
		return !scan("--in-place").has("--in-place")
	}
	return inList(cmd.name, "check-attr check-ignore check-mailmap check-ref-format cherry column count-objects "+
		"fmt-merge-msg format-rev get-tar-commit-id merge-tree pack-redundant patch-id repo request-pull show-branch show-index "+
		"stripspace upload-archive upload-pack url-parse var verify-commit verify-pack verify-tag "+
		"write-tree") // the lane's index always holds HEAD's tree, so that is the answer
}

const tagListing = refFilters + refDisplay + "-n= -v --verify"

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
	case "add", "stage", "clean", "mv", "notes", "prune", "prune-packed", "push", "read-tree", "rm", "worktree":
		a = syntax(dry + "-e= --exclude= -o= --push-option= --chmod= --pathspec-from-file=").scan(cmd.args)
		if inList(cmd.name, "notes worktree") && (len(cmd.args) == 0 || cmd.args[0] != "prune") {
			return false
		}
		if a.has("-n") {
			return !a.has("--no-dry-run")
		}
	case "commit", "fetch", "pull": // here -n means something else
		a = syntax(dry + "-m= --message= -F= --file= -t= --template= -c= -C= --reedit-message= --reuse-message= " +
			"--author= --date= --fixup= --squash= --trailer= --cleanup= --pathspec-from-file=").scan(cmd.args)
	}
	return a.has("--dry-run") && !a.has("--no-dry-run")
}
