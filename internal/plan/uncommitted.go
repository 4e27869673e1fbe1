package plan

import (
	"context"
	"path"
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/secrets/inventory"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/dirty"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// slowUncommittedBytes is the size from which storing the uncommitted files takes long enough to announce it.
const slowUncommittedBytes = 16 << 20

// CheckoutCommit is the person's checkout as it is, as a commit that a lane can start from.
type CheckoutCommit struct {
	Commit string
	// Paths counts where it differs from HEAD. If that is 0, Commit is HEAD.
	Paths int

	uncommitted *dirty.Changes
	// secret has the files that were left out as secrets, each with the reason.
	secret []string
}

// CommitCheckout stores what is uncommitted in the lane's checkout, for --dirty. A lane can read all of its base,
// and a bundle carries it, so every file that seems to hold a secret stays as HEAD has it.
// That includes the .env files, which Give masks.
func (pl *Planner) CommitCheckout(ctx context.Context, l *lane.Lane) (*CheckoutCommit, error) {
	repo := files.Worktree(pl.Dirs, l).Repo
	uncommitted, err := dirty.List(ctx, repo)
	if err != nil {
		return nil, err
	}
	var found inventory.Inventory
	if err := found.AddWithoutAsking(ctx, pl.Dirs, l.Subject(), repo); err != nil {
		return nil, err
	}
	if uncommitted.Bytes > slowUncommittedBytes {
		pl.Progress.For(l.ID).Step("storing %d MiB of uncommitted files", uncommitted.Bytes>>20)
	}

	c := &CheckoutCommit{uncommitted: uncommitted}
	isCommitted := committedIn(ctx, repo, uncommitted.Head)
	admit := func(name string, content []byte) bool {
		if base := path.Base(name); secrets.IsEnvFile(base) && !secrets.IsTemplate(base) {
			return false
		}
		why := secrets.DescribeUncommitted(name, content, &found.Known, isCommitted)
		if why != "" {
			c.secret = append(c.secret, name+" ("+why+")")
		}
		return why == ""
	}
	// The work is done in the repository's cache, which gc must leave alone meanwhile.
	err = files.JoinCache(ctx, pl.Dirs, l.Repository, "", func() (err error) {
		c.Commit, c.Paths, err = worktree.CommitUncommitted(ctx, uncommitted, files.GitCache(pl.Dirs, l.Repository), admit)
		return err
	})
	return c, err
}

// committedIn returns a function that reports whether the files of commit have every line of a text.
func committedIn(ctx context.Context, repo *gitrepo.Repo, commit string) func(text string) bool {
	has := map[string]bool{}
	return func(text string) bool {
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if _, asked := has[line]; !asked {
				has[line] = repo.HasLine(ctx, commit, line)
			}
			if !has[line] {
				return false
			}
		}
		return true
	}
}

// Announce says what a lane gets of the checkout, and what it does not.
func (c *CheckoutCommit) Announce(say progress.Printer) {
	if c.Paths == 0 {
		say.Step("starts from your last commit, since there is no uncommitted change to add to it")
	} else {
		say.Step("starts from your checkout as it is, with uncommitted changes to %s", plain.Count(c.Paths, "file"))
	}
	warn := func(names []string, format string) {
		if len(names) > 0 {
			say.Warn(format, plain.Some(names))
		}
	}
	warn(c.secret, "the lane does not get what is uncommitted in %s; if that is no secret, commit it and add the lane again")
	warn(c.uncommitted.Filtered, "a git filter applies to %s, so the lane gets only what you have staged or committed there")
	warn(c.uncommitted.Submodules, "the lane does not get what is uncommitted inside the submodule %s; commit it there, and add the lane again")
	warn(c.uncommitted.Nested, "the lane does not get the nested repository %s")
	warn(c.uncommitted.Special, "the lane does not get %s, since git stores only files and symbolic links")
}
