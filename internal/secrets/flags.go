package secrets

import (
	"slices"
	"strings"
)

// FlagBindings returns the bindings that values of --secret, each NAME=DOMAIN, stand for.
func FlagBindings(entries []string) (bindings []Binding) {
	for _, entry := range entries {
		name, domain, _ := strings.Cut(entry, "=")
		if i := IndexOf(bindings, name); i >= 0 {
			bindings[i].Domains = append(bindings[i].Domains, domain)
		} else {
			bindings = append(bindings, Binding{Name: name, Domains: []string{domain}})
		}
	}
	return bindings
}

// IndexOf returns the index of the binding with that name, or -1.
func IndexOf(bindings []Binding, name string) int {
	return slices.IndexFunc(bindings, func(b Binding) bool { return b.Name == name })
}
