package replay

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/netgate/registry"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/replay/bundle"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/stall"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/transfer"
)

// rebuild makes a lane from the bundle, and returns its plan. The lane gets a
// repository of its own, so that nothing in the bundle touches one of the person's.
func (rp *replayer) rebuild(ctx context.Context) (*plan.Plan, error) {
	record := rp.record
	l, err := rp.newLane(ctx)
	if err != nil {
		return nil, err
	}
	replaceUnknownPresets(ctx, &record.RunConfig)
	config, addresses := record.BoundedConfig()
	l.PinTo(lane.Pin{RunConfig: config, Tree: record.Verdict.Tree})

	// The lane is stored before it has files, so that recovery knows what to remove after a crash.
	rp.locked.SetLane(l)
	if err := rp.locked.Save(); err != nil {
		return nil, err
	}
	if err := rp.makeRepository(ctx, l); err != nil {
		return nil, err
	}
	rp.say.Step("its allowlist: %s", cmp.Or(strings.Join(config.Allowed, ", "), "empty"))
	for _, address := range addresses {
		if !slices.Contains(rp.options.Spec.Allow, address) {
			rp.say.Warn("a bundle cannot allow an address; to allow this one: --allow %s", plain.ShellWord(address))
		}
	}
	if err := rp.useLocalImages(ctx, &config); err != nil {
		return nil, err
	}
	l.PinTo(lane.Pin{RunConfig: config, Tree: record.Verdict.Tree}) // with this host's images

	p, err := rp.runner.Planner.Plan(ctx, l)
	if err != nil {
		return nil, err
	}
	if rp.options.Rerun && p.NotReady != nil {
		return nil, p.NotReady
	}
	if err := rp.makeWorktree(ctx, p); err != nil {
		return nil, err
	}
	l.FinishCreating()
	return p, rp.locked.Save()
}

// newLane describes the lane. It names the recorded agent only for a rerun, so that no other replay is given that agent's key.
func (rp *replayer) newLane(ctx context.Context) (_ *lane.Lane, err error) {
	record, spec := rp.record, rp.options.Spec
	spec.Brief, spec.Command = record.Brief, record.Command
	spec.Owned, spec.ReadOnly = record.Owned, record.ReadOnly
	spec.Image = "" // useLocalImages puts the person's choice in the Pin
	agentResult := record.AgentResult
	agentResult.Summary = "" // only a forged bundle has one
	if rp.options.Rerun {
		agentResult = lane.AgentResult{}
		spec.Agent, spec.Model = record.Agent, record.Model
		spec.Brief = revisedBrief(record)
		if !spec.HasAgent() {
			return nil, fault.Input("the bundle's lane had no agent to run").Hint("drop --rerun")
		}
		if spec, err = plan.ChooseAgent(rp.options.Dirs, spec); err != nil {
			return nil, err
		}
		if spec.Budget, err = rp.rerunBudget(); err != nil {
			return nil, err
		}
	}
	var databaseShape string
	if shape := record.RunConfig.DatabaseShape(); shape != "" {
		databaseShape = services.Shape(shape)
	}
	policyVersion, err := rp.runner.Store.PolicyVersion(ctx)
	if err != nil {
		return nil, err
	}
	dir := files.Dir(rp.runner.Dirs, rp.locked.ID)
	l := &lane.Lane{
		ID: rp.locked.ID, Base: record.Base, Checkout: filepath.Join(dir, "repo"), Repository: filepath.Join(dir, "repo", ".git"),
		Dir: dir, LogDir: rp.runner.Dirs.Logs, Created: time.Now().UTC(), Seed: rand.Text(),
		Status: lane.Pending, Partial: true, Paused: true, PolicyBase: policyVersion, DatabaseShape: databaseShape,
		Spec: spec, Decisions: record.Decisions, AgentResult: agentResult, Judging: !rp.options.Rerun,
	}
	l.Accept(record.Accept)
	return l, nil
}

