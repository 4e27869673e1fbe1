package agent

import (
	"path"
	"slices"
	"strings"
)

// Host returns the vendor's host, or "" if p has no URL. It may hold "{region}".
func (p *Provider) Host() string {
	host, _, _ := strings.Cut(strings.TrimPrefix(p.URL, "https://"), "/")
	host, _, _ = strings.Cut(host, ":")
	return host
}

// IsAPIHost reports whether host is the vendor's of any preset, in any region.
func (c Catalog) IsAPIHost(host string) bool {
	isVendors := func(p Provider) bool {
		matches, _ := path.Match(strings.ReplaceAll(p.Host(), "{region}", "*"), host) // a host holds no other pattern
		return matches
	}
	return slices.ContainsFunc(c.All(), func(p *Preset) bool { return slices.ContainsFunc(p.Providers, isVendors) })
}

// IsEndpointVariable reports whether the variable chooses any preset's provider, or names its server, its region or its models.
func (c Catalog) IsEndpointVariable(name string) bool {
	uses := func(p Provider) bool { return slices.Contains(p.RegionVariables, name) || p.IsModelVariable(name) }
	return slices.ContainsFunc(c.All(), func(p *Preset) bool {
		return slices.Contains(p.EndpointVariables(), name) || slices.ContainsFunc(p.Providers, uses)
	})
}

// IsModelVariable reports whether the variable is one of p.ModelVariables.
func (p *Provider) IsModelVariable(name string) bool {
	return slices.ContainsFunc(p.ModelVariables, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // Validate has checked the pattern
		return matches
	})
}

// UsualProvider returns the provider that nothing has to choose, or nil if p has none. A nil preset has none.
func (p *Preset) UsualProvider() *Provider {
	if p == nil {
		return nil
	}
	i := slices.IndexFunc(p.Providers, func(provider Provider) bool { return provider.When == "" })
	if i < 0 {
		return nil
	}
	return &p.Providers[i]
}

// HasKey reports whether the secret with that name is a key of one of the agent's providers. A nil preset has none.
func (p *Preset) HasKey(name string) bool {
	return p != nil && slices.ContainsFunc(p.Providers, func(provider Provider) bool {
		return slices.ContainsFunc(slices.Concat(provider.Keys, provider.Gateway.Keys), func(k Key) bool { return k.Name == name })
	})
}

// EndpointVariables returns the variables that choose a provider of p, or its server.
func (p *Preset) EndpointVariables() (names []string) {
	for _, provider := range p.Providers {
		if provider.When != "" {
			names = append(names, provider.When)
		}
		names = append(names, provider.Gateway.Variables...)
	}
	return names
}
