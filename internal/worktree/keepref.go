package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/objstream"
)

// keptRefPrefix, followed by a lane's id, is the ref that Keep makes. A later lane
// with the same id gets ID@2, and so on.
const keptRefPrefix = "refs/laneward/removed/"

// KeptRefLifetime is how long `laneward gc` keeps a ref that Keep made.
const KeptRefLifetime = 14 * 24 * time.Hour

// copyObjectsToRepo copies the objects of tree that the base lacks into the
// repository, as one pack.
func (w *Worktree) copyObjectsToRepo(ctx context.Context, tree string) error {
	commit, err := w.hostGit().Commit(ctx, tree, "Files of "+w.Branch, w.Base)
	if err != nil {
		return err
	}
	return w.copyCommitToRepo(ctx, commit)
}

// copyCommitToRepo is copyObjectsToRepo for a commit on top of the base.
func (w *Worktree) copyCommitToRepo(ctx context.Context, commit string) error {
	tmp, remove, err := w.tempDir()
	if err != nil {
		return err
	}
	defer remove()
	id, err := w.hostGit().WithStdin(strings.NewReader(commit+"\n^"+w.Base+"\n")).
		Text(ctx, "pack-objects", "--revs", "--quiet", filepath.Join(tmp, "pack"))
	if err != nil {
		return err
	}
	// The index goes last, since git starts to use a pack once its index exists.
	for _, name := range []string{"pack-" + id + ".pack", "pack-" + id + ".idx"} {
		if err := installObjectFile(filepath.Join(tmp, name), filepath.Join(w.Repo.CommonDir, "objects", "pack", name)); err != nil {
			return err
		}
	}
	return nil
}

// copyLFSObjectsToRepo copies the content of the lane's LFS files into the
// repository's LFS storage.
func (w *Worktree) copyLFSObjectsToRepo(lfsObjects []string) error {
	storage := filepath.Join(w.Repo.CommonDir, "lfs")
	if custom, err := os.Readlink(w.hostPath(lfsStorageLink)); err == nil {
		storage = custom
	}
	for _, oid := range lfsObjects {
		// A file that was a pointer in the lane too has no content here.
		if content := objstream.LFSPath(w.hostPath("lfs"), oid); fileio.Exists(content) {
			if err := installObjectFile(content, objstream.LFSPath(storage, oid)); err != nil {
				return err
			}
		}
	}
	return nil
}

// installObjectFile atomically links or copies from to to, and flushes it to disk.
// The file is named by the hash of its content, so one that already exists is
// kept.
func installObjectFile(from, to string) error {
	if fileio.Exists(to) {
		// Update its time, as git does, so that a concurrent git gc does not prune it
		// as old.
		_ = os.Chtimes(to, time.Time{}, time.Now())
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	dir, err := os.OpenRoot(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer dir.Close()
	tempName := "tmp_laneward_" + filepath.Base(to) // git gc removes leftover tmp_ files
	defer dir.Remove(tempName)                      //nolint:errcheck // gone after the rename
	if err := fileio.LinkFile(from, filepath.Join(dir.Name(), tempName)); err != nil {
		return err
	}
	if err := fileio.Flush(dir, []string{tempName}); err != nil {
		return err
	}
	if err := dir.Rename(tempName, filepath.Base(to)); err != nil {
		return err
	}
	return fileio.Flush(dir, []string{"."})
}

// commitToKeptRef commits tree with the base and tips as parents, and returns the
// ref that it made for the commit. Uncommitted work that the lane was on before a rebase
// is a parent too. KeptRefLifetime counts from the commit's date.
func (w *Worktree) commitToKeptRef(ctx context.Context, tree string, tips []string) (string, error) {
	g := w.Repo.CommonGit().WithConfig("core.fsync", "loose-object,reference")
	now := fmt.Sprintf("@%d +0000", time.Now().Unix())
	g.Env = slices.Concat(git.CommitIdentity, []string{"GIT_AUTHOR_DATE=" + now, "GIT_COMMITTER_DATE=" + now})
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "What lane " + w.laneID() + " held when it was removed", tree, "-p", w.Base}
	formerBases, err := w.heldUncommitted(ctx, w.Base)
	if err != nil {
		return "", err
	}
	for _, parent := range slices.Concat(tips, formerBases) {
		args = append(args, "-p", parent)
	}
	commit, err := g.Text(ctx, args...)
	if err != nil {
		return "", err
	}
	ref, earlier, err := w.chooseKeptRef(ctx, g, commit)
	if err != nil {
		return "", err
	}
	if err := g.Run(ctx, "update-ref", ref, commit, earlier); err != nil {
		return "", err
	}
	return ref, nil
}

// chooseKeptRef returns the first of the lane's ref names that is free for commit,
// and the commit that it points to now, if any. A ref that has the same tree and
// parents is reused, so a repeated removal only renews the date.
func (w *Worktree) chooseKeptRef(ctx context.Context, g git.Client, commit string) (ref, earlier string, err error) {
	content, err := treeAndParents(ctx, g, commit)
	if err != nil {
		return "", "", err
	}
	for n := 1; ; n++ {
		ref = keptRefPrefix + w.laneID()
		if n > 1 {
			ref += "@" + strconv.Itoa(n)
		}
		if fileio.Exists(filepath.Join(w.Repo.CommonDir, ref+".lock")) {
			continue // left by a git that was killed
		}
		earlier, err = g.Lookup(ctx, ref)
		if err != nil {
			return "", "", err
		}
		if earlier == "" {
			return ref, "", nil
		}
		if earlierContent, err := treeAndParents(ctx, g, earlier); err == nil && earlierContent == content {
			return ref, earlier, nil
		}
	}
}

func treeAndParents(ctx context.Context, g git.Client, commit string) (string, error) {
	return g.Text(ctx, "rev-parse", commit+"^{tree}", commit+"^@")
}

// DropKept deletes the refs that Keep made more than KeptRefLifetime ago. It returns those
// refs, and the number that remain. r.Root need not be set.
func DropKept(ctx context.Context, r *gitrepo.Repo, now time.Time) (dropped []string, remaining int, err error) {
	out, err := r.CommonGit().Text(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(committerdate:unix)", keptRefPrefix)
	if err != nil {
		return nil, 0, err
	}
	for _, line := range git.Lines(out) {
		fields := strings.Split(line, " ")
		ref, commit, date := fields[0], fields[1], fields[2]
		made, err := strconv.ParseInt(date, 10, 64)
		if err != nil || now.Sub(time.Unix(made, 0)) < KeptRefLifetime {
			remaining++
			continue
		}
		if err := r.CommonGit().Run(ctx, "update-ref", "--no-deref", "-d", ref, commit); err != nil {
			return dropped, 0, err
		}
		dropped = append(dropped, ref)
	}
	return dropped, remaining, nil
}
