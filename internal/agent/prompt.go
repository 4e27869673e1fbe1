package agent

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/textfile"
)

// Rules describe a lane's restrictions, for Prompt to explain to the agent.
type Rules struct {
	Lane     string   // the id
	Owned    []string // the paths that the agent may change
	ReadOnly bool
	// Submodules are the paths that no lane may change.
	Submodules []string
	// Allowed are the entries of allowed_domains.
	Allowed []string
	// Checks are the command lines that judge the work.
	Checks []string
	// MayChangeTests says that the person has accepted edits to existing tests.
	MayChangeTests bool
	// StrictGit says that git may not even change files.
	StrictGit bool
}

// Prompt returns the rules in words, followed by the brief. The text enforces nothing;
// the sandbox and the verdict do. It only saves the agent from finding out by failing.
func (p *Preset) Prompt(brief string, r Rules) string {
	return r.text() + "\nThe task:\n\n" + textfile.TrimBOM(brief)
}

// PromptToResume is Prompt for an agent that has the brief in its session already.
// It gives the rules again, because the person may have changed them.
func PromptToResume(news string, r Rules) string {
	return r.text() + "\nThese rules replace the ones that you were given before. Your earlier work is still in the worktree, " +
		"but /tmp is empty again, and nothing that you started is still running.\n\n" + news
}

func (r Rules) text() string {
	var b strings.Builder
	rule := func(format string, args ...any) { fmt.Fprintf(&b, "- "+format+"\n", args...) }

	// The rules come first, because an agent treats a prompt that starts with "/" as one of its own commands.
	fmt.Fprintf(&b, "You are working unattended in %s, the sandboxed worktree of the Laneward lane %q. Its rules:\n\n", layout.Worktree, r.Lane)
	if r.ReadOnly || len(r.Owned) == 0 {
		rule("Change no file in the worktree. Give your findings in your last message.")
	} else {
		rule("Change only these paths: %s. A directory includes all beneath it. Any other change fails the lane, unless git ignores the file.", quoteAll(r.Owned))
		rule("Leave .laneward, CI workflows and the settings of editors, shells and agents (AGENTS.md too) alone, unless one of those paths names them.")
		if len(r.Submodules) > 0 {
			rule("Change nothing inside these submodules, whatever the paths above say: %s.", quoteAll(r.Submodules))
		}
	}
	rule("Keep scratch files in /tmp.")
	works, refused := "Reads work, and mv, rm, restore and apply change files without staging them.", "switch or make branches,"
	if r.StrictGit {
		works, refused = "Status, diff, log and show work.", "checkout, restore, mv, rm, apply, branch"
	}
	rule("Git is read-only. %s Do not add, commit, stash, reset, clean, %s or push, "+
		"even if the task says so: trying fails the lane. Leave your work uncommitted; a person commits it.", works, refused)
	if len(r.Allowed) > 0 {
		rule("The network reaches only: %s. Other hosts are blocked on purpose; do not look for a way round.", quoteAll(r.Allowed))
	} else {
		rule("Your commands have no network, on purpose; do not look for a way round.")
	}
	rule("For the web, use the tools of the MCP server `laneward`: read_url, curl_request and search_engine. They are under the same limit.")
	rule("Secrets in the environment and in .env files are placeholders. Leave them as they are.")
	if len(r.Checks) > 0 {
		rule("When you have finished, these must pass on a clean copy of your change: %s.", quoteAll(r.Checks))
	}
	if len(r.Checks) > 0 && !r.MayChangeTests {
		rule("Add tests freely. If the checks pass only because you changed existing tests or their settings, a person has to approve that.")
	}
	rule("If you need a decision, another path or another host, end your last message with a line that starts with " +
		"`APPROVAL REQUIRED:` and holds the whole question, with no formatting. You are started again with the answer, and your files are kept.")
	return b.String()
}

func quoteAll(list []string) string {
	words := make([]string, len(list))
	for i, s := range list {
		words[i] = strconv.Quote(s)
	}
	return strings.Join(words, ", ")
}
