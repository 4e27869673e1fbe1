package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree"
)

// mayBeCut reports whether a power cut may have damaged the lane since it was
// last looked at. Each lane is looked at once after a reboot, to tell whether that was one.
func (r *Runner) mayBeCut(l *lane.Lane) bool {
	rebooted := l.Boot != "" && l.Boot != thisBoot()
	// Without its repository nothing can be made again. That waits until it is found.
	return (rebooted || r.worktree(l).NeedsMending()) && isThere(l.Repository)
}

// mend repairs what a power cut did to the lane, and takes back whatever its
// record says of files that were lost. No container may hold the worktree.
func (h *hold) mend(ctx context.Context) error {
	l := h.lane
	if possible, err := h.tree.CanMend(ctx); err != nil || !possible {
		return err // it waits until the base is fetched, or the lane's own repository is found
	}
	cut := worktree.Cut{Since: l.Unflushed, Masked: func() (map[string][]byte, error) { return h.maskAgain(ctx) }}
	if v := l.Verdict; v != nil {
		cut.Tree, cut.Fingerprint, cut.Changed = v.Tree, v.Fingerprint, v.Changed
		cut.JudgedAt = judgedAt(l)
	}
	wasLent := h.tree.Lent()
	damage, err := h.tree.Mend(ctx, cut)
	if err == nil && !wasLent {
		err = h.reclaim(false)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return fault.Host("%w, and cannot be made again: %w", worktree.ErrDamaged, err).
			Hint("put that right and try again; or take what you need from %s, then: laneward rm --force %s", h.tree.Path(), l.ID)
	}

	if damage.Cut {
		l.SetUp = "" // its files are ignored ones for the most part, of which nothing can be told
	}
	if damage.Found() {
		h.warn("%s", describeDamage(damage))
		for _, file := range damage.Emptied {
			h.warn("%s", describeHazard(file))
		}
		if err := h.withdrawVerdict(ctx, damage); err != nil {
			return err
		}
		if err := h.flushFiles(); err != nil {
			return err
		}
	} else if err := h.tree.Flushed(); err != nil { // what a new boot reads is on the disk
		return err
	}
	l.Boot, l.Unflushed = thisBoot(), time.Time{}
	if err := h.store.Put(context.Background(), l); err != nil {
		return err
	}
	h.tree.RenewWitness() // or the next reboot would pass for this cut
	return nil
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
func (h *hold) withdrawVerdict(ctx context.Context, damage worktree.Damage) error {
	l := h.lane
	switch {
	case l.Begun == 0:
		return nil
	case l.Verdict != nil && !h.stale(ctx, l):
		return nil
	case l.Verdict == nil && !damage.InWorktree():
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	l.AgentResult = l.AgentResult.Standing()
	l.AgentResult.Fail(lane.KindAgent, "a power cut lost some of the agent's work")
	l.Attempts, l.Judging = l.Begun-1, false
	if l.Verdict == nil {
		return nil
	}
	h.warn("its verdict no longer stands; it is pending, and its agent will run again on what was kept")
	l.Failures = 0
	if err := l.MoveTo(lane.Pending); err != nil {
		return err
	}
	l.Enter(string(l.Status), time.Now())
	return nil
}

func describeDamage(damage worktree.Damage) string {
	if !damage.Records && len(damage.Files) == 0 {
		return "the power was cut before all its files were on the disk"
	}
	text := "a power cut had damaged its files, so they were made again"
	const most = 5
	switch names := damage.Files; {
	case len(names) > most:
		text += fmt.Sprintf(": %s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	case len(names) > 0:
		text += ": " + strings.Join(names, ", ")
	}
	return plain.Line(text)
}

// maskAgain makes the lane's .env files as a new lane would get them.
func (h *hold) maskAgain(ctx context.Context) (map[string][]byte, error) {
	p, err := h.plan(ctx, h.lane)
	if err != nil {
		return nil, err
	}
	files, err := startListing(ctx, h.tree.Repo, h.lane.Base)()
	if err != nil {
		return nil, err
	}
	masked, _, err := h.maskEnvFiles(ctx, h.tree.Repo, files, secrets.Masker{Visible: p.EnvVisible, Replace: p.replacer(h.lane)})
	return masked, err
}
