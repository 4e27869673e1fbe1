package allowlist

import (
	"context"
	"errors"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/registry"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/stall"
)

// npmAnswerFile, in the state directory, has the registries that the host's npm last named.
const npmAnswerFile = "npm-registries.json"

// Registries holds what presets such as @npm were found to stand for.
type Registries map[string]registry.Registry

// Expand replaces the presets among entries by their hosts, and adds those that
// it had to look up to known. With an error it returns all that it could expand.
func (a *Lists) Expand(ctx context.Context, subject lane.Subject, settings config.Settings, known Registries, entries []string) (hosts []string, failures error) {
	if taken := a.taken.Load(); taken != nil {
		maps.Copy(known, taken.Resolved.Registries)
	}
	askImage := func(ctx context.Context, argv []string) ([]byte, error) {
		return a.AskImage(ctx, subject, settings, argv)
	}
	askHost := registry.RememberingNPM(filepath.Join(a.Dirs.State, npmAnswerFile), AskHost)
	for _, entry := range entries {
		if !rule.IsPreset(entry) {
			hosts = append(hosts, entry)
			continue
		}
		if _, ok := known[entry]; !ok {
			found, err := registry.Resolve(ctx, entry, askHost, askImage)
			if err != nil {
				failures = errors.Join(failures, err)
				continue
			}
			known[entry] = found
		}
		hosts = append(hosts, known[entry].Allowed...)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts), failures
}

// TrustedHosts expands entries whose presets are known already. It leaves out a
// registry that the repository's own image named, since that could be any host.
func (known Registries) TrustedHosts(subject lane.Subject, settings config.Settings, entries []string) (hosts []string) {
	imageIsUntrusted := settings.UntrustedImage && subject.Spec.Image == ""
	for _, entry := range entries {
		found := known[entry]
		switch {
		case !rule.IsPreset(entry):
			hosts = append(hosts, entry)
		case !found.InImage || !imageIsUntrusted:
			hosts = append(hosts, found.Allowed...)
		}
	}
	return hosts
}

// mirrors returns the netgate.Policy.Mirrors of presets that are known already.
func (known Registries) mirrors(presets []string) map[string]string {
	mirrors := map[string]string{}
	for _, preset := range presets {
		maps.Copy(mirrors, known[preset].Mirrors)
	}
	return mirrors
}

// offerNPMVariable gives the lane npm_config_registry if an install step or a setup command reads it.
// Other lanes do without, because the variable outranks a repository's .npmrc.
func (known Registries) offerNPMVariable(settings config.Settings) {
	const name = "npm_config_registry"
	npm := known["@npm"]
	if npm.NPM != "" && strings.Contains(strings.Join(slices.Concat(settings.Preparation()...), " "), "$"+name) {
		npm.Env = append(npm.Env, name+"="+npm.NPM)
		known["@npm"] = npm
	}
}

// withholdTokens keeps from the lane each of the host's registry URLs that may
// hold a token, if only the repository asks for it. It returns those presets.
func (known Registries) withholdTokens(list List) (presets []string) {
	for _, preset := range slices.Sorted(maps.Keys(known)) {
		found := known[preset]
		if !found.InImage && !slices.Contains(list.Trusted, preset) && found.MayHoldToken() {
			known[preset] = registry.Registry{Allowed: found.Allowed}
			presets = append(presets, preset)
		}
	}
	return presets
}

// AskHost runs one of the host's package tools and returns its output. It does so
// outside any repository, whose files could otherwise choose the answer.
func AskHost(ctx context.Context, argv []string) ([]byte, error) {
	ctx, cancel := stall.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = "/"
	return cmd.Output()
}
