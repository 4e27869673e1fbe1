package runner

import (
	"context"
	"errors"
	"maps"
	"os/exec"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/registry"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/stall"
)

// registries holds what @npm and the like were found to stand for.
type registries map[string]registry.Registry

// expand replaces presets by their hosts, asking about those that are not
// known yet. With an error it returns all that it could resolve.
func (r *Runner) expand(ctx context.Context, l *lane.Lane, settings config.Settings, known registries, entries []string) (hosts []string, err error) {
	inImage := func(ctx context.Context, argv []string) ([]byte, error) {
		p, err := r.planSandbox(ctx, l, settings)
		if err != nil {
			return nil, err
		}
		return r.probe(ctx, l, p, argv)
	}
	for _, entry := range entries {
		if !rule.IsPreset(entry) {
			hosts = append(hosts, entry)
			continue
		}
		if _, ok := known[entry]; !ok {
			found, askErr := registry.Resolve(ctx, entry, askHost, inImage)
			if err = errors.Join(err, askErr); askErr == nil {
				known[entry] = found
			}
		}
		hosts = append(hosts, known[entry].Allowed...)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts), err
}

// chosenHosts expands entries whose presets are known already. It leaves out a
// registry that the repository's own image named, which could be any host.
func (known registries) chosenHosts(l *lane.Lane, settings config.Settings, entries []string) (hosts []string) {
	repositorysImage := settings.UntrustedImage && l.Spec.Image == ""
	for _, entry := range entries {
		switch found := known[entry]; {
		case !rule.IsPreset(entry):
			hosts = append(hosts, entry)
		case !found.InImage || !repositorysImage:
			hosts = append(hosts, found.Allowed...)
		}
	}
	return hosts
}

// withholdTokens keeps from the lane each of the host's registry URLs that may
// hold a token, if only the repository asks for it. It returns those presets.
func (known registries) withholdTokens(list allowlist) (presets []string) {
	for _, preset := range slices.Sorted(maps.Keys(known)) {
		if found := known[preset]; !found.InImage && !slices.Contains(list.trusted, preset) && found.MayHoldToken() {
			known[preset] = registry.Registry{Allowed: found.Allowed}
			presets = append(presets, preset)
		}
	}
	return presets
}

// pointAt sends the lane's tools to the same registries, unless it was given variables that say otherwise.
func (p *plan) pointAt(known registries) {
	p.homeFiles = map[string]string{}
	for _, preset := range slices.Sorted(maps.Keys(known)) {
		p.env = overlay(known[preset].Env, p.env)
		maps.Copy(p.homeFiles, known[preset].Files)
	}
}

// askHost runs a package tool outside any repository, whose files could
// otherwise choose the answer.
func askHost(ctx context.Context, argv []string) ([]byte, error) {
	ctx, cancel := stall.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = "/"
	return cmd.Output()
}
