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
	"github.com/laneward/laneward/internal/worktree/objstream"
)

// keptRefs and a lane's id name the ref that Keep makes. A later lane of that id gets ID@2, and so on.
const keptRefPrefix = "refs/laneward/removed/"

// KeptFor is how long gc leaves such a ref alone.
const KeptFor = 14 * 24 * time.Hour

// giveObjects puts into the repository what it lacks of a tree of the lane's.
func (w *Worktree) copyObjectsToRepo(ctx context.Context, tree string) error {
	tmp, remove, err := w.tempDir()
	if err != nil {
		return err
	}
	defer remove()
	commit, err := w.hostGit().Commit(ctx, tree, "Files of "+w.Branch, w.Base)
	if err != nil {
		return err
	}
	id, err := w.hostGit().WithStdin(strings.NewReader(commit+"\n^"+w.Base+"\n")).
		Text(ctx, "pack-objects", "--revs", "--quiet", filepath.Join(tmp, "pack"))
	if err != nil {
		return err
	}
	// Git sees a pack once its index is there.
	for _, name := range []string{"pack-" + id + ".pack", "pack-" + id + ".idx"} {
		if err := installObjectFile(filepath.Join(tmp, name), filepath.Join(w.Repo.CommonDir, "objects", "pack", name)); err != nil {
			return err
		}
	}
	return nil
}

// giveLFSObjects puts the content of the lane's LFS files into the repository's storage.
func (w *Worktree) copyLFSObjectsToRepo(lfsObjects []string) error {
	storage := filepath.Join(w.Repo.CommonDir, "lfs")
	if elsewhere, err := os.Readlink(w.hostPath("borrowed/lfs")); err == nil {
		storage = elsewhere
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

// giveFile puts on the disk, whole or not at all, a file that is named for its content.
func installObjectFile(from, to string) error {
	if fileio.Exists(to) {
		// As git does, so that a gc that runs now does not take it for old rubbish.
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
	draft := "tmp_laneward_" + filepath.Base(to) // git gc removes what is left under tmp_
	defer dir.Remove(draft)                      //nolint:errcheck // gone after the rename
	if err := fileio.LinkFile(from, filepath.Join(dir.Name(), draft)); err != nil {
		return err
	}
	if err := fileio.Flush(dir, []string{draft}); err != nil {
		return err
	}
	if err := dir.Rename(draft, filepath.Base(to)); err != nil {
		return err
	}
	return fileio.Flush(dir, []string{"."})
}

// keepTree makes the commit and the ref, and returns the ref. The commit's date starts the time that it is kept for.
func (w *Worktree) commitToKeptRef(ctx context.Context, tree string, tips []string) (string, error) {
	g := w.Repo.commonGit().WithConfig("core.fsync", "loose-object,reference")
	now := fmt.Sprintf("@%d +0000", time.Now().Unix())
	g.Env = slices.Concat(git.CommitIdentity, []string{"GIT_AUTHOR_DATE=" + now, "GIT_COMMITTER_DATE=" + now})
	id := w.laneID()
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "What lane " + id + " held when it was removed", tree, "-p", w.Base}
	for _, tip := range tips {
		args = append(args, "-p", tip)
	}
	commit, err := g.Text(ctx, args...)
	if err != nil {
		return "", err
	}
	content, err := treeAndParents(ctx, g, commit)
	if err != nil {
		return "", err
	}

	for n := 1; ; n++ {
		ref := keptRefPrefix + id
		if n > 1 {
			ref += "@" + strconv.Itoa(n)
		}
		if fileio.Exists(filepath.Join(w.Repo.CommonDir, ref+".lock")) {
			continue // left by a git that was killed
		}
		earlier, err := g.Lookup(ctx, ref)
		if err != nil {
			return "", err
		}
		if earlier != "" {
			// A removal that is repeated finds its own commit, and only renews the date.
			if same, err := treeAndParents(ctx, g, earlier); err != nil || same != content {
				continue
			}
		}
		if err := g.Run(ctx, "update-ref", ref, commit, earlier); err != nil {
			return "", err
		}
		return ref, nil
	}
}

func treeAndParents(ctx context.Context, g git.Client, commit string) (string, error) {
	return g.Text(ctx, "rev-parse", commit+"^{tree}", commit+"^@")
}

// DropKept deletes the refs that Keep made longer ago than KeptFor, and returns
// them and the number that remain. It needs only CommonDir.
func (r *Repo) DropKept(ctx context.Context, now time.Time) (dropped []string, remaining int, err error) {
	out, err := r.commonGit().Text(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(committerdate:unix)", keptRefPrefix)
	if err != nil {
		return nil, 0, err
	}
	for _, line := range git.Lines(out) {
		fields := strings.Split(line, " ")
		made, err := strconv.ParseInt(fields[2], 10, 64)
		if err != nil || now.Sub(time.Unix(made, 0)) < KeptFor {
			remaining++
			continue
		}
		if err := r.commonGit().Run(ctx, "update-ref", "--no-deref", "-d", fields[0], fields[1]); err != nil {
			return dropped, 0, err
		}
		dropped = append(dropped, fields[0])
	}
	return dropped, remaining, nil
}
