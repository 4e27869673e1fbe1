package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/swap"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/roots"
	"github.com/laneward/laneward/internal/worktree"
)

// A plan is a lane's policy, resolved from its spec and the person's checkout,
// never from the worktree. Making one finds all bad input, and creates nothing
// but images.
type plan struct {
	config.Settings
	engine    *engine.Engine
	recipe    image.Recipe
	image     *engine.Image
	env       []string
	mounts    []mounts.Mount
	homeFiles map[string]string
	limits    sandbox.Limits
	timeout   time.Duration
	hostRoots func() []byte
	// setupRecipe identifies all that decides what setup leaves behind, but for the repository.
	setupRecipe string

	// startDatabase says not to wait for the first connection.
	hasDatabase, startDatabase bool

	policy        netgate.Policy
	policyVersion int64
	registries    registries
	swaps         []swap.Secret
	// fleeting names the secrets whose value is in our environment alone.
	fleeting []string

	command []string
	// preset is set if command is its own.
	preset *agent.Preset
	// agentEnv is what setup and checks do not get.
	agentEnv []string
	// unready says why the agent cannot start. Other commands can run all the same.
	unready error
}

func (r *Runner) plan(ctx context.Context, l *lane.Lane) (*plan, error) {
	// Read first, so that a change made meanwhile is not missed.
	version, err := r.store.PolicyVersion(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := r.settingsOf(l)
	if err != nil {
		return nil, err
	}
	p, err := r.planSandbox(ctx, l, settings)
	if err != nil {
		return nil, err
	}
	p.policyVersion, p.registries = version, registries{}
	if p.policy, err = r.policy(ctx, l, settings, p.registries); err != nil {
		return nil, err
	}
	p.pointAt(p.registries)
	if p.startDatabase {
		if err := r.plannedServer(l, p, ownDatabase).Prepare(ctx); err != nil {
			return nil, err
		}
	}
	// In this order, so that the agent's probe is given no placeholder.
	if err := r.planAgent(ctx, l, p); err != nil {
		return nil, err
	}
	return p, r.bindSecrets(ctx, l, p)
}

func (r *Runner) settingsOf(l *lane.Lane) (config.Settings, error) {
	// Otherwise the lane would be judged as if the repository declared no checks.
	if _, err := os.Stat(l.Checkout); err != nil && l.Checkout != "" {
		return config.Settings{}, fault.Input("the lane's checkout is gone: %w", err).
			Hint("if you moved it, run laneward show %s in its new place; if it is lost, take what you need from %s, then: laneward rm --force %[1]s", l.ID, r.worktree(l).Path())
	}
	settings, err := r.load(l)
	for _, warning := range settings.Warnings {
		r.progress.Warn(l.ID, warning)
	}
	return settings, err
}

// planSandbox plans all that it takes to start a container.
func (r *Runner) planSandbox(ctx context.Context, l *lane.Lane, settings config.Settings) (*plan, error) {
	spec := l.Spec
	p := &plan{
		Settings: settings,
		timeout:  cmp.Or(spec.Timeout, settings.Limits.Timeout),
		limits: sandbox.Limits{
			Memory: cmp.Or(spec.Memory, settings.Limits.Memory),
			CPUs:   cmp.Or(spec.CPUs, settings.Limits.CPUs),
			Pids:   cmp.Or(spec.Pids, settings.Limits.Pids),
		},
		hostRoots: sync.OnceValue(roots.Host),
	}
	go p.hostRoots() // while the engine looks for the image
	passed, missing, err := secrets.Environment(os.Environ(), slices.Concat(settings.EnvPass, spec.Env))
	if err != nil {
		return nil, err
	}
	for _, name := range missing {
		r.progress.Warn(l.ID, name+" is not set here, so the lane does not get it")
	}
	if p.engine, err = r.engine(); err != nil {
		return nil, err
	}
	p.recipe = image.Recipe{Base: settings.Image.Base, Containerfile: settings.Image.Containerfile, Untrusted: settings.UntrustedImage || l.Pin != nil}
	if spec.Image != "" {
		p.recipe = image.Recipe{Base: spec.Image}
	}
	if p.image, err = r.images(p.engine, l.ID).Lane(ctx, p.recipe); err != nil {
		return nil, err
	}
	p.env = p.environment(l.ID, slices.Concat(p.planDatabase(l, passed), passed))
	if err := r.addMounts(l, p, slices.Concat(settings.Mounts, spec.Mounts)); err != nil {
		return nil, err
	}
	p.setupRecipe = fmt.Sprintf("%s %q %q", p.image.ID, p.Setup, p.mounts)
	return p, nil
}

// Protected lists what no mount of a lane of repo may overlap.
func (r *Runner) Protected(repo *worktree.Repo) []mounts.Protected {
	return []mounts.Protected{
		{Path: repo.Root, What: "the repository"},
		{Path: repo.CommonDir, What: "the repository"},
		{Path: r.dirs.State, What: "Laneward's state"},
		{Path: r.dirs.Data, What: "Laneward's state"},
		{Path: r.dirs.Config, What: "Laneward's config"},
		{Path: os.Getenv("XDG_RUNTIME_DIR"), What: "XDG_RUNTIME_DIR"},
	}
}

// addMounts shows host paths to the lane, and puts toolchains on its PATH, behind the shim.
func (r *Runner) addMounts(l *lane.Lane, p *plan, entries []string) error {
	protected := append(r.Protected(r.worktree(l).Repo),
		mounts.Protected{Path: l.LogDir, What: "Laneward's logs"}, mounts.Protected{Path: p.engine.RuntimeDir(), What: "the engine's directory"})
	path := []string{layout.Bin}
	for _, entry := range entries {
		m, err := mounts.Resolve(entry, protected)
		if err != nil {
			return err
		}
		p.mounts = append(slices.DeleteFunc(p.mounts, func(earlier mounts.Mount) bool { return earlier.Target == m.Target }), m)
		if bin := m.Bin(); bin != "" && !slices.Contains(path, bin) {
			path = append(path, bin)
		}
	}
	path = append(path, strings.TrimPrefix(lookup(p.env, "PATH"), layout.Bin+":"))
	p.env = overlay(p.env, []string{"PATH=" + strings.Join(path, ":")})
	return nil
}

// environment puts the image's variables beneath those that were passed, and
// the sandbox's own on top.
func (p *plan) environment(id string, passed []string) []string {
	return overlay([]string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}, image.Env(p.image), passed,
		netgate.ProxyEnv(layout.ProxyAddress), []string{"HOME=" + layout.Home, "PWD=" + layout.Worktree, "USER=lane", "LANEWARD_LANE=" + id})
}

// overlay merges lists of NAME=VALUE; the last of a name wins.
func overlay(lists ...[]string) []string {
	var env []string
	for _, entry := range slices.Concat(lists...) {
		name, _, _ := strings.Cut(entry, "=")
		env = append(slices.DeleteFunc(env, func(e string) bool { return strings.HasPrefix(e, name+"=") }), entry)
	}
	return env
}

func lookup(env []string, name string) string {
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
