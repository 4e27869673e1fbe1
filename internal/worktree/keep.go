package worktree

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/objstream"
)

// KeepOptions configure Keep and KeepAsPatch.
type KeepOptions struct {
	// Placeholders are the strings that replace the person's values in the lane.
	Placeholders []string
	// IsEnvFile reports whether a base name is that of a .env file.
	IsEnvFile func(base string) bool
	// IsCredentialFile reports whether a file at this path usually holds secrets, as
	// a .env file does.
	IsCredentialFile func(name string) bool
	// HoldsSecret reports whether a file's content has one of the person's secrets in it.
	HoldsSecret func(content []byte) bool
	// JudgedTree is the tree of the last verdict. It is kept if the worktree is gone.
	JudgedTree string
	// Salvage is for a lane that will be removed even if not everything can be kept.
	// Keep then leaves out huge files, and uses JudgedTree if the worktree cannot be
	// read. As a last resort it deletes files of the worktree to free disk space.
	Salvage bool
	// MakeRoom, if set, frees disk space outside the worktree. Keep calls it at most
	// once, after a failure, and then tries again.
	MakeRoom func()
}

// Kept describes what Keep saved. Its paths come from the lane, so quote them
// before printing.
type Kept struct {
	// Ref is empty if there was nothing to keep.
	Ref string
	// Patch is the file that KeepAsPatch wrote in place of a ref, if any.
	Patch string
	// Ignored lists the ignored files that were saved along with the change.
	Ignored []string
	// Blanked lists the files that were saved with their placeholders removed.
	Blanked []string
	// Omitted lists the files that were not saved. A directory has a trailing slash.
	Omitted []string
	// Secret lists the files that were not saved because they may hold a secret.
	Secret []string
	// ReadErr is why a salvage could not keep all of the worktree as it is now.
	ReadErr error
}

// Keep saves the lane's work under a ref in the repository, where it survives
// Remove. The ref points to one commit on top of the base, with the change and the
// small ignored files. Commits that only the lane holds become further parents.
// A base that has the person's uncommitted work is kept even if the lane changed nothing.
//
// The new commit holds no placeholder, since restoring it could then overwrite a
// real value.
func (w *Worktree) Keep(ctx context.Context, o KeepOptions) (*Kept, error) {
	if !fileio.Exists(w.Repo.CommonDir) {
		if w.hasFiles() {
			return nil, w.repositoryGoneError()
		}
		return new(Kept), nil
	}
	tips, err := w.unmergedTips(ctx)
	if err != nil {
		return nil, err
	}
	k := &keeper{w: w, tips: tips, options: o}
	if !w.hasFiles() {
		// If an earlier Remove deleted the worktree, its files were kept then, and
		// only commits can be left.
		if !fileio.Exists(w.GitDir()) || fileio.Exists(w.trashDir()) {
			return k.keep(ctx, treeReader(""))
		}
		return k.keep(ctx, treeReader(o.JudgedTree))
	}
	kept, err := k.keep(ctx, filesReader(o, hugeFileSize))
	if err != nil && o.Salvage {
		return k.salvage(ctx)
	}
	return kept, err
}

// A keeper holds the state of one call of Keep across its retries.
type keeper struct {
	w        *Worktree
	tips     []string // the lane's unmerged commits
	options  KeepOptions
	madeRoom bool // whether MakeRoom has been called; a second call would not help
}

// keep saves the work that read returns. If that fails, it frees disk space and
// tries again.
func (k *keeper) keep(ctx context.Context, read workReader) (*Kept, error) {
	try := func(from *Worktree) (*Kept, error) { return from.keepOnce(ctx, read, k.tips, k.options) }
	kept, err := k.w.retryOnRepoDisk(ctx, try)
	if err == nil || ctx.Err() != nil || k.options.MakeRoom == nil || k.madeRoom {
		return kept, err
	}
	k.options.MakeRoom()
	k.madeRoom = true
	return k.w.retryOnRepoDisk(ctx, try)
}

