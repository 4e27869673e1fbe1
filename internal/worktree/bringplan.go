package worktree

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/laneward/laneward/internal/util/lists"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// A bringPlan is what BringTo has to do to the worktree's files.
type bringPlan struct {
	before  *Evidence
	deletes []string
	// entries are to be checked out, and given to be written again as Create wrote them.
	entries []git.Entry
	given   []string
	// replaceable has the files that hold nothing of the person's.
	replaceable map[string]fileState
}

// plan compares the worktree with the tree.
func (b *bringer) plan(ctx context.Context) (*bringPlan, error) {
	// The states are read before the scan. A file that the person saves at any later
	// moment then differs from its state, and is set aside.
	states, err := b.readStates(ctx)
	if err != nil {
		return nil, err
	}
	plan := &bringPlan{replaceable: states}
	if plan.before, err = b.w.Evidence(ctx); err != nil {
		return nil, err
	}
	have, err := b.w.changedVersions(ctx, plan.before.Tree)
	if err != nil {
		return nil, err
	}
	setup := b.w.loadSetupFiles()
	for name := range states {
		version, changed := have[name]
		_, inBaseline := b.base.Files[name]
		_, bySetup := setup[name]
		isLanes := changed && slices.Contains(b.earlier[name], version)
		isUntouched := !changed && (inBaseline || bySetup)
		if !isLanes && !isUntouched {
			delete(states, name)
		}
	}
	paths := maps.Clone(have)
	maps.Copy(paths, b.want)
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		version, changed := have[name]
		wanted, inTree := b.want[name]
		switch {
		case changed && inTree && version == wanted, b.base.isOutside(name):
		case inTree:
			plan.put(name, wanted)
		case b.canRestoreGiven(name):
			plan.given = append(plan.given, name)
		default:
			plan.put(name, git.Version{Mode: b.base.Files[name].Mode, OID: b.base.Files[name].OID})
		}
	}
	return plan, nil
}

// readStates reads the files at the paths that the tree or an earlier one changes.
func (b *bringer) readStates(ctx context.Context) (map[string]fileState, error) {
	root, err := b.w.openRoot()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	names := slices.AppendSeq(slices.Collect(maps.Keys(b.want)), maps.Keys(b.earlier))
	states := make(map[string]fileState, len(names))
	for name := range lists.Set(names) {
		if states[name], _, err = b.w.stateOfOwn(ctx, root, b.base, name); err != nil {
			return nil, err
		}
	}
	return states, nil
}

// canRestoreGiven reports whether name is a given file, and the tree has no file above or beneath it.
func (b *bringer) canRestoreGiven(name string) bool {
	if _, given := b.base.Masked[name]; !given {
		return false
	}
	for other, version := range b.want {
		if version.Present() && (fileio.Within(name, other) || fileio.Within(other, name)) {
			return false
		}
	}
	return true
}

// put plans for name to have version, which may be absent.
func (p *bringPlan) put(name string, version git.Version) {
	if version.Present() {
		p.entries = append(p.entries, version.Entry(name))
	} else {
		p.deletes = append(p.deletes, name)
	}
}

// puts lists the paths that get a file.
func (p *bringPlan) puts() []string {
	names := slices.Clone(p.given)
	for _, e := range p.entries {
		names = append(names, e.Path)
	}
	return names
}

func (p *bringPlan) isEmpty() bool { return len(p.deletes)+len(p.entries)+len(p.given) == 0 }

// keepOnlyUnwanted takes the tree's own files out of a second plan. They have been written
// once, so any that is missing was a hazard.
func (p *bringPlan) keepOnlyUnwanted(want map[string]git.Version) {
	p.entries = slices.DeleteFunc(p.entries, func(e git.Entry) bool { return want[e.Path].Present() })
}

func (p *bringPlan) changesIgnoreRules() bool {
	isRules := func(name string) bool { return path.Base(name) == ".gitignore" }
	return slices.ContainsFunc(slices.Concat(p.deletes, p.puts()), isRules)
}
