package replay

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/netgate/registry"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/replay/bundle"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/services/postgres"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/stall"
	"github.com/laneward/laneward/internal/worktree"
)

// rebuild makes the lane: a repository of its own, the images, the worktree and the change.
func (x *replay) rebuild(ctx context.Context) (*plan.Plan, error) {
	record := x.record
	l, err := x.newLane(ctx)
	if err != nil {
		return nil, err
	}
	x.spellOutPresets(ctx)
	run, addresses := record.BoundedConfig()
	l.PinTo(lane.Pin{RunConfig: run, Tree: record.Verdict.Tree})

	// The record comes before the files, so that recovery knows what to remove after a crash.
	x.locked.Use(l)
	if err := x.locked.Save(); err != nil {
		return nil, err
	}
	if err := x.makeRepository(ctx, l); err != nil {
		return nil, err
	}
	x.say.Step("its allowlist: %s", cmp.Or(strings.Join(run.Allowed, ", "), "empty"))
	for _, address := range addresses {
		if !slices.Contains(x.options.Spec.Allow, address) {
			x.say.Warn("a bundle cannot allow an address; to allow this one: --allow %s", address)
		}
	}
	if err := x.findImages(ctx, &run); err != nil {
		return nil, err
	}
	l.PinTo(lane.Pin{RunConfig: run, Tree: record.Verdict.Tree}) // with this host's images

	p, err := x.runner.Planner.Plan(ctx, l)
	if err != nil {
		return nil, err
	}
	if x.options.Rerun && p.NotReady != nil {
		return nil, p.NotReady
	}
	if err := x.makeWorktree(ctx, p); err != nil {
		return nil, err
	}
	l.FinishCreating()
	return p, x.locked.Save()
}

// newLane describes the lane. Unless its agent is to run again it has no preset, and so gets no key.
func (x *replay) newLane(ctx context.Context) (_ *lane.Lane, err error) {
	record, spec := x.record, x.options.Spec
	spec.Brief, spec.Command = record.Brief, record.Command
	spec.Owned, spec.ReadOnly = record.Owned, record.ReadOnly
	spec.Image = "" // findImages puts the person's choice in the Pin
	agentResult := record.AgentResult
	if x.options.Rerun {
		agentResult = lane.AgentResult{}
		spec.Agent, spec.Model = record.Agent, record.Model
		if !spec.HasAgent() {
			return nil, fault.Input("the bundle's lane had no agent to run").Hint("drop --rerun")
		}
		if spec, err = plan.ChooseAgent(spec); err != nil {
			return nil, err
		}
	}
	var databaseShape string
	if db := record.RunConfig.Database; db != nil {
		databaseShape = postgres.Shape(db.Shape)
	}
	policyVersion, err := x.runner.Store.PolicyVersion(ctx)
	if err != nil {
		return nil, err
	}
	dir := files.Dir(x.runner.Dirs, x.locked.ID)
	l := &lane.Lane{
		ID: x.locked.ID, Base: record.Base, Checkout: filepath.Join(dir, "repo"), Repository: filepath.Join(dir, "repo", ".git"),
		Dir: dir, LogDir: x.runner.Dirs.Logs, Created: time.Now().UTC(), Seed: rand.Text(),
		Status: lane.Pending, Partial: true, Paused: true, PolicyBase: policyVersion, DatabaseShape: databaseShape,
		Spec: spec, Decisions: record.Decisions, AgentResult: agentResult, Judging: !x.options.Rerun,
	}
	l.Accept(record.Accept)
	return l, nil
}

func (x *replay) makeRepository(ctx context.Context, l *lane.Lane) error {
	for _, dir := range []string{l.Dir, x.runner.Dirs.Cache(l.Repository)} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	record := x.record
	_, err := worktree.ImportObjects(ctx, l.Checkout, worktree.ImportSpec{
		Files:  []string{x.parts.Path(bundle.Source), x.parts.Path(bundle.Change)},
		Origin: record.Origin, Base: record.Base, Tree: record.Verdict.Tree, AutoCRLF: record.AutoCRLF, EOL: record.EOL,
	})
	if fault.IsInput(err) {
		return bundle.Invalid("%w", err)
	}
	return err
}

// makeWorktree checks out the base and, unless the agent is to run again, puts the recorded change in it.
func (x *replay) makeWorktree(ctx context.Context, p *plan.Plan) error {
	tree, judged := x.locked.Tree, x.record.Verdict.Tree
	if err := tree.Create(ctx, remask(x.record.Masked, p.Replacer(x.locked.Lane))); err != nil {
		return err
	}
	if x.options.Rerun {
		return nil
	}
	same, err := tree.Adopt(ctx, judged)
	if err == nil && !same {
		return bundle.Invalid("its base and change do not make the tree that was judged, %s", judged)
	}
	return err
}

// spellOutPresets puts the recorded hosts in place of a preset that this host
// cannot expand. Otherwise the bundle's image would be asked, and could name
// hosts that are never shown, or have us fetch from one outside the gate.
func (x *replay) spellOutPresets(ctx context.Context) {
	ctx, cancel := stall.WithTimeout(ctx, time.Minute)
	defer cancel()
	t := &x.record.RunConfig
	kept := slices.DeleteFunc(slices.Clone(t.Allowed), func(entry string) bool {
		if !rule.IsPreset(entry) {
			return false
		}
		_, err := registry.Resolve(ctx, entry, allowlist.AskHost, nil)
		return err != nil
	})
	if len(kept) < len(t.Allowed) {
		t.Allowed = slices.Compact(slices.Sorted(slices.Values(append(kept, t.Hosts...))))
	}
}

// remask points recorded .env files at this lane's database and placeholders.
func remask(recorded map[string]string, replace func(name, value string) (string, bool)) map[string][]byte {
	files := map[string][]byte{}
	for name, text := range recorded {
		files[name] = []byte(text)
		masker := secrets.Masker{Replace: replace}
		vars, _ := secrets.Parse(name, files[name]) // then Mask fails too, and the file stays as it is
		for _, v := range vars {
			masker.Visible = append(masker.Visible, v.Name)
		}
		if masked, err := masker.Mask(name, files[name]); err == nil {
			files[name] = masked.Data
		}
	}
	return files
}
