package recovery

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree"
)

// mayHavePowerCutDamage reports whether the lane has to be examined. Every lane is examined
// once after each reboot, because only its files show whether the shutdown was clean.
func (r *Recoverer) mayHavePowerCutDamage(l *lane.Lane) bool {
	rebooted := l.Boot != "" && l.Boot != store.ThisBoot()
	// Nothing can be made again without the repository, so the repair waits until that is found.
	return (rebooted || files.Worktree(r.Dirs, l).NeedsRepair()) && dirtree.MayExist(l.Repository)
}

// repairPowerCut repairs what a power cut did to the lane, and takes back whatever its
// record says of files that were lost. No container may be using the worktree.
func (r *Recoverer) repairPowerCut(ctx context.Context, locked *store.Locked) error {
	l, tree := locked.Lane, locked.Tree
	if possible, err := tree.CanRepair(ctx); err != nil || !possible {
		return err // it waits until the base is fetched, or the lane's own repository is found
	}
	damage, err := r.mendWorktree(ctx, locked)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return fault.Host("%w, and cannot be made again: %w", worktree.ErrDamaged, err).
			Hint("put that right and try again; or take what you need from %s, then: laneward rm --force %s", tree.Path(), l.ID)
	}
	slog.Debug("looked for a power cut", "lane", l.ID, "cut", damage.PowerCut, "damaged", damage.Found())
	if l.Job != nil {
		l.DoubtTree() // its pod still has all of the work
	}
	if damage.PowerCut {
		l.ForgetSetup() // setup writes mostly ignored files, and nothing shows whether those are whole
		if err := r.uncoverInstalls(ctx, locked); err != nil {
			return err
		}
	}
	if damage.Found() {
		r.Progress.Warn(l.ID, describeDamage(damage))
		for _, file := range damage.Emptied {
			r.Progress.Warn(l.ID, DescribeHazard(file))
		}
		if err := r.withdrawVerdict(ctx, l, damage); err != nil {
			return err
		}
		if err := locked.FlushFiles(); err != nil {
			return err
		}
	} else if err := tree.MarkFlushed(); err != nil { // what a new boot reads is on the disk
		return err
	}
	if err := locked.SaveFlushed(); err != nil {
		return err
	}
	tree.RenewCanary() // or the next reboot would be taken for this cut
	return nil
}

func (r *Recoverer) mendWorktree(ctx context.Context, locked *store.Locked) (worktree.Damage, error) {
	l := locked.Lane
	cut := worktree.RepairOptions{UnflushedSince: l.Unflushed, Remask: func() (worktree.GivenFiles, error) { return r.maskAgain(ctx, locked) }}
	if v := l.Verdict; v != nil {
		cut.Tree, cut.Fingerprint, cut.Changed = v.Tree, v.Fingerprint, v.Changed
		cut.JudgedAt = judgedAt(l)
	}
	wasLent := locked.Tree.IsLent()
	damage, err := locked.Tree.Repair(ctx, cut)
	if err != nil || wasLent { // takeOver reclaims a worktree that a container had
		return damage, err
	}
	return damage, r.Reclaim(locked, false)
}

// uncoverInstalls gives the lane its dependencies back as they were installed.
func (r *Recoverer) uncoverInstalls(ctx context.Context, locked *store.Locked) error {
	moved, err := locked.Tree.UncoverLayers(ctx)
	for _, dir := range moved {
		r.Progress.Warn(locked.Lane.ID, DescribeHazard(dir))
	}
	locked.Lane.UseInstalls(nil) // so that the next container readies the worktree for them again
	return err
}

// judgedAt is when the worktree was last read for a verdict, or zero if that is not on record.
func judgedAt(l *lane.Lane) time.Time {
	for _, phase := range slices.Backward(l.Timeline) {
		if phase.Name == "evidence" {
			return phase.Began
		}
	}
	return time.Time{}
}

// withdrawVerdict makes the agent's run count for nothing, unless the damage has left its work whole.
func (r *Recoverer) withdrawVerdict(ctx context.Context, l *lane.Lane, damage worktree.Damage) error {
	hadVerdict := l.Verdict != nil
	switch {
	case l.Begun == 0:
		return nil
	case hadVerdict && !files.Stale(ctx, r.Dirs, l):
		return nil
	case !hadVerdict && !damage.InWorktree():
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx) // which may be why it looked stale
	}
	if err := l.LoseAttempt(); err != nil {
		return err
	}
	if hadVerdict {
		r.Progress.Warn(l.ID, "its verdict no longer stands; it is pending, and its agent will run again on what was kept")
		l.Enter(string(l.Status), time.Now())
	}
	return nil
}

func describeDamage(damage worktree.Damage) string {
	if !damage.RecordsRebuilt && len(damage.Restored) == 0 {
		return "the power was cut before all its files were on the disk"
	}
	const most = 5
	text, names := "a power cut had damaged its files, so they were made again", damage.Restored
	if len(names) > most {
		text += fmt.Sprintf(": %s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	} else if len(names) > 0 {
		text += ": " + strings.Join(names, ", ")
	}
	return plain.Line(text)
}

// maskAgain makes the lane's .env files and copies as a new lane would get them.
func (r *Recoverer) maskAgain(ctx context.Context, locked *store.Locked) (worktree.GivenFiles, error) {
	p, err := r.Planner.Plan(ctx, locked.Lane)
	if err != nil {
		return nil, err
	}
	listing, err := plan.StartListing(ctx, locked.Tree.Repo, locked.Lane.Base, locked.Tree.Cache)()
	if err != nil {
		return nil, err
	}
	given, err := r.Planner.Give(ctx, locked.Lane, p, listing)
	return given.Files, err
}
