package netgate

import (
	"github.com/laneward/laneward/internal/netgate/rule"
)

// Policy says what a lane may reach. The zero value denies everything.
type Policy struct {
	Allowed  []string // allowed_domains, with presets expanded
	Private  []string // entries that may resolve to private addresses; they must be allowed too
	MapHosts []string // NAME:PORT=ADDRESS:PORT; the last one for a name counts
	// Mirrors has, for the host of a public registry, the URL that downloads from it are
	// redirected to. Allowed must allow that URL, and need not allow the host.
	Mirrors map[string]string

	Untrusted Untrusted
	API       API
}

// Untrusted is the part of a policy that a repository asks for and that the person has
// not accepted with `laneward trust`.
//
// A target that only these entries allow uses the Private and MapHosts given here. It
// uses those of the Policy only if both the repository's entry and the person's name
// the host without a wildcard. That keeps a repository from exploring the person's
// private network.
type Untrusted struct {
	Entries           []string // a subset of Policy.Allowed
	Private, MapHosts []string
}

// A compiledPolicy is a Policy, parsed for matching.
type compiledPolicy struct {
	trusted, untrusted rule.Set
	// forTrusted applies to a target that trusted matches, and forUntrusted to any other.
	forTrusted, forUntrusted exceptions
	api                      compiledAPI
	mirrors                  map[string]string
}

// exceptions let a name lead to an address that the gate would otherwise not dial: a
// private one, or one from map_hosts.
type exceptions struct {
	private rule.Set
	mapped  map[string]string
}

func (p Policy) compile() (r compiledPolicy, err error) {
	isUntrusted := make(map[string]bool)
	for _, entry := range p.Untrusted.Entries {
		isUntrusted[entry] = true
	}
	var trusted, untrusted []string
	for _, entry := range p.Allowed {
		if isUntrusted[entry] {
			untrusted = append(untrusted, entry)
		} else {
			trusted = append(trusted, entry)
		}
	}
	if r.trusted, err = rule.NewSet(trusted); err != nil {
		return compiledPolicy{}, err
	}
	if r.untrusted, err = rule.NewSet(untrusted); err != nil {
		return compiledPolicy{}, err
	}
	if r.api, err = p.API.compile(); err != nil {
		return compiledPolicy{}, err
	}
	if r.forTrusted, err = newExceptions(p.Private, p.MapHosts); err != nil {
		return compiledPolicy{}, err
	}
	if r.forUntrusted, err = newExceptions(p.Untrusted.Private, p.Untrusted.MapHosts); err != nil {
		return compiledPolicy{}, err
	}
	r.mirrors = p.Mirrors
	return r, nil
}

func newExceptions(private, mapHosts []string) (e exceptions, err error) {
	if e.private, err = rule.NewSet(private); err != nil {
		return exceptions{}, err
	}
	e.mapped = make(map[string]string)
	for _, s := range mapHosts {
		m, err := rule.ParseMapping(s)
		if err != nil {
			return exceptions{}, err
		}
		e.mapped[m.From] = m.To
	}
	return e, nil
}

// lookup returns whether t may have a private address, and the address that it is
// mapped to, or "".
func (e exceptions) lookup(t rule.Target) (private bool, mapped string) {
	_, private = e.private.Match(t)
	return private, e.mapped[t.String()]
}
