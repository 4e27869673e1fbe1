// Package plan turns a lane's flags and the person's settings into a Plan: all
// that its containers will get. Call Planner.Plan.
//
// Settings come from the person's checkout, never from the lane's worktree.
// Planning finds all bad input, and creates nothing but images.
package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/netgate/swap"
	"github.com/laneward/laneward/internal/plan/endpoint"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/util/roots"
	"github.com/laneward/laneward/internal/worktree"
)

// Plan is a lane's resolved policy. Nothing changes it once it is made.
type Plan struct {
	Settings config.Settings
	Engine   *engine.Engine
	Recipe   image.Recipe
	// Template is what every container of the lane gets, setup's and the checks' too.
	Template  container.Template
	HomeFiles map[string]string
	// Timeout bounds the agent, and each command that has no limit of its own.
	Timeout time.Duration
	// Budget is how many tokens the agent may spend before the person is asked, or 0 for no limit.
	Budget int64
	// HostRoots returns the certificates that the host trusts.
	HostRoots func() []byte
	// SetupRecipe identifies all that decides what setup leaves behind, but for the repository's files.
	SetupRecipe string
	Install     Install

	Services services.Plan
	Network  allowlist.Resolved
	// Secrets are what the gate puts in place of their placeholders.
	Secrets []swap.Secret
	// ShellOnly names the secrets whose value is in this process's environment alone.
	ShellOnly []string

	Agent Agent
	// NotReady says why the agent cannot start. Other commands can run all the same.
	NotReady error
}

// Agent is how the lane's agent is started.
type Agent struct {
	Command []string
	// Preset is set if Command is the preset's own, and not one that the person gave.
	Preset *agent.Preset
	// Resume returns the command that goes on in one of the agent's sessions. It is nil if there is none.
	Resume func(session string) []string
	// Key names the secret that the agent calls its API with. It is "" if the gate knows no API of the agent's.
	Key string
	// KeyFix tells the person how to replace that secret's value.
	KeyFix string
	// Account is a digest of that secret's value and of the API's host. Lanes that share it share the API's limits.
	Account string
	// Env is what the agent gets, and setup and the checks do not.
	Env []string
	// Withheld are the entries of the template's variables that the agent does not get.
	Withheld []string
	// SystemFiles hold the preset's settings, by absolute path.
	SystemFiles map[string]string

	// key is the one that Key names.
	key agent.Key
}

// Environment returns the agent's variables, given those of the lane's other containers.
func (a Agent) Environment(shared []string) []string {
	kept := slices.DeleteFunc(slices.Clone(shared), func(entry string) bool { return slices.Contains(a.Withheld, entry) })
	return environ.Merge(kept, a.Env)
}

// Planner makes plans for one person's lanes.
type Planner struct {
	Dirs       home.Dirs
	Store      *store.Store
	Allowlists *allowlist.Lists
	Containers *container.Host
	Services   *services.Host
	Progress   progress.Reporter
	// Sent is set only in a remote lane's pod.
	Sent *Sent
}

// A builder holds a Plan while it is being made.
type builder struct {
	planner *Planner
	lane    *lane.Lane
	plan    *Plan
	// preset is that of --agent, or nil. With a command of the person's own it brings only its key, program and settings.
	preset *agent.Preset
	// endpoint is where that preset takes its turns, with its key.
	endpoint endpoint.Found
	// choices are what has been decided for the preset so far.
	choices agent.Choices
	say     progress.Printer
}

// Plan plans a lane.
func (pl *Planner) Plan(ctx context.Context, l *lane.Lane) (*Plan, error) {
	policyVersion, err := pl.Store.PolicyVersion(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := pl.Settings(l.Subject())
	if err != nil {
		return nil, err
	}
	found, err := pl.findEndpoint(ctx, l, settings)
	if err != nil {
		return nil, err
	}
	subject := l.Subject()
	p := &Plan{
		Settings: settings, HomeFiles: map[string]string{},
		Timeout: cmp.Or(l.Spec.Timeout, settings.Limits.Timeout), HostRoots: sync.OnceValue(roots.Host),
	}
	go p.HostRoots() // read them while the engine looks for the image

	if p.Recipe, err = pl.recipeOf(ctx, subject, settings); err != nil {
		return nil, err
	}
	if p.Template, p.Services, err = pl.withServices(ctx, l, settings, p.Recipe); err != nil {
		return nil, err
	}
	if p.Engine, err = pl.Containers.Runtime.Engine(); err != nil {
		return nil, err
	}
	p.Template.Env = withSetVariables(p.Template.Env, settings.EnvSet, p.hostInputs(l.Spec).Env)
	p.SetupRecipe = fmt.Sprintf("%s %q %q %q", p.Template.Image.ID, settings.EnvSet, settings.Setup, p.Template.HostMounts)
	if p.Network, err = pl.Allowlists.Resolve(ctx, subject, settings, policyVersion); err != nil {
		return nil, err
	}

	b := &builder{planner: pl, lane: l, plan: p, endpoint: found, preset: settings.Agents.Named(l.Spec.Agent), say: pl.Progress.For(l.ID)}
	b.pointAtRegistries()
	b.planInstall()
	if err := b.prepareServices(ctx); err != nil {
		return nil, err
	}
	// The agent comes before the secrets, so that the probe for its program is given no placeholder.
	if err := b.planAgent(ctx); err != nil {
		return nil, err
	}
	if err := b.bindSecrets(ctx); err != nil {
		return nil, err
	}
	if err := b.planBudget(); err != nil {
		return nil, err
	}
	b.checkAgentFiles()
	b.finishInstall()
	return p, nil
}

// Settings loads the subject's settings, and shows their warnings.
func (pl *Planner) Settings(subject lane.Subject) (config.Settings, error) {
	// Without this check the lane would be judged as if the repository declared no checks.
	if _, err := os.Stat(subject.Checkout); err != nil && subject.Checkout != "" {
		gone := fault.Input("the lane's checkout is gone: %w", err)
		if subject.Lane == "" {
			return config.Settings{}, gone
		}
		tree := worktree.Worktree{Dir: files.Dir(pl.Dirs, subject.Lane)}
		return config.Settings{}, gone.Hint("if you moved it, run laneward show %s in its new place; "+
			"if it is lost, take what you need from %s, then: laneward rm --force %[1]s", subject.Lane, tree.Path())
	}
	settings, err := config.LoadFor(pl.Dirs, subject)
	for _, warning := range settings.Warnings {
		pl.Progress.Warn(subject.Lane, warning)
	}
	return settings, err
}

// pointAtRegistries sends the lane's package tools to the registries that the
// gate allows, unless the lane was given variables that say otherwise.
func (b *builder) pointAtRegistries() {
	p := b.plan
	for _, preset := range slices.Sorted(maps.Keys(p.Network.Registries)) {
		registry := p.Network.Registries[preset]
		p.Template.Env = environ.Merge(registry.Env, p.Template.Env)
		maps.Copy(p.HomeFiles, registry.Files)
	}
}

// notReady records why the agent cannot start, unless there is a reason already.
func (b *builder) notReady(why error) { b.plan.NotReady = cmp.Or(b.plan.NotReady, why) }
