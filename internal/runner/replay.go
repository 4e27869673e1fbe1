package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/registry"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/propose"
	"github.com/laneward/laneward/internal/replay/bundle"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/services/postgres"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/stall"
	"github.com/laneward/laneward/internal/worktree"
)

// Replay is a bundle to judge again, and all that the person lets it have.
type Replay struct {
	File string
	// Checkout is a directory of the repository that has the base of a thin bundle.
	Checkout string
	// Spec holds the person's own flags. Nothing else reaches into the host.
	Spec lane.Spec
	// Rerun runs the agent again; Keep leaves the lane in the person's state.
	Rerun, Keep bool
	// Toolchains mounts this host's in place of those that the lane had.
	Toolchains bool
	// Build and Pull permit those ways to an image; Offline keeps Laneward's own from trying a registry.
	Build, Pull, Offline bool

	// Dirs are the person's, and need not exist.
	Dirs     home.Dirs
	Version  string
	Progress Progress
	// Output takes that of the agent.
	Output io.Writer
}

// A replay is a Replay under way.
type replay struct {
	Replay
	*hold
	parts  bundle.Dir
	record *bundle.Record
}

// maxRerunAttempts bounds what a bundle can have an agent spend.
const maxRerunAttempts = 3

// Run judges the bundle's lane as any other is judged, and compares the verdicts.
func (o Replay) Run(ctx context.Context) (result *Replayed, err error) {
	began := time.Now()
	protected := (&Runner{dirs: o.Dirs}).Protected(new(worktree.Repo))
	for _, entry := range o.Spec.Mounts { // the lane's own plan guards only the state that it is in
		if _, err := mounts.Resolve(entry, protected); err != nil {
			return nil, err
		}
	}
	t, err := newTemporary(ctx, o.Progress)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, t.discard(ctx)) }()
	x := &replay{Replay: o, parts: bundle.Dir(filepath.Join(t.dirs.State, "bundle"))}
	if err := os.Mkdir(string(x.parts), 0o700); err != nil {
		return nil, err
	}
	if x.record, err = x.parts.Open(ctx, o.File); err != nil {
		return nil, err
	}
	if o.Toolchains {
		entries, env, err := propose.Host{Run: propose.RunOnHost, Protected: protected}.Toolchains(ctx, x.record.RunConfig.HostInputs.Mounts)
		if err != nil {
			return nil, err
		}
		x.Spec.Mounts, x.Spec.Env = append(entries, x.Spec.Mounts...), append(env, x.Spec.Env...)
	}
	if err := x.borrowSource(ctx); err != nil {
		return nil, err
	}
	if err := x.prepareHost(ctx); err != nil {
		return nil, err
	}

	r := t.Runner
	if o.Keep {
		if r, err = Open(ctx, o.Dirs, o.Progress); err != nil {
			return nil, err
		}
		defer r.Close()
	} else if err := os.Symlink(o.Dirs.Secrets(), t.dirs.Secrets()); err != nil { // for --secret, and an agent's key
		return nil, err
	}
	r.Version = o.Version
	if x.hold, err = r.holdFree(ctx, x.record.ID); err != nil {
		return nil, err
	}
	defer x.release()
	ctx, done := x.heedStop(ctx)
	defer done()
	p, err := x.rebuild(ctx)
	if err == nil {
		err = x.open(ctx, p, func(ctx context.Context, s *session) error { return x.judge(ctx, s, began) })
	}
	if err == nil {
		result, err = x.compare(ctx)
	}
	if err != nil && x.lane != nil {
		err = errors.Join(err, x.destroy(ctx))
	}
	return result, err
}

// borrowSource completes a thin bundle from the person's checkout.
func (x *replay) borrowSource(ctx context.Context) error {
	if x.parts.Has(bundle.Source) {
		return nil
	}
	repo, err := (&Runner{dirs: x.Replay.Dirs}).Repo(ctx, cmp.Or(x.Checkout, "."))
	if err != nil {
		return fault.Input("the bundle is thin, so it needs a checkout: %w", err).Hint("run this in one that has commit %s, or name it with --checkout", x.record.Origin)
	}
	return x.parts.Put(bundle.Source, func(w io.Writer) error {
		return repo.ExportCommit(ctx, x.record.Origin, x.record.SourceLFS, filepath.Join(string(x.parts), "git"), w)
	})
}

// holdFree takes the id, or else the first like it that no lane has.
func (r *Runner) holdFree(ctx context.Context, wanted string) (*hold, error) {
	for n, id := 2, wanted; ; n, id = n+1, fmt.Sprintf("%.58s-%d", wanted, n) {
		h, err := r.lockID(ctx, id, 0)
		if errors.Is(err, ErrBusy) {
			continue
		} else if err != nil {
			return nil, err
		}
		if _, err := os.Lstat(filepath.Join(r.dirs.Lanes(), id)); err != nil && h.lane == nil {
			return h, nil
		}
		h.release()
	}
}