// salvage saves what it can after keep has failed, as it does on a full disk. Each
// try gives up more: first the huge files, then the large ones, and finally
// everything but the judged tree.
func (k *keeper) salvage(ctx context.Context) (*Kept, error) {
	var dropped []string
	var unread error
	for _, maxSize := range []int64{hugeFileSize, maxKeptFileSize} {
		dropped = append(dropped, k.w.dropBulk(ctx, maxSize)...)
		kept, err := k.keep(ctx, filesReader(k.options, maxSize))
		if err == nil {
			kept.Omitted = append(kept.Omitted, dropped...)
			slices.Sort(kept.Omitted)
			kept.Omitted = slices.Compact(kept.Omitted)
			return kept, nil
		}
		unread = err
	}
	kept, err := k.keepJudgedTree(ctx)
	if err != nil {
		return nil, err
	}
	kept.ReadErr = unread
	return kept, nil
}

// keepJudgedTree saves the tree of the last verdict. If that fails, it deletes the
// worktree to free disk space and tries again.
func (k *keeper) keepJudgedTree(ctx context.Context) (*Kept, error) {
	read := treeReader(k.options.JudgedTree)
	kept, err := k.keep(ctx, read)
	if err == nil || ctx.Err() != nil {
		return kept, err
	}
	if dropErr := k.w.DropWorktree(); dropErr != nil {
		return nil, err // the reason that nothing was kept
	}
	return k.keep(ctx, read)
}

func (w *Worktree) repositoryGoneError() error {
	return fmt.Errorf("its repository %s is gone", w.Repo.CommonDir)
}

// keepOnce saves the work that read returns, without any retry.
func (w *Worktree) keepOnce(ctx context.Context, read workReader, tips []string, o KeepOptions) (*Kept, error) {
	kept := new(Kept)
	tree, lfsObjects, err := w.treeToKeep(ctx, read, o, kept)
	switch {
	case err != nil:
		return nil, err
	case tree == "" && len(tips) == 0:
		kept.Ref, err = w.keepUncommitted(ctx)
		return kept, err
	case tree == "":
		kept.Ref, err = w.commitToKeptRef(ctx, tips[0]+"^{tree}", tips)
		return kept, err
	}
	if err := w.copyObjectsToRepo(ctx, tree); err != nil {
		return nil, err
	}
	if err := w.copyLFSObjectsToRepo(lfsObjects); err != nil {
		return nil, err
	}
	kept.Ref, err = w.commitToKeptRef(ctx, tree, tips)
	return kept, err
}

// treeToKeep returns a tree of the base plus the work that may be kept, and the
// ids of the LFS objects that it points to. The tree is "" if there is no such
// work.
func (w *Worktree) treeToKeep(ctx context.Context, read workReader, o KeepOptions, kept *Kept) (tree string, lfsObjects []string, err error) {
	deltas, err := read(ctx, w, kept)
	if err != nil {
		return "", nil, err
	}
	entries, lfsObjects, err := w.filterForKeeping(ctx, deltas, o, kept)
	if err != nil || len(entries) == 0 {
		return "", nil, err
	}
	tree, err = w.baseWith(ctx, entries)
	return tree, lfsObjects, err
}

// unmergedTips returns the lane's tips, or nil if other refs hold all of their
// commits.
func (w *Worktree) unmergedTips(ctx context.Context) ([]string, error) {
	tips, err := w.laneTips(ctx)
	if err != nil {
		return nil, err
	}
	commits, err := w.unmergedCommits(ctx, tips)
	if len(commits) == 0 {
		return nil, err
	}
	return tips, err
}

