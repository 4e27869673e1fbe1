package agent

import "slices"

// Named returns the preset with that name, or nil if there is none, as for a lane that runs a plain command.
func Named(name string) *Preset {
	preset, _ := Lookup(name)
	return preset
}

// HasKey reports whether the secret with that name is one of the agent's API keys. A nil preset has none.
func (p *Preset) HasKey(name string) bool {
	return p != nil && slices.ContainsFunc(p.Keys, func(k Key) bool { return k.Name == name })
}
