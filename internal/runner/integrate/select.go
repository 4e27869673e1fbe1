package integrate

import (
	"context"
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner/apply"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/taken"
)

// A member is a lane that takes part in an integration.
type member struct {
	lane *lane.Lane
	tree *worktree.Worktree
	// change is the lane's own change, as it is merged.
	change worktree.JudgedChange
	// replaces holds the version of the change that was applied before a revision, if there is one.
	replaces []worktree.JudgedChange
	// asked is false for a lane that takes part only because it is inCheckout.
	asked bool
	// inCheckout says that it is applied and not committed, so that any result in the checkout will hold it.
	inCheckout bool
	// needs are the members that it comes after, directly or not.
	needs []*member
	// withheld has the flags that it was judged with, and that the checks now run without.
	withheld []string
}

func idsOf(members []*member) []string {
	ids := []string{}
	for _, m := range members {
		ids = append(ids, m.lane.ID)
	}
	return ids
}

func lanesOf(members []*member) (lanes []*lane.Lane) {
	for _, m := range members {
		lanes = append(lanes, m.lane)
	}
	return lanes
}

// Select chooses the lanes: those with the ids, or else all that are completed and not applied. A named
// lane that cannot be integrated is an error, and any other is skipped.
func (j *Job) Select(ctx context.Context, ids []string) error {
	head, err := j.Into.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	j.Result = newResult(head, j.Into.Root)
	judged, err := j.judgedLanes(ctx)
	if err != nil {
		return err
	}
	if j.applied, err = j.findApplied(ctx, judged); err != nil {
		return err
	}
	uncommitted, err := j.Into.UncommittedPaths(ctx)
	if err != nil {
		return err
	}
	named := len(ids) > 0
	asked := slices.DeleteFunc(slices.Clone(judged), func(l *lane.Lane) bool { return l.Status != lane.Completed })
	if named {
		if asked, err = j.namedLanes(ctx, ids); err != nil {
			return err
		}
	}

	for _, l := range judged {
		if err := j.addIfInCheckout(ctx, l, uncommitted); err != nil {
			return err
		}
	}
	for _, l := range asked {
		err := j.addAsked(ctx, l, named)
		if fault.IsInput(err) && !named {
			j.skip(l.ID, fault.Line(err, "; "))
		} else if err != nil {
			return err
		}
	}
	if err := j.order(ctx, named); err != nil {
		return err
	}
	j.Result.Lanes = idsOf(askedOf(j.members))
	if !j.HasLanes() {
		j.concludeWithNoLanes()
	}
	return nil
}

func askedOf(members []*member) []*member {
	return slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return !m.asked })
}

// judgedLanes returns the repository's lanes that have a judged tree, oldest first.
func (j *Job) judgedLanes(ctx context.Context) ([]*lane.Lane, error) {
	all, err := j.Supervisor.Store.List(ctx)
	return slices.DeleteFunc(all, func(l *lane.Lane) bool {
		return l.Repository != j.Into.CommonDir || l.Pin != nil || l.Verdict == nil || l.Verdict.Tree == ""
	}), err
}

// namedLanes returns the lanes with these ids, each once. They must be completed.
func (j *Job) namedLanes(ctx context.Context, ids []string) (lanes []*lane.Lane, err error) {
	for i, id := range ids {
		if slices.Contains(ids[:i], id) {
			continue
		}
		l, err := j.Supervisor.Recovery.Get(ctx, id)
		if err != nil {
			return nil, err
		}
		if l.Status != lane.Completed {
			return nil, fault.Input("lane %s is %s, not completed", id, l.Status).Hint("laneward show %s says why", id)
		}
		lanes = append(lanes, l)
	}
	return lanes, nil
}