// filterForKeeping returns the entries for the deltas that may be kept, and the
// ids of the LFS objects that they point to. It notes in kept which files it left
// out or removed placeholders from.
func (w *Worktree) filterForKeeping(ctx context.Context, deltas []git.Delta, o KeepOptions, kept *Kept) (entries []git.Entry, lfsObjects []string, err error) {
	blobs, err := w.inspectBlobs(ctx, deltas, o)
	if err != nil {
		return nil, nil, err
	}
	base, maskedErr := w.loadBaseline() // in a salvage, the baseline may be damaged
	for _, d := range deltas {
		if !d.To.Present() {
			entries = append(entries, git.Entry{Path: d.Path, Mode: git.ModeAbsent, OID: w.Base})
			continue
		}
		blob, entry := blobs[d.To.OID], d.To.Entry(d.Path)
		isMasked := maskedErr == nil && base.touchesPlaceholder(d)
		// Leave out a copy of a masked .env file. Even with its placeholders removed,
		// restoring it would do harm.
		isCopy := o.IsEnvFile(path.Base(d.Path)) && (blob.blanked != "" || maskedErr != nil)
		// The person may have copied a credential file into the worktree, under a name
		// that git does not ignore.
		isSecret := blob.secret && !d.From.Present() && o.IsCredentialFile(d.Path)
		if isSecret {
			kept.Secret = append(kept.Secret, d.Path)
			continue
		}
		if isMasked || isCopy || blob.huge && o.Salvage {
			kept.Omitted = append(kept.Omitted, d.Path)
			kept.Ignored = slices.DeleteFunc(kept.Ignored, func(name string) bool { return name == d.Path })
			continue
		}
		if blob.blanked != "" {
			entry.OID = blob.blanked
			kept.Blanked = append(kept.Blanked, d.Path)
		}
		if blob.lfsObject != "" {
			lfsObjects = append(lfsObjects, blob.lfsObject)
		}
		entries = append(entries, entry)
	}
	return entries, lfsObjects, nil
}

// hugeFileSize is the size above which git hosting services refuse a file. A
// larger file is assumed not to be text, and is not searched for placeholders.
const hugeFileSize = 100 << 20

// blobInfo is what Keep needs to know about a blob.
type blobInfo struct {
	huge      bool
	secret    bool   // whether it holds a secret; checked only for a credential file
	blanked   string // the id of a copy without placeholders, if it has any
	lfsObject string // the id that it points to, if it is an LFS pointer
}

// inspectBlobs reads the blobs that the deltas add, and returns their blobInfo by
// id.
func (w *Worktree) inspectBlobs(ctx context.Context, deltas []git.Delta, o KeepOptions) (map[string]blobInfo, error) {
	var wanted strings.Builder
	isCredential := make(map[string]bool)
	for _, d := range deltas {
		if d.To.Present() && d.To.Mode != git.ModeSubmodule {
			wanted.WriteString(d.To.OID + "\n")
			isCredential[d.To.OID] = isCredential[d.To.OID] || o.IsCredentialFile(d.Path)
		}
	}
	if wanted.Len() == 0 {
		return nil, nil
	}
	// Remove the longest placeholders first, since one may be a prefix of another.
	placeholders := slices.SortedFunc(slices.Values(o.Placeholders), func(a, b string) int { return len(b) - len(a) })

	blobs := make(map[string]blobInfo)
	inspect := func(object objstream.Object) error {
		if object.Size > hugeFileSize {
			blobs[object.OID] = blobInfo{huge: true}
			return nil
		}
		content, err := io.ReadAll(object.Content)
		if err != nil {
			return err
		}
		info := blobInfo{lfsObject: objstream.LFSTarget(content)}
		info.secret = isCredential[object.OID] && o.HoldsSecret(content)
		for _, placeholder := range placeholders {
			if bytes.Contains(content, []byte(placeholder)) {
				content = bytes.ReplaceAll(content, []byte(placeholder), nil)
			}
		}
		if int64(len(content)) != object.Size {
			info.blanked, err = w.hostGit().WriteBlob(ctx, content)
		}
		blobs[object.OID] = info
		return err
	}
	err := w.hostGit().WithStdin(strings.NewReader(wanted.String())).
		Piped(ctx, func(r io.Reader) error { return objstream.Read(r, inspect) }, "cat-file", "--batch")
	if err != nil {
		return nil, fmt.Errorf("read the lane's change: %w", err)
	}
	return blobs, nil
}
