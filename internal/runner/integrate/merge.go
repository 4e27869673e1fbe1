package integrate

import (
	"context"
	"slices"

	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/git"
)

// A merger merges the changes of lanes onto HEAD, in the temporary lane's git.
type merger struct {
	git *worktree.Worktree
	// head is the tree of HEAD.
	head string
	done map[mergeStep]git.Merged
}

// A mergeStep is the merge of one lane into one tree.
type mergeStep struct {
	into string
	lane *member
}

// A conflict is a lane that cannot be merged.
type conflict struct {
	lane  *member
	paths []string
}

func newMerger(ctx context.Context, temporary *worktree.Worktree, members []*member) (*merger, error) {
	for _, m := range members {
		if err := temporary.TakeObjects(m.tree); err != nil {
			return nil, err
		}
	}
	head, err := temporary.BaseTree(ctx)
	return &merger{git: temporary, head: head, done: map[mergeStep]git.Merged{}}, err
}

// merge returns the tree of HEAD with the lanes merged in order, or else the first conflict.
func (g *merger) merge(ctx context.Context, members []*member) (tree string, _ *conflict, err error) {
	tree = g.head
	for _, m := range members {
		if tree == g.head && m.change.Base == g.git.Base { // there is nothing to merge it with
			tree = m.change.Tree
			continue
		}
		step := mergeStep{tree, m}
		merged, known := g.done[step]
		if !known {
			if merged, err = g.git.MergeChange(ctx, tree, m.change); err != nil {
				return "", nil, err
			}
			g.done[step] = merged
		}
		if len(merged.Conflicts) > 0 {
			return "", &conflict{m, merged.Conflicts}, nil
		}
		tree = merged.Tree
	}
	return tree, nil, nil
}

// leaveOutConflicts takes out the members that cannot be merged, and those that need them. That takes no run of the checks.
func (j *Job) leaveOutConflicts(ctx context.Context, g *merger) error {
	var merged, leftOut []*member
	for _, m := range j.members {
		if blockers := common(leftOut, m.needs); len(blockers) > 0 {
			leftOut = append(leftOut, m)
			j.addClash(heldClash(m, blockers))
			continue
		}
		_, conflict, err := g.merge(ctx, append(slices.Clone(merged), m))
		switch {
		case err != nil:
			return err
		case conflict == nil:
			merged = append(merged, m)
		case m.inCheckout && !m.asked:
			// The person has merged it by hand, or committed it and edited it again. What is uncommitted counts as theirs.
			j.dropNeed(m)
		default:
			rivals, err := rivalsOf(ctx, g, conflict, merged)
			if err != nil {
				return err
			}
			leftOut = append(leftOut, m)
			j.addClash(conflictClash(conflict, rivals))
		}
	}
	j.members = merged
	j.Result.InCheckout = idsOf(inCheckout(merged))
	return nil
}

func (j *Job) dropNeed(dropped *member) {
	for _, m := range j.members {
		m.needs = slices.DeleteFunc(m.needs, func(need *member) bool { return need == dropped })
	}
}

// rivalsOf returns those of the merged lanes that a lane conflicts with, or none if it conflicts with HEAD itself.
func rivalsOf(ctx context.Context, g *merger, c *conflict, merged []*member) (rivals []*member, err error) {
	conflictsWith := func(others ...*member) (bool, error) {
		_, found, err := g.merge(ctx, append(common(merged, slices.Concat(c.lane.needs, others)), c.lane))
		return found != nil && found.lane == c.lane, err
	}
	if alone, err := conflictsWith(); err != nil || alone {
		return nil, err
	}
	for _, other := range merged {
		conflicts, err := conflictsWith(append(slices.Clone(other.needs), other)...)
		if err != nil {
			return nil, err
		}
		if conflicts && len(common(rivals, other.needs)) == 0 {
			rivals = append(rivals, other)
		}
	}
	if len(rivals) == 0 { // it takes several of them
		return merged, nil
	}
	return rivals, nil
}

// common returns the members of a that are in b too, in a's order.
func common(a, b []*member) []*member {
	return slices.DeleteFunc(slices.Clone(a), func(m *member) bool { return !slices.Contains(b, m) })
}

func inCheckout(members []*member) []*member {
	return slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return !m.inCheckout })
}