// addIfInCheckout makes a member of a lane that has been applied and not committed.
func (j *Job) addIfInCheckout(ctx context.Context, l *lane.Lane, uncommitted []string) error {
	isUncommitted := func(name string) bool {
		_, found := slices.BinarySearch(uncommitted, name)
		return found
	}
	if !j.applied[l.ID] || !slices.ContainsFunc(l.Verdict.Changed, isUncommitted) {
		return nil
	}
	m, err := j.newMember(ctx, l)
	if err != nil {
		return context.Cause(ctx) // a damaged lane must not hold up the others; its files count as the person's edits
	}
	lacking, err := m.tree.PathsLacking(ctx, m.change, j.Result.Base)
	if err != nil || len(lacking) == 0 {
		return context.Cause(ctx)
	}
	// A file that lacks the change and has no uncommitted edit shows that it was committed, and edited since.
	if slices.ContainsFunc(lacking, func(name string) bool { return !isUncommitted(name) }) {
		return nil
	}
	m.inCheckout = true
	j.members = append(j.members, m)
	return nil
}

// addAsked makes a member of a completed lane, unless it has nothing to add.
func (j *Job) addAsked(ctx context.Context, l *lane.Lane, named bool) error {
	if m := j.member(l.ID); m != nil {
		m.asked = named
		return nil
	}
	if j.applied[l.ID] {
		if named {
			j.skip(l.ID, "its change is already applied")
		}
		return nil
	}
	if _, err := apply.CheckJudged(ctx, l, files.Worktree(j.Supervisor.Dirs, l), j.Into); err != nil {
		return err
	}
	m, err := j.newMember(ctx, l)
	if err != nil {
		return err
	}
	// A revision may have taken back all that an earlier apply copied.
	if len(l.Verdict.Changed) == 0 && len(m.replaces) == 0 {
		if named {
			j.skip(l.ID, "it changed nothing")
		}
		return nil
	}
	m.asked = true
	j.members = append(j.members, m)
	return j.warnOfPlaceholders(ctx, m)
}

func (j *Job) newMember(ctx context.Context, l *lane.Lane) (*member, error) {
	m := &member{lane: l, tree: files.Worktree(j.Supervisor.Dirs, l)}
	var err error
	if m.change, err = m.tree.OwnChange(ctx, l.Verdict.Tree); err != nil {
		return nil, err
	}
	earlier, found := m.tree.AppliedBefore(ctx, l.Verdict.Tree, j.Into)
	if !found {
		return m, nil
	}
	m.replaces = []worktree.JudgedChange{earlier}
	// If HEAD has the earlier version, only what the lane has changed since is left to merge.
	lacking, err := m.tree.PathsLacking(ctx, earlier, j.Result.Base)
	if err == nil && len(lacking) == 0 && earlier.Base == m.change.Base {
		m.change.Base = earlier.Tree
	}
	return m, err
}

// warnOfPlaceholders names the lane's edits to the files that it was given, which never leave it.
func (j *Job) warnOfPlaceholders(ctx context.Context, m *member) error {
	if m.change.Tree == m.lane.Verdict.Tree {
		return nil
	}
	paths, err := m.tree.ChangedPaths(ctx, m.change.Tree, m.lane.Verdict.Tree)
	if err == nil {
		j.Say.Warn("left out of lane %s, which had only placeholders or a copy there: %s; make those edits in your own files", m.lane.ID, plain.Some(paths))
	}
	return err
}

// findApplied says, by id, whether the checkout or its history has the judged change of each lane.
// Looking also records the applies that the person has undone, as must happen before another apply.
func (j *Job) findApplied(ctx context.Context, lanes []*lane.Lane) (map[string]bool, error) {
	standings, err := taken.Standings(ctx, j.Into, files.JudgedTrees(j.Supervisor.Dirs, j.Into.CommonDir, lanes))
	applied := map[string]bool{}
	for i, standing := range standings {
		applied[lanes[i].ID] = standing.Applied
	}
	return applied, err
}

// member returns the member with that id, or nil.
func (j *Job) member(id string) *member {
	if i := slices.IndexFunc(j.members, func(m *member) bool { return m.lane.ID == id }); i >= 0 {
		return j.members[i]
	}
	return nil
}

func (j *Job) skip(id, why string) {
	j.Result.Skipped = append(j.Result.Skipped, report.Skipped{ID: id, Why: why})
}