// draft describes the lane. Without Rerun it has no preset, and so no key.
func (x *replay) draft(ctx context.Context) (l *lane.Lane, err error) {
	rec, id := x.record, x.id
	dir := filepath.Join(x.dirs.Lanes(), id)
	l = &lane.Lane{
		ID: id, Base: rec.Base, Dir: dir, Checkout: filepath.Join(dir, "repo"), Repository: filepath.Join(dir, "repo", ".git"),
		LogDir: x.dirs.Logs, Created: time.Now().UTC(), Seed: rand.Text(),
		Status: lane.Pending, Partial: true, Paused: true, Spec: x.Spec, Decisions: rec.Decisions,
	}
	l.Spec.Brief, l.Spec.Owned, l.Spec.ReadOnly, l.Spec.Image = rec.Brief, rec.Owned, rec.ReadOnly, ""
	l.Accept(rec.Accept)
	if l.Spec.Command = rec.Command; x.Rerun {
		l.Spec.Agent, l.Spec.Model = rec.Agent, rec.Model
		if !l.Spec.HasAgent() {
			return nil, fault.Input("the bundle's lane had no agent to run").Hint("drop --rerun")
		}
		err = chooseAgent(&l.Spec)
	} else {
		l.AgentResult, l.Judging = rec.AgentResult, true
	}
	if db := rec.RunConfig.Database; db != nil {
		l.DatabaseShape = postgres.Shape(db.Shape)
	}
	if err == nil {
		l.PolicyBase, err = x.store.PolicyVersion(ctx)
	}
	return l, err
}

// rebuild makes the lane: a repository of its own, the images, the worktree and the change.
func (x *replay) rebuild(ctx context.Context) (*plan, error) {
	l, err := x.draft(ctx)
	if err != nil {
		return nil, err
	}
	rec := x.record
	x.spellOutPresets(ctx)
	terms, addresses := rec.Bounded()
	l.Pin = &lane.Pin{RunConfig: terms, Tree: rec.Verdict.Tree}
	x.lane, x.tree = l, x.worktree(l)
	// On record first, so that whoever comes after a crash knows what to unwind.
	if err := errors.Join(x.save(), os.MkdirAll(l.Dir, 0o755), os.MkdirAll(x.dirs.Cache(l.Repository), 0o755)); err != nil {
		return nil, err
	}
	_, err = worktree.Receive(ctx, l.Checkout, worktree.Delivery{
		Files:  []string{x.parts.Path(bundle.Source), x.parts.Path(bundle.Change)},
		Origin: rec.Origin, Base: rec.Base, Tree: rec.Verdict.Tree, AutoCRLF: rec.AutoCRLF, EOL: rec.EOL,
	})
	if fault.IsInput(err) {
		return nil, bundle.Invalid("%w", err)
	} else if err != nil {
		return nil, err
	}

	x.step("its allowlist: %s", cmp.Or(strings.Join(terms.Allowed, ", "), "empty"))
	for _, address := range addresses {
		if !slices.Contains(x.Spec.Allow, address) {
			x.warn("a bundle cannot allow an address; to allow this one: --allow %s", address)
		}
	}
	if err := x.findImages(ctx, &l.Pin.RunConfig); err != nil {
		return nil, err
	}
	p, err := x.plan(ctx, l)
	if err != nil {
		return nil, err
	}
	if x.Rerun && p.unready != nil {
		return nil, p.unready
	}
	if err := x.tree.Create(ctx, remask(rec.Masked, p.replacer(l))); err != nil {
		return nil, err
	}
	if !x.Rerun {
		if same, err := x.tree.Adopt(ctx, rec.Verdict.Tree); err != nil {
			return nil, err
		} else if !same {
			return nil, bundle.Invalid("its base and change do not make the tree that was judged, %s", rec.Verdict.Tree)
		}
	}
	l.Partial = false
	return p, x.save()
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
		_, err := registry.Resolve(ctx, entry, askHost, nil)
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

func (x *replay) judge(ctx context.Context, s *session, began time.Time) error {
	err := s.whileRunning(ctx, func() error {
		if err := s.retrySetup(ctx); err != nil {
			return err
		}
		// A lane that is Judging goes straight to its verdict.
		return s.run(ctx, Streams{Stdout: x.Output}, min(max(x.record.Attempts, 1), maxRerunAttempts), began)
	})
	if err != nil || !x.Keep {
		return err
	}
	// The checks had a copy. For the person's shell, ready the worktree as it was for the agent.
	reason, err := setupReason(s.setUp(ctx), "")
	if reason != nil {
		s.warn("in the lane that is kept, %s", reason.Detail)
	}
	return err
}

// retrySetup puts to the test a record's claim that setup failed before the agent could start.
func (s *session) retrySetup(ctx context.Context) error {
	conduct := &s.lane.AgentResult
	others := slices.DeleteFunc(slices.Clone(conduct.Reasons), func(r lane.Reason) bool { return r.Kind == lane.KindSetup })
	if len(others) == len(conduct.Reasons) {
		return nil
	}
	reason, err := setupReason(s.setUp(ctx), "")
	others = append(others, *cmp.Or(reason, &lane.Reason{Kind: lane.KindAgent, Detail: "the agent has not run"}))
	conduct.Reasons = others
	return err
}

// asRecorded reports whether the lane came from a bundle, and holds no work but that.
func (h *hold) asRecorded(ctx context.Context) bool {
	if h.lane.Pin == nil {
		return false
	}
	evidence, err := h.tree.Evidence(ctx)
	return err == nil && evidence.Tree == h.lane.Pin.Tree
}
