// Package endpoint finds where a lane's agent takes its model turns, and the key that goes there. Call Finder.Find.
//
// A key and a URL must belong together. A key that is set beside one server's URL never goes
// to another server, and only the person's own files and variables can name a URL.
// It cannot know whose a key is that has never been seen beside any URL.
package endpoint

import (
	"context"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/secrets"
)

// A Finder holds what is needed to find one lane's endpoint.
type Finder struct {
	Preset *agent.Preset
	// Spec has the lane's flags, and the endpoint that it remembers, if any.
	Spec     lane.Spec
	Settings config.Settings
	// Environ is this process's environment.
	Environ  []string
	Vault    secrets.Vault
	Checkout string
	Memory   Memory
	// IsCommitted reports whether a .env file of the checkout is the repository's.
	IsCommitted func(file string) bool
	// MayNotSupply reports whether the value that a .env file has for a secret must be ignored.
	MayNotSupply func(file, secret string) bool

	// asked holds what the commands of secrets have printed, so that none runs twice.
	asked map[string]string
}

// Found is an endpoint with its key.
type Found struct {
	// Endpoint is zero if the preset has no provider to use.
	Endpoint lane.Endpoint
	Provider *agent.Provider
	// Key is what the agent calls it with. Value is "" if none was found, and Missing then says what to do.
	Key     agent.Key
	Value   string
	Missing error
	// KeyFix tells the person how to replace Value, should the API not accept it.
	KeyFix string
	// ShellOnly says that a process with another environment would not find Value.
	ShellOnly bool
	// NamedBy says which setting chose a gateway or a cloud just now, for the person to read. It is "" otherwise.
	NamedBy string
	// Warnings are about settings beside that one which the lane does not get.
	Warnings []string
}

// A Refusal is the error for a way to a model that no lane can take. It wraps an input error.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// Find returns the endpoint that the lane remembers, or else the one that the person's environment names.
func (f *Finder) Find(ctx context.Context) (Found, error) {
	f.asked = map[string]string{}
	provider := f.rememberedProvider()
	if provider == nil {
		return f.choose(ctx)
	}
	s, remembered := f.searchFor(provider), f.Spec.Endpoint
	// A shell that names nothing does not move a lane from its gateway or cloud to the vendor.
	isAtItsVendor := !remembered.Gateway && provider.When == ""
	if remembered.InReview && (isAtItsVendor || s.isOverruled()) {
		return f.choose(ctx)
	}
	return s.keep(ctx, remembered)
}

// isOverruled reports whether this environment names a base URL for the provider, turns it on or off, or turns on another.
func (s *search) isOverruled() bool {
	_, setsWhen := s.lookup(s.provider.When)
	isOn := func(other agent.Provider) bool { return s.searchFor(&other).switchedOnIn() != nil }
	file := s.envFileBeside(candidate{})
	isInItsFile := file != nil && file.name == s.Spec.Endpoint.KeySource
	return s.naming() != nil || isInItsFile || setsWhen != nil || slices.ContainsFunc(s.Preset.Providers, isOn)
}

// rememberedProvider returns the provider of the lane's endpoint, or nil if that is to be chosen anew.
func (f *Finder) rememberedProvider() *agent.Provider {
	e := f.Spec.Endpoint
	i := slices.IndexFunc(f.Preset.Providers, func(p agent.Provider) bool { return p.Name == e.Provider && p.API == e.API })
	if e.Agent != f.Preset.Name || i < 0 {
		return nil
	}
	provider := &f.Preset.Providers[i]
	wasOnlyADefault := e.KeyDigest == "" && !e.Gateway && provider.When == ""
	if byModel := f.providerOfModel(); wasOnlyADefault || byModel != nil && byModel != provider {
		return nil
	}
	return provider
}

func (f *Finder) providerOfModel() *agent.Provider {
	for i, provider := range f.Preset.Providers {
		if provider.ModelPrefix != "" && strings.HasPrefix(f.Spec.Model, provider.ModelPrefix) {
			return &f.Preset.Providers[i]
		}
	}
	return nil
}

// KeysInSettings returns, by name, the keys in the agent's own settings on the host that a lane may have been given.
func (f *Finder) KeysInSettings() map[string][]string {
	keys := map[string][]string{}
	for i := range f.Preset.Providers {
		s := f.searchFor(&f.Preset.Providers[i])
		for _, name := range s.keyNames() {
			if value := s.settings.vars[name]; value != "" {
				keys[name] = append(keys[name], value)
			}
		}
	}
	return keys
}
