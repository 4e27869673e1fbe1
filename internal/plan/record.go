package plan

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/environ"
)

// RunConfig describes what a lane runs under, for its verdict to keep. It leaves
// out what it cannot find out, which is no reason to lose a verdict.
func (pl *Planner) RunConfig(ctx context.Context, l *lane.Lane, p *Plan) *lane.RunConfig {
	settings, limits := p.Settings, p.Template.Limits
	run := &lane.RunConfig{
		Env: settings.EnvSet, Install: settings.Install, Setup: settings.Setup, Checks: settings.Declared().Checks, GitStrict: settings.GitStrict,
		TestPaths: settings.TestPaths, DefaultTests: settings.TestPaths == nil, HostInputs: p.hostInputs(l.Spec),
		Limits: lane.Limits{Memory: limits.Memory, CPUs: limits.CPUs, Pids: limits.Pids, Timeout: p.Timeout},
		Image: lane.ImageConfig{
			Name: p.Recipe.Base, Containerfile: p.Recipe.Containerfile, Args: p.Recipe.Args, Target: p.Recipe.Target,
			Packages: p.Recipe.Packages, ID: image.BaseID(p.Template.Image),
		},
	}
	if p.Recipe.IsDefault() {
		run.Image.Name = image.DefaultBase
	}
	run.Allowed, run.Hosts = pl.allowedNow(ctx, l.Subject(), p)

	run.Database, run.Services = pl.recordDatabase(ctx, l, p), pl.recordServices(ctx, l, p)
	run.Podman, _ = pl.Containers.Runtime.Describe(ctx, "")

	// A lane from a bundle finds its images by id, and another machine can fetch only a name.
	if l.Pin != nil {
		pinned := l.Pin.RunConfig
		run.Image.Name = cmp.Or(l.Spec.Image, pinned.Image.Name)
		if l.Spec.Image == "" {
			run.Image.Packages = pinned.Image.Packages
		}
	}
	return run
}

// allowedNow returns the allowlist that the gate has by now, as written and with its presets expanded.
func (pl *Planner) allowedNow(ctx context.Context, subject lane.Subject, p *Plan) (entries, hosts []string) {
	settings := p.Settings
	if version, _ := pl.Store.PolicyVersion(ctx); version != p.Network.Version {
		if fresh, err := config.LoadFor(pl.Dirs, subject); err == nil {
			settings = fresh
		}
	}
	list, _ := pl.Allowlists.Of(ctx, subject, settings)
	hosts, _ = pl.Allowlists.Expand(ctx, subject, settings, maps.Clone(p.Network.Registries), list.Entries)
	return list.Entries, hosts
}

// hostInputs names what the lane gets of this host, but for its agent's program and key.
func (p *Plan) hostInputs(spec lane.Spec) lane.HostInputs {
	inputs := lane.HostInputs{
		Env:      sortedNames(slices.Concat(p.Settings.EnvPass, spec.Env), environ.Name),
		MapHosts: sortedNames(slices.Concat(p.Settings.MapHosts, spec.MapHosts), environ.Name),
		Copies:   slices.Concat(p.Settings.Copy, p.Settings.Include),
		Mounts:   sortedNames(slices.Concat(p.Settings.Mounts, spec.Mounts), mountName),
	}
	for _, secret := range p.Secrets {
		if !isAgentsKey(spec, p.Settings, secret.Name) {
			inputs.Secrets = append(inputs.Secrets, secret.Name)
		}
	}
	slices.Sort(inputs.Secrets)
	return inputs
}

func sortedNames(entries []string, nameOf func(string) string) (names []string) {
	for _, entry := range entries {
		names = append(names, nameOf(entry))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// mountName names a mount by its place in the lane, without giving away a path of the host.
func mountName(entry string) string {
	source, target, renamed := strings.Cut(strings.TrimSuffix(entry, ":ro"), ":")
	if !renamed || target == source {
		return ".../" + filepath.Base(source)
	}
	return filepath.Clean(target)
}

// ChecksKey is a digest of the lane's base and all else that can decide how the
// checks go there. What only the agent gets is left out, so that lanes share it.
func (pl *Planner) ChecksKey(ctx context.Context, l *lane.Lane, p *Plan) (string, error) {
	settings, inputs := p.Settings, p.hostInputs(l.Spec)
	list, err := pl.Allowlists.Of(ctx, l.Subject(), settings)
	if err != nil {
		return "", err
	}
	passed, _, err := secrets.Environment(os.Environ(), slices.Concat(settings.EnvPass, l.Spec.Env))
	if err != nil {
		return "", err
	}
	passed = slices.DeleteFunc(passed, func(entry string) bool { return !slices.Contains(inputs.Env, environ.Name(entry)) })
	text, err := json.Marshal([]any{
		l.Base, files.Worktree(pl.Dirs, l).Submodules(), p.Template.Image.ID, settings.Install, settings.Setup, settings.Checks, p.Template.Limits, settings.GitStrict,
		p.Services.Database() != nil, settings.Database, settings.Services, l.DatabaseShape,
		list.Entries, settings.PrivateDomains, slices.Concat(settings.MapHosts, l.Spec.MapHosts),
		passed, settings.EnvSet, settings.EnvVisible, inputs.Secrets, inputs.Copies, slices.Concat(settings.Mounts, l.Spec.Mounts),
	})
	return fmt.Sprintf("%.16x", sha256.Sum256(text)), err
}
