package lane

import (
	"cmp"
	"slices"
	"time"
)

// The methods here record facts about a lane's files and surroundings. None changes its status.

// FinishCreating records that the lane is whole, so that it is listed and may start.
func (l *Lane) FinishCreating() { l.Partial = false }

// SetMasked records how many values the lane's .env files hide.
func (l *Lane) SetMasked(count int) { l.Masked = count }

// SetSpec replaces what is asked of the lane.
func (l *Lane) SetSpec(spec Spec) { l.Spec = spec }

// ChangeTask records that the agent's finished work was for another task, so
// that the next run starts the agent and does not go straight to a verdict.
func (l *Lane) ChangeTask() { l.Judging = false }

// MoveBase puts the lane on a base that holds the changes of the lanes that it
// comes after. Its worktree is made again, so setup and the migration are due again.
func (l *Lane) MoveBase(base string) {
	l.Origin = l.AskedBase()
	l.Base = base
	l.Installs, l.SetUp, l.Migrated = nil, "", false
}

// AskedBase is the commit that the person asked the lane to start from.
func (l *Lane) AskedBase() string { return cmp.Or(l.Origin, l.Base) }

// StartFromUncommitted makes the lane's base a commit of the checkout's uncommitted changes.
func (l *Lane) StartFromUncommitted(commit string) { l.Base, l.Dirty = commit, true }

// MarkStacked records that the lane has taken in the lanes that it comes after.
func (l *Lane) MarkStacked() { l.Stacked = true }

// Relocate records where the lane's checkout and repository are now.
func (l *Lane) Relocate(checkout, repository string) {
	l.Checkout, l.Repository = checkout, repository
}

// SetPolicyBase makes the lane ignore the changes of policy up to version.
func (l *Lane) SetPolicyBase(version int64) { l.PolicyBase = version }

// PinTo ties the lane to the settings and the tree of a bundle.
func (l *Lane) PinTo(pin Pin) { l.Pin = &pin }

// MarkSetUp records that setup has succeeded in the worktree, by that recipe.
func (l *Lane) MarkSetUp(recipe string) { l.SetUp = recipe }

// ForgetSetup makes setup run again before the next attempt.
func (l *Lane) ForgetSetup() { l.SetUp = "" }

// UseInstalls records which installed layers lie beneath the lane's worktree and HOME.
// If they are others than before, setup is due again.
func (l *Lane) UseInstalls(names []string) {
	if !slices.Equal(l.Installs, names) {
		l.Installs, l.SetUp = names, ""
	}
}

// UseSnapshot records which downloads lie beneath the lane's HOME.
func (l *Lane) UseSnapshot(name string) { l.Snapshot = name }

// ForgetSnapshot records that those downloads were deleted, so that setup is due again.
func (l *Lane) ForgetSnapshot() { l.Snapshot, l.SetUp = "", "" }

// SetMigrated records whether the lane's own database has been migrated.
func (l *Lane) SetMigrated(migrated bool) { l.Migrated = migrated }

// SetUnenforced records the limits that the host could not enforce on the agent.
func (l *Lane) SetUnenforced(limits []string) { l.Unenforced = limits }

// SetPublished records the host ports that lead into the lane now.
func (l *Lane) SetPublished(ports []Published) { l.Published = ports }

// MarkUnflushed records that the worktree is written from now on, in that boot of the host.
func (l *Lane) MarkUnflushed(boot string, now time.Time) {
	l.Boot = boot
	if l.Unflushed.IsZero() {
		l.Unflushed = now.UTC()
	}
}

// MarkFlushed records that all of the worktree is on the disk, as of that boot of the host.
func (l *Lane) MarkFlushed(boot string) { l.Boot, l.Unflushed = boot, time.Time{} }
