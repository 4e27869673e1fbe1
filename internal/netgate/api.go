package netgate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/laneward/laneward/internal/netgate/model"
	"github.com/laneward/laneward/internal/netgate/rule"
)

// API is the model API of a lane's agent. Only the agent's container reaches it, and
// only with model turns. At its host, Policy.Allowed does not apply to the agent.
type API struct {
	Kind string // a name that model.Named knows, or "" if the lane has no API
	Host string // normalised
	Port uint16 // the only one that takes turns; zero stands for 443
	Base string // as in model.Terms
	// Private lets that port of Host have a private address, for the agent.
	Private bool
	// Local, if it is set, is the URL of the server on this machine that Host stands for.
	Local string
	// Bypassed are the vendors' hosts that the API stands in for. The agent reaches nothing there.
	Bypassed []string

	Search bool // a turn may use the vendor's own web search
	// Widened are the entries with which the person allowed the agent more at Host.
	Widened []string
	Revoked bool // the agent reaches nothing at Host
}

// Reachable returns the host that takes the agent's turns, if there is one.
func (a API) Reachable() []string {
	if a.Revoked || a.Host == "" {
		return nil
	}
	return []string{a.Host}
}

// Target returns where the API takes turns. It is zero if the lane has no API.
func (a API) Target() rule.Target {
	if a.Host == "" {
		return rule.Target{}
	}
	return rule.Target{Host: a.Host, Port: cmp.Or(a.Port, 443)}
}

// Entry returns the entry that covers all of Target.
func (a API) Entry() string { return a.Target().Entry() }

// IsOpenedBy reports whether entry names Target, and has no methods and no path.
func (a API) IsOpenedBy(entry string) bool {
	r, err := rule.Parse(entry)
	t := a.Target()
	return err == nil && r.IsPlain() && !r.Wildcard && r.Host == t.Host && (r.Port == t.Port || entry == t.Entry())
}

// EntryThatRestoresTurns returns an entry that brings back the turns at a revoked API, and allows nothing more.
func (a API) EntryThatRestoresTurns() string {
	return a.Target().EntryFor(rule.Request{Method: "GET", Path: a.terms().ListPath()})
}

func (a API) terms() *model.Terms {
	return &model.Terms{API: model.Named(a.Kind), Base: a.Base, Search: a.Search}
}

type compiledAPI struct {
	API
	turns   *model.Terms // nil if the API is revoked
	widened rule.Set
	local   *model.BaseURL
}

func (a API) compile() (compiled compiledAPI, err error) {
	compiled.API = a
	if a.Host != "" && model.Named(a.Kind) == nil {
		return compiledAPI{}, fmt.Errorf("no model API is called %q", a.Kind)
	}
	if len(a.Reachable()) == 0 {
		return compiled, nil
	}
	compiled.turns = a.terms()
	if a.Local != "" {
		local, err := model.ParseBaseURL(a.Local)
		if err != nil || !local.IsLocal() {
			return compiledAPI{}, fmt.Errorf("the API at %s is not on this machine", a.Entry())
		}
		compiled.local = &local
	}
	compiled.widened, err = rule.NewSet(a.Widened)
	return compiled, err
}

// governs reports whether a, and not the allowlist, says what the agent may send to host.
func (a compiledAPI) governs(host string) bool {
	return host == a.Host || slices.Contains(a.Bypassed, host)
}

// apiPermission is the agent's permission for a host that its API governs.
func (p compiledPolicy) apiPermission(t rule.Target) permission {
	api, perm := p.api, permission{target: t}
	switch {
	case t.Host != api.Host:
		perm.closed = forbidden("the agent's model is at "+api.Entry()+", in this vendor's place", "run the lane without its gateway or cloud")
		return perm
	case api.turns == nil:
		perm.restoredBy = api.EntryThatRestoresTurns()
		return perm
	}
	perm.rules = api.widened.Rules(t)
	perm.private, perm.mapped = p.forTrusted.lookup(t)
	if t.Port != api.Target().Port {
		return perm
	}
	perm.turns = api.turns
	perm.private = perm.private || api.Private
	if api.local != nil {
		perm.local, perm.mapped = api.local, api.local.Server.String()
	}
	return perm
}

// ports returns the ports of a host that a governs for which apiPermission allows anything.
func (a compiledAPI) ports(host string) []uint16 {
	if a.turns == nil || host != a.Host {
		return nil
	}
	return append(a.widened.Ports(host), a.Target().Port)
}
