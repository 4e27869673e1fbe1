package shim

// changesOnlyFiles reports whether the call is meant to change files in the worktree,
// and would do all that matters if its changes to the index were thrown away.
func (p Policy) changesOnlyFiles(cmd command, c Call) bool {
	switch cmd.name {
	case "mv", "checkout-index", "merge-file":
		return true
	case "rm":
		return !syntax("--cached --pathspec-from-file=").scan(cmd.args).has("--cached")
	case "apply":
		return !syntax("--cached --exclude= --include= --directory=").scan(cmd.args).has("--cached")
	case "restore":
		a := syntax("--staged --worktree -s= --source= --pathspec-from-file=").scan(cmd.args)
		return !a.has("-S --staged") || a.has("-W --worktree")
	case "checkout":
		return p.checksOutFiles(cmd, c)
	}
	return false
}

// checksOutFiles tells the git checkout that restores files from the one that switches branch.
func (p Policy) checksOutFiles(cmd command, c Call) bool {
	const options = "-q --quiet -f --force -p --patch -m --merge -2 --ours -3 --theirs --conflict= " +
		"--overlay --no-overlay --progress --no-progress --no-recurse-submodules --no-guess"
	a := syntax(options).scan(cmd.args)
	switch {
	case !a.only(options) || len(a.operands) == 0:
		return false
	case len(a.operands) > 1, a.leading > 0 && cmd.args[a.leading-1] == "--":
		return true
	}
	// Git takes a lone word for a revision if it can. A word that names no file either
	// was meant as a branch that the lane does not have.
	word := a.operand(0)
	if _, isRevision := p.ask(cmd, c, "rev-parse", "--quiet", "--verify", word+"^{commit}"); isRevision {
		return false
	}
	_, isFile := p.ask(cmd, c, "ls-files", "--error-unmatch", "--", word)
	return isFile
}
