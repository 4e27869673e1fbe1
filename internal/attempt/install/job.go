package install

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/attempt/caches"
	"github.com/laneward/laneward/internal/container/layer"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree"
)

// A job gets the layer of one step for one tree.
type job struct {
	*Installer
	step lane.InstallStep
	// inputs are the files that the step sees, and changed are those that an agent has changed.
	inputs  *worktree.Selection
	changed []string
	// common says that neither this step nor an earlier one has inputs.
	common  bool
	beneath Stack
}

func (j *job) store() layer.Store {
	switch {
	case len(j.changed) > 0:
		return j.Own
	case j.common:
		return j.Common
	}
	return j.Repository
}

func (j *job) ensure(ctx context.Context) (layer.Layer, error) {
	need := layer.Request{
		Recipe:        fmt.Sprintf("%s %q %q", j.Image, j.step.Command, j.Surroundings),
		Content:       fmt.Sprintf("%s %q", j.inputs.Digest(), j.beneath.Names()),
		Circumstances: []string{j.Allowlist, j.Occasion},
		Base:          j.Git.Base,
		InHistory:     func(commit string) bool { return j.Git.Repo.InHistory(ctx, commit, j.Git.Base) },
		Waiting:       func() { j.Say.Step("waiting for another lane's %s", plain.Command(j.step.Command)) },
	}
	if len(j.changed) > 0 {
		need.Content += " own" // so that no shared layer has its name
	}
	return j.store().Ensure(ctx, need, func(draft *layer.Draft) error {
		return j.fill(ctx, draft, j.Repository.Earlier(need))
	})
}

// fill runs the step. earlier is its layer for other inputs, or nil.
func (j *job) fill(ctx context.Context, draft *layer.Draft, earlier *layer.Layer) error {
	j.announce()
	at := SiteIn(draft.Dir)
	at.Beneath = j.beneath
	if err := layer.SetTitle(draft.Dir, plain.Line(strings.Join(j.step.Command, " "))); err != nil {
		return err
	}
	if err := j.inputs.Write(ctx, at.Work); err != nil {
		return err
	}
	draft.Portable = true
	if err := seed(draft, earlier); err != nil {
		return err
	}

	setbacks, err := j.Run(ctx, j.step.Command, at)
	if err != nil {
		return err
	}
	// A package manager leaves out an optional package that it cannot fetch, and still
	// succeeds. A later run that could fetch it must not get that result.
	switch {
	case setbacks.Failed > 0:
		draft.Circumstance = j.Occasion
		j.Say.Warn("a download failed during %s, so something may be missing; the next run or check installs again", plain.Command(j.step.Command))
	case setbacks.Refused > 0:
		draft.Circumstance = j.Allowlist
	}

	// The inputs are taken out, so that they cannot show where a lane has deleted them.
	edited, err := j.inputs.Remove(ctx, at.Work)
	if err != nil {
		return err
	}
	if len(edited) > 0 {
		j.Say.Warn("%s changed %s, and lanes do not get that change; commit it, or install in a way that keeps to the lock file",
			plain.Command(j.step.Command), plain.Some(edited))
	}
	for _, part := range []string{at.Work, at.Home} {
		_ = os.Remove(part) // only if it is empty
	}
	if earlier != nil {
		layer.Share(draft.Dir, earlier.Path)
	}
	return caches.Freeze(at.Home)
}

// seed gives a draft the downloads of the earlier layer, if there is one.
func seed(draft *layer.Draft, earlier *layer.Layer) error {
	if earlier == nil {
		return nil
	}
	home := filepath.Join(draft.Dir, homePart)
	seeded, err := caches.CopyDownloads(filepath.Join(earlier.Path, homePart), home)
	if err != nil {
		return dirtree.RemoveAll(home) // the step downloads them again
	}
	if seeded {
		draft.Seed = earlier
	}
	return nil
}

func (j *job) announce() {
	news := "install: " + plain.Command(j.step.Command)
	if len(j.changed) > 0 {
		news += ", for this lane's own " + plain.Some(j.changed)
	} else if j.Log != "" {
		news += ", which later lanes will share"
	}
	if j.Log != "" {
		news += " (" + j.Log + ")"
	}
	j.Say.Step("%s", news)
}
