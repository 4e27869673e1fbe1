// Package swap lets a lane use a secret without ever seeing it. The lane gets a
// placeholder. In requests to the domains that a secret is bound to, the gate replaces
// the placeholder with the value in headers, and the value with the placeholder in
// replies.
//
// Call New, then Swapper.At for each target. If that returns any secrets, send the
// target's requests through Bound.Transport.
//
// It does not stop a lane from doing whatever the secret permits at its domain. Nor
// can it recognise a value that the origin has split up, or encoded in a way that
// scrubberFor does not list.
package swap

import (
	"fmt"
	"slices"

	"golang.org/x/net/http/httpguts"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/fault"
)

// Secret binds a value to the domains that may receive it.
type Secret struct {
	Name        string
	Placeholder string // what the lane has instead
	Value       string
	Domains     []string // normalised entries; one with methods or a path limits the secret to those
	// AgentOnly withholds the secret from setup commands and checks, even if they learn
	// the placeholder, because they run the repository's code.
	AgentOnly bool
	// OtherCredentials lets the lane send credentials of its own to Domains as well.
	OtherCredentials bool
}

// String keeps the value out of anything that formats a Secret.
func (s Secret) String() string { return s.Name }

// Swapper holds one lane's secrets. A nil Swapper has none.
type Swapper struct{ bindings []binding }

type binding struct {
	Secret
	domains rule.Set
	conceal scrubber
	// withheld keeps the value out of requests. Replies are scrubbed of it all the same.
	withheld bool
}

// New checks secrets and returns a Swapper for them.
func New(secrets []Secret) (*Swapper, error) {
	s := &Swapper{}
	for _, secret := range secrets {
		domains, err := rule.NewSet(secret.Domains)
		switch {
		case err != nil:
			return nil, fmt.Errorf("secret %s: %w", secret.Name, err)
		case secret.Value == "" || secret.Placeholder == "":
			return nil, fault.Input("secret %s is empty", secret.Name).Hint("laneward secret set %s", secret.Name)
		case !httpguts.ValidHeaderFieldValue(secret.Value):
			return nil, fault.Input("secret %s holds a line break or a control character, which no HTTP header can carry", secret.Name).
				Hint("store it as one line: laneward secret set %s", secret.Name)
		}
		s.bindings = append(s.bindings, binding{Secret: secret, domains: domains, conceal: scrubberFor(secret)})
	}
	return s, nil
}

// Withholding returns a Swapper that binds the same domains, but puts no value into a request.
func (s *Swapper) Withholding() *Swapper {
	bindings := slices.Clone(s.bindings)
	for i := range bindings {
		bindings[i].withheld = true
	}
	return &Swapper{bindings}
}

// Bound holds the secrets that are bound to one target.
type Bound struct {
	target   rule.Target
	bindings []binding
}

// At returns the secrets that are bound to t, for the agent's container or for another.
func (s *Swapper) At(t rule.Target, isAgent bool) Bound {
	bound := Bound{target: t}
	if s == nil {
		return bound
	}
	for _, b := range s.bindings {
		if _, matches := b.domains.Match(t); matches {
			b.withheld = b.withheld || b.AgentOnly && !isAgent
			bound.bindings = append(bound.bindings, b)
		}
	}
	return bound
}

// Any reports whether there is a secret.
func (b Bound) Any() bool { return len(b.bindings) > 0 }

// TakesOtherCredentials reports whether a binding lets the lane send credentials of its own.
func (b Bound) TakesOtherCredentials() bool {
	return slices.ContainsFunc(b.bindings, func(b binding) bool { return b.OtherCredentials })
}

// Names returns the secrets' names.
func (b Bound) Names() (names []string) {
	for _, secret := range b.bindings {
		names = append(names, secret.Name)
	}
	return names
}

// Placeholders returns what the lane has in place of the secrets.
func (b Bound) Placeholders() (placeholders []string) {
	for _, secret := range b.bindings {
		placeholders = append(placeholders, secret.Placeholder)
	}
	return placeholders
}
