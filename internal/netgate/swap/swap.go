// Package swap lets a lane use a secret without ever seeing it. The lane gets a
// placeholder. For the domains that a secret is bound to, a Swapper terminates the
// lane's TLS, replaces the placeholder with the value in request headers, and replaces
// the value with the placeholder in replies.
//
// Call New, make the lane trust Swapper.CA, and pass Swapper.Serve each connection for
// which Swapper.Covers is true.
//
// It does not stop a lane from doing whatever the secret permits at its domain. Nor
// can it recognise a value that the origin has split up, or encoded in a way that
// scrubberFor does not list.
package swap

import (
	"crypto/x509"
	"fmt"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/fault"
)

// Secret binds a value to the domains that may receive it.
type Secret struct {
	Name        string
	Placeholder string // what the lane has instead
	Value       string
	Domains     []string // normalised entries: host, *.host or host:port
	// AgentOnly withholds the secret from setup commands and checks, even if they learn
	// the placeholder, because they run the repository's code.
	AgentOnly bool
}

// String keeps the value out of anything that formats a Secret.
func (s Secret) String() string { return s.Name }

// Swapper holds one lane's secrets. A nil Swapper covers nothing.
type Swapper struct {
	// Roots verify the certificates of origins. Nil means the host's roots, which
	// SSL_CERT_FILE can set.
	Roots *x509.CertPool

	bindings  []binding
	authority *authority
	forAgent  atomic.Bool

	requests, originConns quota
}

type binding struct {
	Secret
	domains rule.Set
}

// New returns a Swapper with a certificate authority of its own.
func New(secrets []Secret) (*Swapper, error) {
	s := &Swapper{requests: make(quota, maxOpen), originConns: make(quota, maxOpen)}
	var entries []string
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
		s.bindings = append(s.bindings, binding{secret, domains})
		entries = append(entries, secret.Domains...)
	}
	if len(entries) == 0 {
		return s, nil
	}
	var err error
	if s.authority, err = newAuthority(entries); err != nil {
		return nil, fmt.Errorf("make the lane's certificate authority: %w", err)
	}
	return s, nil
}

// CA returns the certificate that the lane must trust, as PEM, or nil if no
// domain is bound. Its key exists only in this process's memory.
func (s *Swapper) CA() []byte {
	if s == nil || s.authority == nil {
		return nil
	}
	return s.authority.pem()
}

// SetAgentActive tells s whether the connections from now on are the agent's, and so may
// use AgentOnly secrets. The default is false.
func (s *Swapper) SetAgentActive(isAgent bool) {
	if s != nil {
		s.forAgent.Store(isAgent)
	}
}

// Covers reports whether a secret is bound to t. If so, TLS connections to t must go
// through Serve.
func (s *Swapper) Covers(t rule.Target) bool {
	return s != nil && len(s.boundTo(t)) > 0
}

// boundTo returns the secrets that t may receive.
func (s *Swapper) boundTo(t rule.Target) []Secret {
	var secrets []Secret
	for _, b := range s.bindings {
		if _, bound := b.domains.Match(t); bound && (!b.AgentOnly || s.forAgent.Load()) {
			secrets = append(secrets, b.Secret)
		}
	}
	return secrets
}
