package worktree

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// broughtRecord lists the trees that the worktree may hold files of: the one that
// was last sent or brought, and any that BringTo has begun since.
const broughtRecord = "brought"

// BringTo makes the worktree's Evidence exactly tree. It writes as a lane would, between Lend
// and Reclaim. No container may have the worktree. If it is interrupted, it can be called again.
//
// A file that is as neither tree, the base, nor the tree that was last sent or
// brought has it is the person's, and goes to the quarantine. Ignored
// files stay, unless they are in the way. setAside has what was moved, with Reclaim's hazards,
// and is returned after an error too.
//
// The Tree of the returned Evidence differs from tree only if a hazard was moved, or if tree
// holds something that a worktree cannot.
func (w *Worktree) BringTo(ctx context.Context, tree string) (evidence *Evidence, setAside []Hazard, err error) {
	if setAside, err = w.Reclaim(ctx); err != nil { // an interrupted call leaves it lent
		return nil, setAside, err
	}
	b, err := w.beginBringing(ctx, tree)
	if err != nil {
		return nil, setAside, err
	}
	evidence, err = b.run(ctx)
	return evidence, append(setAside, b.setAside...), err
}

// A bringer holds the state of one call of BringTo.
type bringer struct {
	w    *Worktree
	base *baseline
	tree string
	// want has what tree has at each path where it differs from the base.
	want map[string]git.Version
	// earlier has, by path, the versions that the lane's earlier trees have there.
	earlier  map[string][]git.Version
	setAside []Hazard
}

// beginBringing reads the trees, and records that files of tree may be in the worktree from now on.
func (w *Worktree) beginBringing(ctx context.Context, tree string) (b *bringer, err error) {
	b = &bringer{w: w, tree: tree, earlier: map[string][]git.Version{}}
	if b.base, err = w.loadBaseline(); err != nil {
		return nil, err
	}
	if b.want, err = w.changedVersions(ctx, tree); err != nil {
		return nil, err
	}
	var trees []string
	w.loadRecord(broughtRecord, &trees)
	for _, earlier := range trees {
		// If a power cut has damaged that tree, its files are taken for the person's, and so are kept.
		versions, _ := w.changedVersions(ctx, earlier)
		for name, version := range versions {
			b.earlier[name] = append(b.earlier[name], version)
		}
	}
	if slices.Contains(trees, tree) {
		return b, context.Cause(ctx)
	}
	return b, w.storeRecord(broughtRecord, append(trees, tree))
}

func (b *bringer) run(ctx context.Context) (*Evidence, error) {
	// The earlier marks stay until the earlier files are gone, or an ignore rule could hide one of those.
	adopted := b.adoptedPaths()
	both := maps.Clone(adopted)
	maps.Copy(both, b.base.Adopted)
	if err := b.w.setAdopted(both); err != nil {
		return nil, err
	}
	plan, err := b.plan(ctx)
	if err != nil {
		return nil, err
	}
	evidence := plan.before
	if !plan.isEmpty() {
		if evidence, err = b.write(ctx, plan); err != nil {
			return nil, err
		}
	}
	// A new .gitignore can bring files to light that were ignored until now.
	if evidence.Tree != b.tree && plan.changesIgnoreRules() {
		if plan, err = b.plan(ctx); err != nil {
			return nil, err
		}
		plan.keepOnlyUnwanted(b.want)
		if evidence, err = b.write(ctx, plan); err != nil {
			return nil, err
		}
	}
	if err := b.w.setAdopted(adopted); err != nil {
		return nil, err
	}
	return evidence, b.w.storeRecord(broughtRecord, []string{b.tree})
}

// adoptedPaths returns the paths that the tree adds, with the directories above them.
func (b *bringer) adoptedPaths() map[string]bool {
	var added []git.Delta
	for name, version := range b.want {
		if version.Present() && !b.base.Files[name].tracked() && !b.base.isOutside(name) {
			added = append(added, git.Delta{Path: name, To: version})
		}
	}
	return b.base.adopting(added).Adopted
}

// setAdopted replaces the baseline's Adopted.
func (w *Worktree) setAdopted(paths map[string]bool) error {
	base, err := w.loadBaseline()
	if err != nil || maps.Equal(base.Adopted, paths) {
		return err
	}
	marked := *base
	marked.Adopted = paths
	return w.saveBaseline(&marked)
}

// adopting returns a copy of b in which no ignore rule applies to the paths that deltas add.
func (b *baseline) adopting(deltas []git.Delta) *baseline {
	marked := *b
	marked.Adopted = map[string]bool{}
	for _, d := range deltas {
		if d.From.Present() {
			continue
		}
		marked.Adopted[d.Path] = true
		for dir := range fileio.Parents(d.Path) {
			marked.Adopted[dir] = true
		}
	}
	return &marked
}

// write carries out a plan, and returns the Evidence afterwards.
func (b *bringer) write(ctx context.Context, plan *bringPlan) (*Evidence, error) {
	staged, remove, err := b.w.checkOutToTempDir(ctx, b.base, plan.entries)
	if err != nil {
		return nil, err
	}
	defer remove()
	for _, name := range plan.given {
		if err := b.base.writeMasked(staged, name); err != nil {
			return nil, err
		}
	}
	moveErr := b.lendAndMove(ctx, plan, staged.Name())
	hazards, reclaimErr := b.w.Reclaim(context.WithoutCancel(ctx))
	b.setAside = append(b.setAside, hazards...)
	if err := errors.Join(moveErr, reclaimErr); err != nil {
		return nil, err
	}
	return b.w.Evidence(ctx)
}

// lendAndMove lends the worktree, and renames the staged files into it. Each file is
// thus whole at every moment. The caller must call Reclaim.
func (b *bringer) lendAndMove(ctx context.Context, plan *bringPlan, staged string) error {
	if err := b.w.Lend(-1, -1); err != nil {
		return err
	}
	root, err := b.w.openRoot()
	if err != nil {
		return err
	}
	defer root.Close()
	// Lend gave each submodule a .git file, which would be in the way of deleting or replacing it.
	if err := removeSubmoduleGitFiles(root, b.base.Submodules); err != nil {
		return err
	}
	for _, name := range plan.deletes {
		if b.base.Files[name].Mode == git.ModeSubmodule && fileio.IsDir(root, name) {
			_ = root.Remove(name) // it fails if the directory has files, which have their own turn
		}
	}
	q := &quarantiner{w: b.w, root: root}
	mover := &fileMover{from: staged, replaceable: plan.replaceable, q: q, why: "was changed here while the lane worked elsewhere"}
	err = mover.run(ctx, plan.deletes, plan.puts())
	b.setAside = append(b.setAside, q.hazards...)
	if err != nil {
		return err
	}
	return b.w.forgetSetupFiles(maps.Keys(b.want))
}
