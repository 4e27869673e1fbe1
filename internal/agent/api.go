package agent

import "slices"

// IsAPIHost reports whether host is among the Domains of any preset.
func IsAPIHost(host string) bool {
	return slices.ContainsFunc(Catalog{}.All(), func(p *Preset) bool { return slices.Contains(p.Domains, host) })
}
