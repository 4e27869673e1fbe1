package worktree

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"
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
	// Judged, the tree of the last verdict, is kept if the worktree is gone.
	Judged string
	// Salvage is for a lane that goes whatever it holds. Huge files are left out,
	// and Judged also stands in for a worktree that cannot be read.
	Salvage bool
}

// Kept is what Keep did. Its paths are the lane's bytes, not yet fit to print.
type Kept struct {
	// Ref is empty if there was nothing to keep.
	Ref string
	// Ignored lists the ignored files that it holds beside the change.
	Ignored []string
	// Blanked lists the files that it holds with placeholders taken out.
	Blanked []string
	// Left lists the files that it does not hold, and directories with a trailing slash.
	Left []string
	// Unread is why a salvage could not keep all of the worktree as it is now.
	Unread error
}

// Keep puts the lane's work under a ref of the repository, where it outlives
// Remove: one commit on the base with the change and the small ignored files.
// Commits that only the lane holds become further parents. No placeholder goes
// into that commit, from where it could come to replace a real value.
func (w *Worktree) Keep(ctx context.Context, o KeepOptions) (*Kept, error) {
	kept := new(Kept)
	if !fileio.Exists(w.Repo.CommonDir) {
		return kept, nil
	}
	tips, err := w.unmergedTips(ctx)
	if err != nil {
		return nil, err
	}
	var deltas []delta
	if w.hasFiles() {
		deltas, err = w.workToKeep(ctx, kept)
	}
	if err != nil && !o.Salvage {
		return nil, err
	}
	// A worktree that an earlier Remove took away has been kept already.
	lost := !w.hasFiles() && fileio.Exists(w.GitDir()) && !fileio.Exists(w.trash())
	kept.Unread = err
	if lost || err != nil && len(deltas) == 0 {
		deltas, _ = w.deltasTo(ctx, o.Judged) // there may be no verdict
	}

	entries, lfsObjects, err := w.screen(ctx, deltas, o, kept)
	if err != nil {
		return nil, err
	}
	if len(entries)+len(tips) == 0 {
		return kept, nil
	}
	if len(entries) == 0 {
		kept.Ref, err = w.keepTree(ctx, tips[0]+"^{tree}", tips)
		return kept, err
	}
	tree, err := w.treeWith(ctx, w.Base, entries)
	if err != nil {
		return nil, err
	}
	if err := w.giveObjects(ctx, tree, lfsObjects); err != nil {
		return nil, err
	}
	kept.Ref, err = w.keepTree(ctx, tree, tips)
	return kept, err
}

func (w *Worktree) unmergedTips(ctx context.Context) ([]string, error) {
	tips, err := w.tips(ctx)
	if err != nil {
		return nil, err
	}
	commits, err := w.unmerged(ctx, tips)
	if len(commits) == 0 {
		return nil, err
	}
	return tips, err
}

// workToKeep returns the lane's change, and its small ignored files as additions.
// If only those cannot be read, it returns the change with the error.
func (w *Worktree) workToKeep(ctx context.Context, kept *Kept) ([]delta, error) {
	ev, err := w.Evidence(ctx)
	if err != nil {
		return nil, err
	}
	deltas, err := w.deltasTo(ctx, ev.Tree)
	if err != nil || len(ev.Ignored)+len(ev.Unjudged) == 0 {
		return deltas, err
	}
	ignored, left, err := w.smallIgnored(ctx)
	if err != nil {
		return deltas, err
	}
	kept.Left = left
	for _, d := range ignored {
		kept.Ignored = append(kept.Ignored, d.path)
	}
	return append(deltas, ignored...), nil
}

// screen reads what the deltas add. It returns the entries that may be kept,
// and the ids of the LFS objects that they point to.
func (w *Worktree) screen(ctx context.Context, deltas []delta, o KeepOptions, kept *Kept) (entries []git.Entry, lfsObjects []string, err error) {
	blobs, err := w.inspect(ctx, deltas, o.Placeholders)
	if err != nil {
		return nil, nil, err
	}
	masked, maskedErr := w.Masked() // a salvage may find that record damaged
	for _, d := range deltas {
		if !d.to.present() {
			entries = append(entries, git.Entry{Path: d.path, Mode: git.ModeAbsent, OID: w.Base})
			continue
		}
		blob, entry := blobs[d.to.oid], d.to.at(d.path)
		_, isMasked := masked[d.path]
		// Even with blanks, a copy of a .env file would be a harmful thing to get back.
		isCopy := o.IsEnvFile(filepath.Base(d.path)) && (blob.blanked != "" || maskedErr != nil)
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
const hugeFile = 100 << 20

// blobFacts is what matters of a blob for keeping it.
type blobFacts struct {
	huge      bool
	blanked   string // the id of a copy without placeholders, if it has any
	lfsObject string // the id that it points to, if it is an LFS pointer
}

func (w *Worktree) inspect(ctx context.Context, deltas []delta, placeholders []string) (map[string]blobFacts, error) {
	var wanted strings.Builder
	for _, d := range deltas {
		if d.to.present() && d.to.mode != git.ModeSubmodule {
			wanted.WriteString(d.to.oid + "\n")
		}
	}
	if wanted.Len() == 0 {
		return nil, nil
	}
	// The longest first, since one may be the start of another.
	placeholders = slices.SortedFunc(slices.Values(placeholders), func(a, b string) int { return len(b) - len(a) })

	blobs := make(map[string]blobFacts)
	look := func(o objstream.Object) error {
		if o.Size > hugeFile {
			blobs[o.OID] = blobFacts{huge: true}
			return nil
		}
		content, err := io.ReadAll(o.Content)
		if err != nil {
			return err
		}
		facts := blobFacts{lfsObject: objstream.LFSTarget(content)}
		for _, placeholder := range placeholders {
			if bytes.Contains(content, []byte(placeholder)) {
				content = bytes.ReplaceAll(content, []byte(placeholder), nil)
			}
		}
		if int64(len(content)) != o.Size {
			facts.blanked, err = w.private().WriteBlob(ctx, content)
		}
		blobs[o.OID] = facts
		return err
	}
	err := w.private().Feed(strings.NewReader(wanted.String())).
		Piped(ctx, func(r io.Reader) error { return objstream.Read(r, look) }, "cat-file", "--batch")
	if err != nil {
		return nil, fmt.Errorf("read the lane's change: %w", err)
	}
	return blobs, nil
}
