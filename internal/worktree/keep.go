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

// KeepOptions say how Keep goes about it.
type KeepOptions struct {
	// Placeholders are the texts that stand in the lane for the person's values.
	Placeholders []string
	// IsEnvFile tells a .env file by its base name.
	IsEnvFile func(base string) bool
	// IsCredentialFile tells by its path a file that usually holds secrets, as a .env file does.
	IsCredentialFile func(name string) bool
	// HoldsSecret reports whether a file's content has one of the person's secrets in it.
	HoldsSecret func(content []byte) bool
	// Judged, the tree of the last verdict, is kept if the worktree is gone.
	Judged string
	// Salvage is for a lane that goes whatever it holds. Huge files are left out,
	// and Judged also stands in for a worktree that cannot be read. If there is no
	// other way to keep anything, Keep deletes files of the worktree to make room.
	Salvage bool
	// MakeRoom, if set, frees space outside the worktree. It is called after a try has failed.
	MakeRoom func()
}

// Kept is what Keep did. Its paths are the lane's bytes, not yet fit to print.
type Kept struct {
	// Ref is empty if there was nothing to keep.
	Ref string
	// Patch is the file that KeepAsPatch wrote in place of a ref, if any.
	Patch string
	// Ignored lists the ignored files that it holds beside the change.
	Ignored []string
	// Blanked lists the files that it holds with placeholders taken out.
	Blanked []string
	// Left lists the files that it does not hold, and directories with a trailing slash.
	Left []string
	// Secret lists the files that it does not hold because they may hold a secret.
	Secret []string
	// Unread is why a salvage could not keep all of the worktree as it is now.
	Unread error
}

// Keep puts the lane's work under a ref of the repository, where it outlives
// Remove: one commit on the base with the change and the small ignored files.
// Commits that only the lane holds become further parents. No placeholder goes
// into that commit, from where it could come to replace a real value.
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
	keep := func(read workReader) (*Kept, error) {
		try := func(from *Worktree) (*Kept, error) { return from.keepOnce(ctx, read, tips, o) }
		kept, err := w.retryOnRepoDisk(ctx, try)
		if err == nil || ctx.Err() != nil || o.MakeRoom == nil {
			return kept, err
		}
		o.MakeRoom()
		o.MakeRoom = nil // once is all that helps
		return w.retryOnRepoDisk(ctx, try)
	}
	if !w.hasFiles() {
		// A worktree that an earlier Remove took away has been kept already.
		if !fileio.Exists(w.GitDir()) || fileio.Exists(w.trashDir()) {
			return keep(treeReader(""))
		}
		return keep(treeReader(o.Judged))
	}
	kept, err := keep(filesReader(o, hugeFileSize))
	if err == nil || !o.Salvage {
		return kept, err
	}

	// The disk may be full. Each further try gives up more.
	var dropped []string
	for _, largest := range []int64{hugeFileSize, maxKeptFileSize} {
		dropped = append(dropped, w.dropBulk(ctx, largest)...)
		kept, err = keep(filesReader(o, largest))
		if err == nil {
			kept.Left = slices.Compact(slices.Sorted(slices.Values(append(kept.Left, dropped...))))
			return kept, nil
		}
	}
	unread := err
	kept, err = keep(treeReader(o.Judged))
	if err != nil && ctx.Err() == nil && w.DropWorktree() == nil {
		kept, err = keep(treeReader(o.Judged))
	}
	if err != nil {
		return nil, err
	}
	kept.Unread = unread
	return kept, nil
}

func (w *Worktree) repositoryGoneError() error {
	return fmt.Errorf("its repository %s is gone", w.Repo.CommonDir)
}

