package shim

import (
	"slices"
	"strings"
)

// gitCommands are git's own subcommands, and lfs. Git rejects any other word, or runs
// the program git-WORD as the caller could have done. A lane has no aliases.
const gitCommands = "add am annotate apply archimport archive backfill bisect blame branch bugreport bundle cat-file " +
	"check-attr check-ignore check-mailmap check-ref-format checkout checkout-index cherry cherry-pick citool clean " +
	"clone column commit commit-graph commit-tree config count-objects credential credential-cache credential-store " +
	"cvsexportcommit cvsimport cvsserver daemon describe diagnose diff diff-files diff-index diff-pairs diff-tree " +
	"difftool fast-export fast-import fetch fetch-pack filter-branch filter-repo fmt-merge-msg for-each-ref " +
	"for-each-repo format-patch format-rev fsck fsck-objects gc get-tar-commit-id grep gui hash-object help history hook " +
	"http-backend http-fetch http-push imap-send index-pack init init-db instaweb interpret-trailers last-modified " +
	"lfs log ls-files ls-remote ls-tree mailinfo mailsplit maintenance merge merge-base merge-file merge-index " +
	"merge-octopus merge-one-file merge-ours merge-recursive merge-recursive-ours merge-recursive-theirs " +
	"merge-resolve merge-subtree merge-tree mergetool mktag mktree multi-pack-index mv name-rev notes p4 " +
	"pack-objects pack-redundant pack-refs patch-id pickaxe prune prune-packed pull push quiltimport range-diff " +
	"read-tree rebase receive-pack reflog refs remote remote-ext remote-fd remote-ftp remote-ftps remote-http " +
	"remote-https repack replace replay repo request-pull rerere reset restore rev-list rev-parse revert rm " +
	"send-email send-pack shell shortlog show show-branch show-index show-ref sparse-checkout stage stash status " +
	"stripspace submodule subtree svn switch symbolic-ref tag unpack-file unpack-objects update-index update-ref " +
	"update-server-info upload-archive upload-pack url-parse var verify-commit verify-pack verify-tag version whatchanged " +
	"worktree write-tree"

// isTypo reports whether git does not know the subcommand, its verb, or an option that
// would decide between listing and changing. Git then says so, and changes nothing.
func (cmd command) isTypo() bool {
	if !inList(cmd.name, gitCommands) {
		isInternal := strings.Contains(cmd.name, "--") // such as submodule--helper
		return !isInternal && !slices.ContainsFunc(cmd.globals, mayDefineCommand)
	}
	if verbs := verbsOf(cmd.name); verbs != "" {
		return len(cmd.args) > 0 && !strings.HasPrefix(cmd.args[0], "-") && !inList(cmd.args[0], verbs)
	}
	switch cmd.name {
	case "branch":
		return hasUnknownOption(cmd.args, branchListing+" --track --set-upstream --set-upstream-to= -u= --unset-upstream --delete "+
			"--move --copy --create-reflog --edit-description --force --recurse-submodules --with= --without= "+
			"--delete-merged= --dry-run --forked=")
	case "tag":
		return hasUnknownOption(cmd.args, tagListing+" --delete --annotate --message= -m= --file= -F= --trailer= --edit --sign "+
			"--cleanup= --local-user= -u= --force --create-reflog --with= --without=")
	}
	return false
}

// mayDefineCommand reports whether an option before the subcommand could make an alias
// of an unknown word, or a program.
func mayDefineCommand(o option) bool { return !(Policy{}).permitsGlobal(o) }

// verbsOf returns every word that may come first after a subcommand that takes a verb,
// and "" for another subcommand.
func verbsOf(name string) string {
	switch name {
	case "stash":
		return "list show push save pop apply drop clear branch create store export import"
	case "worktree":
		return "list add lock move prune remove repair unlock"
	case "remote":
		return "get-url show add rename rm remove set-head set-branches set-url prune update"
	case "submodule":
		return "status summary add init deinit update set-branch set-url foreach sync absorbgitdirs"
	case "notes":
		return "list show get-ref add copy append edit merge remove prune"
	case "bisect":
		return "help log terms view visualize start bad good new old skip next reset replay run"
	case "sparse-checkout":
		return "list check-rules init set add reapply disable clean"
	}
	return ""
}

// hasUnknownOption reports whether args has a long option that is neither in known, nor
// the negation or an abbreviation of one that is.
func hasUnknownOption(args []string, known syntax) bool {
	return slices.ContainsFunc(known.scan(args).options, func(o option) bool {
		positive, _ := known.lookup(strings.Replace(o.name, "--no-", "--", 1))
		return strings.HasPrefix(o.name, "--") && !inList(o.name, string(known)) && !inList(positive, string(known))
	})
}
