package shim

import (
	"os"
	"slices"
	"strings"
)

const submoduleSyntax syntax = "--remote -j= --jobs= --depth= --reference= --filter= --ref-format="

// decideSubmodule judges git submodule. A lane's submodules are at their pinned commits
// already, so the calls that would put them there have nothing to do.
func (p Policy) decideSubmodule(cmd command, c Call) Decision {
	a := submoduleSyntax.scan(cmd.args)
	switch verb := a.operand(0); {
	case cmd.isRead():
		return Decision{Action: Run, Args: c.Args, Env: c.Env}
	case verb == "foreach":
		return Decision{Action: Run, Args: foreachThroughShim(cmd, c, a.leading), Env: c.Env}
	case inList(verb, "init sync absorbgitdirs"):
		return Decision{Action: Skip}
	case verb != "update" || a.has("--remote"):
		return refuse(cmd.name)
	}
	if path := p.missingSubmodule(cmd, c, a.operands[1:]); path != "" {
		return Decision{Action: Fail, Message: "git: the submodule " + printable(path) + " is not in this lane, because the checkout " +
			"did not have it. Run git submodule update --init --recursive there, and add the lane again."}
	}
	return Decision{Action: Skip}
}

// missingSubmodule returns the first submodule among paths that has no files, or "".
// No paths stand for all.
func (p Policy) missingSubmodule(cmd command, c Call, paths []string) string {
	if len(paths) == 0 {
		paths = []string{":/"}
	}
	entries, _ := p.ask(cmd, c, append([]string{"ls-files", "--stage", "-z", "--"}, paths...)...)
	dir := locate(cmd, c).dir
	for entry := range strings.SplitSeq(entries, "\x00") {
		if !strings.HasPrefix(entry, "160000 ") {
			continue
		}
		_, path, _ := strings.Cut(entry, "\t")
		if files, _ := os.ReadDir(resolve(dir, path)); len(files) == 0 {
			return path
		}
	}
	return ""
}

// foreachThroughShim returns the arguments of a git submodule foreach whose command gets
// the caller's PATH. Git would put itself first there, and the command's git calls
// would go round the shim. verb is the index of "foreach" in cmd.args.
func foreachThroughShim(cmd command, c Call, verb int) []string {
	after := cmd.args[verb+1:]
	words := after[syntax("").scan(after).leading:]
	before := c.Args[:len(c.Args)-len(words)]
	path := getenv(c.Env, "PATH")
	switch len(words) {
	case 0:
		return c.Args
	case 1: // git gives a lone word to the shell
		quoted := "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
		return slices.Concat(before, []string{"PATH=" + quoted + "; " + words[0]})
	}
	return slices.Concat(before, []string{"env", "PATH=" + path}, words)
}
