package transfer

import (
	"cmp"
	"context"
	"io"
	"path/filepath"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/objstream"
	"github.com/laneward/laneward/internal/worktree/submodule"
)

// ExportCommit writes the same stream for commit that Export writes to
// source, to complete a thin bundle. pins and lfsFiles are that export's Submodules and SourceLFS.
// ExportCommit only reads the repository, so a partial clone fetches nothing. It
// creates the directory scratch, which the caller removes.
func ExportCommit(ctx context.Context, r *gitrepo.Repo, commit string, pins submodule.Pins, lfsFiles int, scratch string, to io.Writer) error {
	config, err := r.CheckoutGit().Config(ctx)
	if err != nil {
		return err
	}
	if err := initGitDir(scratch, commit); err != nil {
		return err
	}
	writer := &objstream.Writer{Git: readerOf(scratch, r.CommonDir), LFSDir: cmp.Or(config["lfs.storage"], "lfs")}
	if !filepath.IsAbs(writer.LFSDir) {
		writer.LFSDir = filepath.Join(r.CommonDir, writer.LFSDir)
	}
	if lfsFiles == 0 {
		writer.LFSDir = scratch // the lane had only pointers, so find no LFS content here either
	}
	if kind, _ := writer.Git.Text(ctx, "cat-file", "-t", commit); kind != "commit" {
		return cmp.Or[error](context.Cause(ctx), fault.Input("the checkout at %s lacks the base commit %s", r.Root, commit).
			Hint("git fetch --depth=1 origin %s; or bundle the lane without --thin", commit))
	}
	entries, err := exportTree(ctx, writer, to, commit)
	if err != nil && r.IsPartialClone() {
		return fault.Input("the partial clone at %s lacks files of the base commit: %w", r.Root, err).Hint("git archive %s >/dev/null fetches them", commit)
	}
	if err != nil {
		return err
	}
	if err := exportSubmodulesOf(ctx, r, writer, to, entries, pins, lfsFiles > 0); err != nil {
		return err
	}
	if writer.LFSFiles < lfsFiles {
		hint := "git lfs fetch origin " + commit
		if len(pins) > 0 {
			hint += "; git submodule foreach --recursive git lfs fetch"
		}
		return fault.Input("the checkout at %s lacks LFS files of the base commit", r.Root).Hint("%s", hint)
	}
	return nil
}

// readerOf returns a client for the empty git directory scratch that reads the objects
// of the repository at commonDir, and has none of its config.
func readerOf(scratch, commonDir string) git.Client {
	g := git.Isolated(scratch)
	g.Env = append(g.Env, "GIT_OBJECT_DIRECTORY="+filepath.Join(commonDir, "objects"))
	return g
}