// rerunBudget returns the person's --budget, if they gave one. A preset runs with their own key,
// so it otherwise gets the lower of their limits.tokens and all that the recorded lane was granted.
func (rp *replayer) rerunBudget() (int64, error) {
	if rp.options.Spec.Budget > 0 || rp.record.Agent == "" {
		return rp.options.Spec.Budget, nil
	}
	settings, err := config.SourceFor(rp.options.Dirs, "").Load()
	if err != nil {
		return 0, err
	}
	own, recorded := settings.Limits.Tokens, rp.record.Budget.Ceiling()
	if own == 0 || recorded == 0 {
		return max(own, recorded), nil // zero is no limit
	}
	return min(own, recorded), nil
}

// revisedBrief returns the brief with the revisions after it, for an agent that starts again from the base.
func revisedBrief(record *bundle.Record) string {
	var revisions []lane.Revision
	for _, text := range record.Revisions {
		revisions = append(revisions, lane.Revision{Text: text})
	}
	revised := lane.Lane{Spec: lane.Spec{Brief: record.Brief}, Revisions: revisions}
	return revised.Prompt()
}

// makeRepository creates the lane's repository from the git objects in the bundle.
func (rp *replayer) makeRepository(ctx context.Context, l *lane.Lane) error {
	for _, dir := range []string{l.Dir, rp.runner.Dirs.Cache(l.Repository)} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	record := rp.record
	repo, err := transfer.Import(ctx, l.Checkout, transfer.Delivery{
		Files:  []string{rp.parts.Path(bundle.Source), rp.parts.Path(bundle.Change)},
		Origin: record.Origin, Base: record.Base, Tree: record.Verdict.Tree, AutoCRLF: record.AutoCRLF, EOL: record.EOL,
		Submodules: record.Submodules,
	})
	if err == nil {
		err = transfer.AddRefNames(ctx, repo, transfer.RefNames(record.Refs), record.Base)
	}
	if fault.IsInput(err) {
		return bundle.Invalid("%w", err)
	}
	return err
}

// makeWorktree checks out the base and, unless the agent is to run again, puts the recorded change in it.
func (rp *replayer) makeWorktree(ctx context.Context, p *plan.Plan) error {
	tree, judged := rp.locked.Tree, rp.record.Verdict.Tree
	if err := tree.Create(ctx, localEnvFiles(rp.record.Masked, p.Replacer())); err != nil {
		return err
	}
	if rp.options.Rerun {
		return nil
	}
	evidence, _, err := tree.BringTo(ctx, judged)
	if errors.Is(err, worktree.ErrTooLarge) || err == nil && evidence.Tree != judged {
		return bundle.Invalid("its base and change do not make the tree that was judged, %s", judged)
	}
	return err
}

// replaceUnknownPresets takes out of the recorded allowlist each preset that this
// host cannot expand, and adds the recorded hosts instead. Otherwise the bundle's
// image would be asked to expand it. That image could name hosts that the person
// is never shown, or make us fetch from one outside the gate.
func replaceUnknownPresets(ctx context.Context, config *lane.RunConfig) {
	ctx, cancel := stall.WithTimeout(ctx, time.Minute)
	defer cancel()
	known := slices.DeleteFunc(slices.Clone(config.Allowed), func(entry string) bool {
		if !rule.IsPreset(entry) {
			return false
		}
		_, err := registry.Resolve(ctx, entry, allowlist.AskHost, nil)
		return err != nil
	})
	if len(known) == len(config.Allowed) {
		return
	}
	entries := slices.Concat(known, config.Hosts)
	slices.Sort(entries)
	config.Allowed = slices.Compact(entries)
}

// localEnvFiles returns the recorded .env files with the database and the placeholders of the new lane in them.
func localEnvFiles(recorded map[string]string, replace func(name, value string) (string, bool)) worktree.GivenFiles {
	files := worktree.GivenFiles{}
	for name, text := range recorded {
		data := []byte(text)
		// The values are masked already, so all of them stay visible.
		masker := secrets.Masker{Replace: replace}
		variables, _ := secrets.ParseEnvFile(name, data) // if this fails, so does Mask, and the file stays as it is
		for _, v := range variables {
			masker.Visible = append(masker.Visible, v.Name)
		}
		if masked, err := masker.Mask(name, data); err == nil {
			data = masked.Data
		}
		files[name] = worktree.GivenFile{Data: data}
	}
	return files
}
