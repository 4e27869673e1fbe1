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
	if !p.Strict && (inList(o.name, "--html-path --man-path --info-path --list-cmds --attr-source") || o.isBareExecPath()) {
		return true
	}
	return inList(o.name, "-C --git-dir --work-tree --bare -P --no-pager --no-optional-locks --no-replace-objects "+
		"--no-lazy-fetch --no-advice --literal-pathspecs --no-literal-pathspecs --glob-pathspecs "+
		"--noglob-pathspecs --icase-pathspecs")
}

// isBareExecPath reports whether o asks where git's programs are, and does not set that.
func (o option) isBareExecPath() bool { return o.name == "--exec-path" && !o.attached }

// harmlessSettings are the settings that tools commonly pass with -c, with their keys
// in lower case. Each turns off something that could run a program.
const harmlessSettings = "core.askpass= core.fsmonitor= core.fsmonitor=false core.fsmonitor=0 core.hookspath=/dev/null " +
	"core.pager= core.pager=cat core.usebuiltinfsmonitor=false credential.helper= diff.external= format.pretty=medium " +
	"log.showsignature=false log.showsignature=0 mailmap.blob= protocol.ext.allow=never " +
	"submodule.recurse=false submodule.recurse=0"

// harmlessKeys are the settings that run no program and write no file, whatever their
// value. harmlessSections are the sections in which all are like that.
const (
	harmlessKeys = "core.abbrev core.autocrlf core.eol core.excludesfile core.filemode core.ignorecase core.longpaths " +
		"core.precomposeunicode core.preloadindex core.quotepath core.safecrlf core.symlinks core.untrackedcache " +
		"core.whitespace diff.algorithm diff.autorefreshindex diff.context diff.ignoresubmodules diff.mnemonicprefix " +
		"diff.noprefix diff.relative diff.renamelimit diff.renames diff.submodule diff.suppressblankempty " +
		"branch.sort tag.sort gc.auto maintenance.auto init.defaultbranch log.abbrevcommit log.date log.decorate " +
		"log.follow log.mailmap log.showroot protocol.file.allow protocol.version"
	harmlessSections = "advice apply blame color column grep i18n safe status user versionsort"
)

// defaultAlternateRefs sets core.alternateRefsCommand to what git does by default. It
// is harmless: in a read only --alternate-refs would run it, and that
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
	section, _, _ := strings.Cut(key, ".")
	name := key[strings.LastIndexByte(key, '.')+1:]
	switch section {
	case "hook":
		return name == "enabled" && value == "false"
	case "filter":
		return inList(name, "clean smudge process") && pair == key+"=" || name == "required" && value == "false"
	}
	return inList(key, harmlessKeys) || inList(section, harmlessSections) || pair == defaultAlternateRefs
}

// lowerKey puts the key of key=value in lower case.
func lowerKey(pair string) string {
	key, _, _ := strings.Cut(pair, "=")
	return strings.ToLower(key) + pair[len(key):]
}

// isStrictRead reports whether the call is one of the reads that a lane may run even
// under git.strict. People rely on this list being exact, so it does not grow.
func (cmd command) isStrictRead() bool {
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

const branchListing = refFilters + refDisplay + "-a --all -r --remotes -v --verbose -q --quiet --abbrev --no-abbrev --show-current"

func listsBranches(args []string) bool {
	a := syntax(branchListing).scan(args)
	return a.only(branchListing) && (len(a.operands) == 0 || a.has(refFilters))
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
	if inList(cmd.name, "shortlog blame annotate pickaxe") { // in newer versions of git these read options after it
		args = slices.DeleteFunc(slices.Clone(args), func(word string) bool { return word == "--end-of-options" })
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
	case !cmd.isStrictRead() && !cmd.showsHistory():
		return nil // these have none of the refused options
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