// keepWork is one try of Keep.
func (w *Worktree) keepOnce(ctx context.Context, read workReader, tips []string, o KeepOptions) (*Kept, error) {
	kept := new(Kept)
	tree, lfsObjects, err := w.treeToKeep(ctx, read, o, kept)
	switch {
	case err != nil:
		return nil, err
	case tree == "" && len(tips) == 0:
		return kept, nil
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

// treeToKeep returns the base with the work that may be kept, or "" if there is
// no such work, and the ids of the LFS objects that it points to.
func (w *Worktree) treeToKeep(ctx context.Context, read workReader, o KeepOptions, kept *Kept) (tree string, lfsObjects []string, err error) {
	deltas, err := read(ctx, w, kept)
	if err != nil {
		return "", nil, err
	}
	entries, lfsObjects, err := w.filterForKeeping(ctx, deltas, o, kept)
	if err != nil || len(entries) == 0 {
		return "", nil, err
	}
	tree, err = w.treeWith(ctx, w.Base, entries)
	return tree, lfsObjects, err
}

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

// screen reads what the deltas add. It returns the entries that may be kept,
// and the ids of the LFS objects that they point to.
func (w *Worktree) filterForKeeping(ctx context.Context, deltas []delta, o KeepOptions, kept *Kept) (entries []git.Entry, lfsObjects []string, err error) {
	blobs, err := w.inspectBlobs(ctx, deltas, o)
	if err != nil {
		return nil, nil, err
	}
	masked, maskedErr := w.Masked() // a salvage may find that record damaged
	for _, d := range deltas {
		if !d.to.present() {
			entries = append(entries, git.Entry{Path: d.path, Mode: git.ModeAbsent, OID: w.Base})
			continue
		}
		blob, entry := blobs[d.to.oid], d.to.entry(d.path)
		_, isMasked := masked[d.path]
		// Even with blanks, a copy of a .env file would be a harmful thing to get back.
		isCopy := o.IsEnvFile(path.Base(d.path)) && (blob.blanked != "" || maskedErr != nil)
		// The person may have copied one in under a name that git does not ignore.
		isSecret := blob.secret && !d.from.present() && o.IsCredentialFile(d.path)
		if isSecret {
			kept.Secret = append(kept.Secret, d.path)
			continue
		}
		if isMasked || isCopy || blob.huge && o.Salvage {
			kept.Left = append(kept.Left, d.path)
			kept.Ignored = slices.DeleteFunc(kept.Ignored, func(name string) bool { return name == d.path })
			continue
		}
		if blob.blanked != "" {
			entry.OID = blob.blanked
			kept.Blanked = append(kept.Blanked, d.path)
		}
		if blob.lfsObject != "" {
			lfsObjects = append(lfsObjects, blob.lfsObject)
		}
		entries = append(entries, entry)
	}
	return entries, lfsObjects, nil
}

// hugeFile is more than a forge takes, and no text that holds a placeholder.
const hugeFileSize = 100 << 20

// blobFacts is what matters of a blob for keeping it.
type blobInfo struct {
	huge      bool
	secret    bool   // known only for the content of a credential file
	blanked   string // the id of a copy without placeholders, if it has any
	lfsObject string // the id that it points to, if it is an LFS pointer
}

func (w *Worktree) inspectBlobs(ctx context.Context, deltas []delta, o KeepOptions) (map[string]blobInfo, error) {
	var wanted strings.Builder
	suspect := make(map[string]bool)
	for _, d := range deltas {
		if d.to.present() && d.to.mode != git.ModeSubmodule {
			wanted.WriteString(d.to.oid + "\n")
			suspect[d.to.oid] = suspect[d.to.oid] || o.IsCredentialFile(d.path)
		}
	}
	if wanted.Len() == 0 {
		return nil, nil
	}
	// The longest first, since one may be the start of another.
	placeholders := slices.SortedFunc(slices.Values(o.Placeholders), func(a, b string) int { return len(b) - len(a) })

	blobs := make(map[string]blobInfo)
	look := func(object objstream.Object) error {
		if object.Size > hugeFileSize {
			blobs[object.OID] = blobInfo{huge: true}
			return nil
		}
		content, err := io.ReadAll(object.Content)
		if err != nil {
			return err
		}
		facts := blobInfo{lfsObject: objstream.LFSTarget(content)}
		facts.secret = suspect[object.OID] && o.HoldsSecret(content)
		for _, placeholder := range placeholders {
			if bytes.Contains(content, []byte(placeholder)) {
				content = bytes.ReplaceAll(content, []byte(placeholder), nil)
			}
		}
		if int64(len(content)) != object.Size {
			facts.blanked, err = w.hostGit().WriteBlob(ctx, content)
		}
		blobs[object.OID] = facts
		return err
	}
	err := w.hostGit().WithStdin(strings.NewReader(wanted.String())).
		Piped(ctx, func(r io.Reader) error { return objstream.Read(r, look) }, "cat-file", "--batch")
	if err != nil {
		return nil, fmt.Errorf("read the lane's change: %w", err)
	}
	return blobs, nil
}
