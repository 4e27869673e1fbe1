package plan

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/model"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/netgate/swap"
	"github.com/laneward/laneward/internal/secrets"
)

// bindAgentKey binds the key that was found with the endpoint at base.
func (b *builder) bindAgentKey(ctx context.Context, base model.BaseURL) error {
	p, found := b.plan, b.endpoint
	name := found.Key.Name
	binding := b.binding(name, []string{p.Network.Policy.API.Entry()})
	// A gateway's key goes nowhere else, whatever the person's settings list for a secret of that name.
	domains := []string{p.Network.Policy.API.Entry() + base.Path}
	if !found.Endpoint.Gateway {
		var err error
		if domains, err = b.usableDomains(ctx, binding); err != nil {
			return err
		}
	}
	placeholder := secrets.Placeholder(b.lane.Seed, name)
	p.Secrets = append(p.Secrets, swap.Secret{
		Name: name, Placeholder: placeholder, Value: found.Value, Domains: domains,
		AgentOnly: !isFlagged(b.lane, name), OtherCredentials: binding.OtherCredentials,
	})
	if found.ShellOnly {
		p.ShellOnly = append(p.ShellOnly, name)
	}
	p.Agent.Key, p.Agent.KeyFix, p.Agent.key = name, found.KeyFix, found.Key
	p.Agent.Account = fmt.Sprintf("%.16x", sha256.Sum256([]byte(base.Host()+" "+found.Value)))
	p.Agent.Env = append(p.Agent.Env, found.Key.InLane()+"="+placeholder)
	b.choices.Placeholder = placeholder
	return nil
}

// keepKeyFromVendors unbinds a gateway's key from the vendors' hosts, under whatever name a flag or a setting bound it there.
func (b *builder) keepKeyFromVendors() {
	found := b.endpoint
	for i := range b.plan.Secrets {
		secret := &b.plan.Secrets[i]
		if secret.Value != found.Value {
			continue
		}
		secret.Domains = slices.DeleteFunc(slices.Clone(secret.Domains), func(domain string) bool {
			set, _ := rule.NewSet([]string{domain}) // it has been checked
			isVendors := slices.ContainsFunc(found.Endpoint.Bypassed, func(host string) bool { return len(set.Ports(host)) > 0 })
			if isVendors {
				b.say.Warn("%s is the key for %s, so it does not go to %s", secret.Name, found.Endpoint.URL, domain)
			}
			return isVendors
		})
	}
}

// isAgentsKey reports whether the secret of that name is one of the keys of the lane's agent.
func isAgentsKey(spec lane.Spec, settings config.Settings, name string) bool {
	return settings.Agents.Named(spec.Agent).HasKey(name) || name == spec.Endpoint.Key
}
