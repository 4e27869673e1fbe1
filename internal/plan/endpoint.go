package plan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/netgate/model"
	"github.com/laneward/laneward/internal/plan/endpoint"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/environ"
)

// endpointFinder returns nil if the lane has no preset.
func (pl *Planner) endpointFinder(ctx context.Context, l *lane.Lane, settings config.Settings) *endpoint.Finder {
	preset := settings.Agents.Named(l.Spec.Agent)
	if preset == nil {
		return nil
	}
	if l.Pin != nil { // a bundle's settings name no server, and the person's own still say whose key theirs is
		own, _ := config.SourceFor(pl.Dirs, "").LoadReadable() // a bundle does not need them to be sound
		settings = config.Settings{EnvPass: own.EnvPass, EnvSet: own.EnvSet, OwnVariables: own.OwnVariables}
	}
	return &endpoint.Finder{
		Preset: preset, Spec: l.Spec, Settings: settings, Environ: os.Environ(), Checkout: l.Checkout,
		Vault: secrets.Vault{Dir: pl.Dirs.Secrets()}, Memory: endpoint.Memory{Dir: filepath.Join(pl.Dirs.State, "gateway-keys")},
		IsCommitted: func(file string) bool {
			tracked, err := files.Worktree(pl.Dirs, l).Repo.IsTracked(ctx, file)
			return tracked || err != nil
		},
		MayNotSupply: func(file, secret string) bool { return pl.cameWithRepository(ctx, l, file, secret) },
	}
}

// findEndpoint settles where the lane's agent takes its turns, and records that in l. A refusal
// keeps a lane from being made. In a lane that exists, it only keeps the agent from starting.
func (pl *Planner) findEndpoint(ctx context.Context, l *lane.Lane, settings config.Settings) (endpoint.Found, error) {
	if pl.Sent != nil {
		return pl.Sent.endpoint(l, settings), nil
	}
	finder := pl.endpointFinder(ctx, l, settings)
	if finder == nil {
		l.SetEndpoint(lane.Endpoint{})
		return endpoint.Found{}, nil
	}
	found, err := finder.Find(ctx)
	if err == nil {
		err = found.CheckKey()
	}
	// A baseline's lane has no task, although LANEWARD_AGENT may give it an agent.
	isNewTask := l.Partial && (l.Spec.Brief != "" || len(l.Spec.Command) > 0)
	if _, isRefusal := errors.AsType[endpoint.Refusal](err); isRefusal && !isNewTask {
		return endpoint.Found{Missing: err}, nil
	}
	if err != nil {
		return endpoint.Found{}, err
	}
	if found.Value != "" {
		if err := finder.Memory.Note(found.Value, found.Endpoint); err != nil {
			return endpoint.Found{}, err
		}
	}
	say := pl.Progress.For(l.ID)
	if found.NamedBy != "" && found.Value != "" {
		say.Step("its model is at %s (%s), with the %s in %s", found.Endpoint.URL, found.NamedBy, found.Key.Name, found.Endpoint.KeySource)
	}
	for _, warning := range found.Warnings {
		say.Warn("%s", warning)
	}
	l.SetEndpoint(found.Endpoint)
	return found, nil
}

// KeysInAgentSettings returns, by name, the keys in the agent's own settings on the host that l may have been given.
func (pl *Planner) KeysInAgentSettings(ctx context.Context, l *lane.Lane, settings config.Settings) map[string][]string {
	finder := pl.endpointFinder(ctx, l, settings)
	if finder == nil {
		return nil
	}
	return finder.KeysInSettings()
}

// planEndpoint points the agent at its endpoint, and binds its key there.
func (b *builder) planEndpoint(ctx context.Context) error {
	p, found := b.plan, b.endpoint
	if found.Missing != nil {
		b.notReady(found.Missing)
	}
	if found.Provider == nil {
		return nil
	}
	e := found.Endpoint
	base, err := model.ParseBaseURL(e.URL)
	if err != nil {
		return fmt.Errorf("the lane's endpoint %w", err)
	}
	b.choices.Provider = e.Provider
	b.choices.Setup = found.Provider.SetupFor(base.InLane().String(), e.Region, e.Gateway, e.Model)
	p.Agent.Withheld = append(p.Agent.Withheld, b.namingAnEndpoint()...)
	// What the lane is passed by now outranks what it remembers.
	models := slices.DeleteFunc(slices.Clone(e.Env), func(entry string) bool {
		return environ.Lookup(p.Agent.Environment(p.Template.Env), environ.Name(entry)) != ""
	})
	p.Agent.Env = environ.Merge(models, b.choices.Setup.Env)
	for _, entry := range p.Network.Policy.API.Widened {
		if p.Network.Policy.API.IsOpenedBy(entry) {
			b.say.Warn("%s", allowlist.OpenAPIWarning(entry))
		}
	}
	if found.Value == "" {
		return nil
	}
	return b.bindAgentKey(ctx, base)
}

// namingAnEndpoint returns the template's variables that would send the agent to another endpoint than the lane's.
func (b *builder) namingAnEndpoint() (entries []string) {
	for _, entry := range b.plan.Template.Env {
		if slices.Contains(b.preset.EndpointVariables(), environ.Name(entry)) {
			entries = append(entries, entry)
		}
	}
	return entries
}
