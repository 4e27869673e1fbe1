// Package judge gives a verdict on a git tree: whether the change stays within
// the owned paths, and whether the checks pass on a clean copy of it.
//
// It knows no lane, lock or store. Fill in a Judge, then call Worktree to judge
// a worktree as it is now, or Tree to judge any tree on the same base.
package judge

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/judge/testfiles"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree"
)

// Rules are what a tree is judged by.
type Rules struct {
	Owned    ownership.Owned
	ReadOnly bool
	// Protected returns the paths that are owned only by name, given the base's
	// symbolic links. If it is nil, they are those of ownership.DefaultProtected.
	Protected func(links map[string]string) ownership.Protected
	// OwnCommand, if set, begins the command that a reason offers for owning a path.
	OwnCommand string

	// Setup and then Migrate run before the checks, each within SetupTimeout.
	Setup        [][]string
	Migrate      [][]string
	SetupTimeout time.Duration
	Checks       []lane.CheckConfig

	// TestPaths names the tests; nil stands for the default.
	TestPaths []string
	// MayEditTests skips the second run of the checks, on the base's versions of the edited tests.
	MayEditTests bool

	// Conflict, if set, is what a rebase could not merge. A tree that still has its markers fails, and is not checked.
	Conflict *lane.Conflict

	// Agent is what the agent was seen to do. Its reasons count against the tree,
	// and work that it did not finish is not checked. The zero value objects to nothing.
	Agent lane.AgentResult
}

// Judge judges trees that are based on Git.Base.
type Judge struct {
	Rules Rules
	// Git holds the base and the objects of the trees.
	Git *worktree.Worktree
	// StartCopy starts a container that holds a clean copy of tree and nothing that
	// an agent wrote. It may fail with a *container.SetupError.
	StartCopy func(ctx context.Context, tree string) (*container.Container, error)
	// UseWholeCopies, if set, has StartCopy write every file from now on, in place of laying
	// the change over a shared copy of the base. It reports whether that makes a difference.
	UseWholeCopies func() bool
	// BaseResultsFile, if set, returns the file that caches how the checks do on the base.
	BaseResultsFile func(context.Context) (string, error)
	// Traffic, if set, returns a number that grows whenever a container tries to use the network.
	Traffic func() int64
	// BeforeChecks, if set, is called once it is certain that the checks will run.
	BeforeChecks func() error
	Say          progress.Printer
}

// Worktree judges the files that are in Git's worktree now. No container may be
// writing to it. It also returns the protected paths that it went by.
func (j *Judge) Worktree(ctx context.Context) (*lane.Verdict, ownership.Protected, error) {
	evidence, err := j.Git.Evidence(ctx)
	if errors.Is(err, worktree.ErrTooLarge) {
		return j.tooLarge(err), j.Rules.protected(nil), nil
	} else if err != nil {
		return nil, nil, err
	}
	v, protected, err := j.Tree(ctx, evidence.Tree, evidence.Paths())
	if err != nil {
		return nil, nil, err
	}
	v.Reasons = append(v.Reasons, outsideCone(evidence.OutsideCone)...)
	v.Fingerprint = evidence.Fingerprint
	v.Renamed, v.Added, v.Deleted = evidence.Renamed, evidence.Added, evidence.Deleted
	v.Unjudged, v.Ignored = evidence.Unjudged, evidence.Ignored
	return v, protected, nil
}

// tooLarge returns the verdict on a change that cannot be made into a tree.
func (j *Judge) tooLarge(why error) *lane.Verdict {
	reason := lane.Reason{Kind: lane.KindOwnership, Detail: why.Error()}
	return &lane.Verdict{Reasons: append(slices.Clone(j.Rules.Agent.Reasons), reason), Checks: j.skippedChecks()}
}

// Tree judges a git tree. It also returns the protected paths that it went by.
//
// changed must list every path at which tree differs from the base, because
// ownership is judged by that list alone. Git.ChangedPaths gives one.
func (j *Judge) Tree(ctx context.Context, tree string, changed []string) (*lane.Verdict, ownership.Protected, error) {
	change, err := j.Git.Compare(ctx, tree)
	if err != nil {
		return nil, nil, err
	}
	defer change.Close()
	read, err := j.readTree(ctx, change, tree, changed)
	if err != nil {
		return nil, nil, err
	}
	v, protected := read.verdict, read.protected
	if len(j.Rules.Checks) == 0 || !j.Rules.Agent.Finished() || read.hasConflicts {
		return v, protected, nil
	}

	if j.BeforeChecks != nil {
		if err := j.BeforeChecks(); err != nil {
			return nil, nil, err
		}
	}
	run, err := j.runChecks(ctx, tree, "")
	if err != nil {
		return nil, nil, err
	}
	if run.FailedACheck() {
		if err := j.compareWithBase(ctx, run, len(changed) == 0); err != nil {
			return nil, nil, err
		}
	}
	v.Checks = run.Checks
	v.Reasons = append(v.Reasons, run.Reasons...)
	if len(v.Reasons) == 0 {
		if err := j.tryBaseTests(ctx, change, read.edits, &v.Tests); err != nil {
			return nil, nil, err
		}
	}
	return v, protected, nil
}

// A reading is all that a tree shows without a container.
type reading struct {
	// verdict has every check as skipped.
	verdict      *lane.Verdict
	protected    ownership.Protected
	edits        testfiles.Edits
	hasConflicts bool
}

func (j *Judge) readTree(ctx context.Context, change *worktree.Comparison, tree string, changed []string) (reading, error) {
	edits, err := j.findTestEdits(ctx, change)
	if err != nil {
		return reading{}, err
	}
	conflicts, err := Conflicts(ctx, j.Git, tree, j.Rules.Conflict)
	if err != nil {
		return reading{}, err
	}
	protected := j.Rules.protected(change.BaseLinks)
	unowned := j.Rules.Ownership(withoutNote(changed, conflicts), protected, change.Submodules)
	v := &lane.Verdict{
		Tree: tree, Base: j.Git.Base, Changed: changed, EmptySubmodules: change.EmptySubmodules,
		Reasons: slices.Concat(j.Rules.Agent.Reasons, conflicts, unowned),
		Checks:  j.skippedChecks(),
		Tests:   lane.TestEdits{Paths: edits.Paths, Digest: edits.Digest},
	}
	return reading{verdict: v, protected: protected, edits: edits, hasConflicts: len(conflicts) > 0}, nil
}
