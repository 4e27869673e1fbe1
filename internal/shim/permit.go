package shim

import (
	"slices"
	"strings"
)

// permitsGlobal reports whether an option may come before the subcommand.
func (p Policy) permitsGlobal(o option) bool {
	if o.name == "-c" {
		return !p.Strict && isHarmlessSetting(o.value)
	}
	return inList(o.name, "-C --git-dir --work-tree --bare -P --no-pager --no-optional-locks --no-replace-objects "+
		"--no-lazy-fetch --no-advice --literal-pathspecs --no-literal-pathspecs --glob-pathspecs "+
		"--noglob-pathspecs --icase-pathspecs")
}

// harmlessSettings are the settings that tools commonly pass with -c, with their keys
// in lower case. Each turns something off or changes only how output looks.
const harmlessSettings = "color.status=false color.ui=false color.ui=never core.askpass= core.fsmonitor= " +
	"core.fsmonitor=false core.hookspath=/dev/null core.ignorecase=false core.pager= core.pager=cat " +
	"core.quotepath=false core.quotepath=true credential.helper= diff.autorefreshindex=false " +
	"format.pretty=medium gc.auto=0 log.showsignature=false mailmap.blob= maintenance.auto=false " +
	"protocol.ext.allow=never protocol.file.allow=never safe.barerepository=explicit submodule.recurse=false"

// defaultAlternateRefs sets core.alternateRefsCommand to what git does by default. It
// is harmless: in a permitted subcommand only --alternate-refs would run it, and that
// option is refused.
const defaultAlternateRefs = `core.alternaterefscommand=f() { git --git-dir="$1" for-each-ref --format='%(objectname)'; }; f`

// isHarmlessSetting reports whether key=value may be passed with -c.
func isHarmlessSetting(pair string) bool {
	pair = lowerKey(pair)
	for listed := range strings.FieldsSeq(harmlessSettings) {
		if pair == listed {
			return true
		}
	}
	key, value, _ := strings.Cut(pair, "=")
	disablesHook := strings.HasPrefix(key, "hook.") && strings.HasSuffix(key, ".enabled") && value == "false"
	return disablesHook || pair == defaultAlternateRefs
}

// lowerKey puts the key of key=value in lower case.
func lowerKey(pair string) string {
	key, _, _ := strings.Cut(pair, "=")
	return strings.ToLower(key) + pair[len(key):]
}

// permitted reports whether the subcommand is one of the reads that a lane may run.
func (cmd command) permitted() bool {
	switch cmd.name {
	case "branch":
		return listsBranches(cmd.args)
	case "stash", "worktree":
		return len(cmd.args) > 0 && cmd.args[0] == "list"
	}
	return inList(cmd.name, "status diff log show rev-parse rev-list ls-files ls-tree cat-file blame describe grep "+
		"show-ref for-each-ref merge-base diff-tree diff-index shortlog name-rev version")
}

// refFilters are the options that make git branch and git tag treat their operands as
// patterns to list. Without one of them, an operand is a name to create.
const refFilters = "-l --list --contains= --no-contains= --merged= --no-merged= --points-at= "

// refDisplay are the options that change only how git branch and git tag show a list.
const refDisplay = "-i --ignore-case --sort= --format= --color --no-color --column --no-column --omit-empty "

func listsBranches(args []string) bool {
	const listing = refFilters + refDisplay + "-a --all -r --remotes -v --verbose -q --quiet --abbrev --no-abbrev --show-current"
	a := syntax(listing).scan(args)
	return a.only(listing) && (len(a.operands) == 0 || a.has(refFilters))
}

const (
	// effectOptions make a read write a file, or run a program that the caller names.
	effectOptions = "--output -O --open-files-in-pager "
	// helperOptions make a read run a program that git's configuration names.
	helperOptions = "--ext-diff --textconv --filters --show-signature --alternate-refs --help "
)

// scanHistory parses the arguments of a subcommand that takes revision and diff
// options. Git does not accept abbreviations of these, so an option consumes the next
// word only when it is spelled in full. Old versions of git did accept them, so a
// prefix of a refused option counts as that option.
func (cmd command) scanHistory() arguments {
	const withValue = "-S -G -O -I --grep --grep-reflog --author --committer --since --until --after --before " +
		"--glob --exclude --encoding --max-count --skip --decorate-refs --decorate-refs-exclude --group " +
		"--src-prefix --dst-prefix --line-prefix --anchored --ignore-matching-lines --word-diff-regex " +
		"--rotate-to --skip-to --contents --ignore-rev --ignore-revs-file"
	const refused syntax = "--output --ext-diff --textconv --show-signature --alternate-refs --help --text"
	args := cmd.args
	if cmd.name == "stash" { // git stash passes its arguments to git log without the "--"
		args = slices.DeleteFunc(slices.Clone(args), endsOptions)
	}
	return scanWith(args, func(typed string) (string, bool) {
		name, _ := refused.lookup(typed)
		return name, inList(typed, withValue) || typed == "-L" && inList(cmd.name, "log show blame")
	})
}

const grepSyntax syntax = "--open-files-in-pager --textconv --help --text -e= -f= -A= -B= -C= -m="

// refusedOption returns the first option that makes a read run a program or
// write a file.
func (cmd command) refusedOption() (name string, found bool) {
	for _, o := range cmd.readOptions() {
		if inList(o.name, effectOptions+helperOptions) || checksSignature(o) {
			return o.name, true
		}
	}
	return "", false
}

// readOptions returns the options of a reading subcommand. It leaves out those that
// have the name of a refused option but a harmless meaning in this subcommand.
func (cmd command) readOptions() []option {
	switch {
	case cmd.name == "grep":
		return grepSyntax.scan(cmd.args).options
	case cmd.name == "cat-file":
		return syntax("--textconv --filters --help --path=").scan(cmd.args).options
	case inList(cmd.name, "branch for-each-ref"):
		return syntax("--help --format=").scan(cmd.args).options
	case inList(cmd.name, "status rev-parse ls-files ls-tree describe show-ref merge-base name-rev worktree version"):
		// Git opens the manual only for a --help that comes first.
		if len(cmd.args) > 0 && cmd.args[0] == "--help" {
			return []option{{name: "--help"}}
		}
		return nil
	}
	// In these subcommands -O names an order file; only in git grep does it start a pager.
	return slices.DeleteFunc(cmd.scanHistory().options, func(o option) bool { return o.name == "-O" })
}

// checksSignature reports whether o is a format that makes git run gpg.
func checksSignature(o option) bool {
	return inList(o.name, "--format --pretty") && (strings.Contains(o.value, "%G") || strings.Contains(o.value, "%(signature"))
}

// setsHooksPath reports whether the call does nothing but set or unset the
// repository's core.hooksPath.
func (cmd command) setsHooksPath() bool {
	if cmd.name != "config" {
		return false
	}
	const unset = "--unset --unset-all"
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
	return a.only("--local --replace-all "+unset) && len(operands) == want && strings.EqualFold(operands[0], "core.hooksPath")
}
