package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/netgate/swap"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
)

// Vault holds the person's stored secrets.
func (r *Runner) Vault() secrets.Vault { return secrets.Vault{Dir: r.dirs.Secrets()} }

func (r *Runner) finder(l *lane.Lane) secrets.Finder {
	return secrets.Finder{Getenv: os.Getenv, Vault: r.Vault(), Checkout: l.Checkout}
}

func flagBindings(spec lane.Spec) (bindings []secrets.Binding) {
	for _, entry := range spec.Secrets {
		name, domain, _ := strings.Cut(entry, "=")
		if i := slices.IndexFunc(bindings, named(name)); i >= 0 {
			bindings[i].Domains = append(bindings[i].Domains, domain)
		} else {
			bindings = append(bindings, secrets.Binding{Name: name, Domains: []string{domain}})
		}
	}
	return bindings
}

func named(name string) func(secrets.Binding) bool {
	return func(b secrets.Binding) bool { return b.Name == name }
}

// configured returns the person's binding of that name, with more domains.
func (p *plan) configured(name string, domains []string) secrets.Binding {
	b := secrets.Binding{Name: name}
	if i := slices.IndexFunc(p.Secrets, named(name)); i >= 0 {
		b = p.Secrets[i]
	}
	b.Domains = slices.Concat(b.Domains, domains)
	return b
}

// bindSecrets binds what the lane's flags name, and those of the person's
// secrets that the lane may use: no password manager is woken for the rest.
func (r *Runner) bindSecrets(ctx context.Context, l *lane.Lane, p *plan) error {
	flagged := flagBindings(l.Spec)
	for _, b := range flagged {
		placeholder, err := r.bind(ctx, l, p, p.configured(b.Name, b.Domains))
		if err != nil {
			return err
		}
		if placeholder == "" {
			p.unready = cmp.Or[error](p.unready, fault.Input("the secret %s has no value", b.Name).
				Hint("laneward secret set %s; or export it, or put it in the repository's .env", b.Name))
			continue
		}
		p.env = overlay(p.env, []string{b.Name + "=" + placeholder})
	}
	for _, b := range p.Secrets {
		if slices.ContainsFunc(flagged, named(b.Name)) || isKeyOf(presetOf(l.Spec), b.Name) {
			continue
		}
		if err := r.bindConfigured(ctx, l, p, b); err != nil {
			return err
		}
	}
	return r.checkPassed(l, p)
}

// bindConfigured binds a secret of the person's settings, or says why the lane runs without it.
func (r *Runner) bindConfigured(ctx context.Context, l *lane.Lane, p *plan, b secrets.Binding) error {
	reachable := rule.Intersect(b.Domains, p.policy.Allowed)
	if len(reachable) == 0 {
		return nil
	}
	usable, err := r.usableDomains(ctx, l, p, b)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(reachable, func(domain string) bool { return !covers(usable, domain) }); i >= 0 {
		fix := "run `laneward allow " + strings.Replace(reachable[i], "*", `\*`, 1) + "`"
		if len(p.UntrustedDomains) > 0 {
			fix = "review " + config.ProjectFile + " and run `laneward trust`, or " + fix
		}
		r.progress.Warn(l.ID, fmt.Sprintf("the lane runs without your secret %s at %s, which only the repository allows; to hand it over, %s", b.Name, reachable[i], fix))
	}
	if len(usable) == 0 {
		return nil
	}
	placeholder, err := r.bind(ctx, l, p, b)
	switch {
	case err != nil:
		return err
	case placeholder == "":
		r.progress.Warn(l.ID, "the secret "+b.Name+" has no value, so the lane does not get it")
	default:
		p.env = overlay(p.env, []string{b.Name + "=" + placeholder})
	}
	return nil
}

// usableDomains narrows a secret's domains to those that the person allowed
// the lane, so that a repository gets nothing by listing one.
func (r *Runner) usableDomains(ctx context.Context, l *lane.Lane, p *plan, b secrets.Binding) ([]string, error) {
	if slices.Contains(p.ForCheckout.Secrets, b.Name) {
		return b.Domains, nil
	}
	list, err := r.allowlistOf(ctx, l, p.Settings)
	if err != nil {
		return nil, err
	}
	// The flags' entries count even while they are revoked, for when they are allowed again.
	allowed := p.registries.chosenHosts(l, p.Settings, slices.Concat(list.trusted, ownEntries(l.Spec)))
	return rule.Intersect(b.Domains, allowed), nil
}

// bind looks for b's value and has the gate swap it in. It returns "" if there is none.
func (r *Runner) bind(ctx context.Context, l *lane.Lane, p *plan, b secrets.Binding) (placeholder string, err error) {
	domains, err := r.usableDomains(ctx, l, p, b)
	if err != nil {
		return "", err
	}
	placeholder = secrets.Placeholder(l.Seed, b.Name)
	if i := slices.IndexFunc(p.swaps, func(s swap.Secret) bool { return s.Name == b.Name }); i >= 0 {
		p.swaps[i].Domains = slices.Concat(p.swaps[i].Domains, domains)
		return placeholder, nil
	}
	flagged := slices.ContainsFunc(flagBindings(l.Spec), named(b.Name))
	finder := r.finder(l)
	finder.Skip = func(file string) bool { return r.isRepositorys(ctx, l, file, b.Name, flagged) }
	value, err := finder.Find(ctx, b)
	if value == "" {
		return "", err
	}
	p.swaps = append(p.swaps, swap.Secret{
		Name: b.Name, Placeholder: placeholder, Value: value, Domains: domains,
		AgentOnly: isKeyOf(presetOf(l.Spec), b.Name) && !flagged,
	})
	if !finder.Lasts(b) {
		p.fleeting = append(p.fleeting, b.Name)
	}
	return placeholder, nil
}

// isRepositorys reports whether a .env file came with the repository, and so
// may not supply a secret: its key would send the lane's work to someone else's
// account. --secret may take a committed value, but not through a link, which
// could lead to any of the person's files.
func (r *Runner) isRepositorys(ctx context.Context, l *lane.Lane, file, secret string, flagged bool) bool {
	if info, err := os.Lstat(filepath.Join(l.Checkout, file)); flagged && err == nil && info.Mode().IsRegular() {
		return false
	}
	tracked, err := r.worktree(l).Repo.IsTracked(ctx, file)
	if tracked {
		r.progress.Warn(l.ID, file+" is committed, so "+secret+" is not taken from it: laneward secret set "+secret)
	}
	return tracked || err != nil
}

// checkPassed refuses --env and env.pass where they would hand the lane one of the person's secrets.
func (r *Runner) checkPassed(l *lane.Lane, p *plan) error {
	passed := slices.Concat(p.EnvPass, l.Spec.Env)
	if len(passed) == 0 {
		return nil
	}
	var known secrets.Known
	known.AddEnviron(os.Environ())
	for _, s := range p.swaps {
		known.Add(s.Name, s.Value)
	}
	for _, b := range p.Secrets {
		known.Add(b.Name, os.Getenv(b.Name))
	}
	stored, err := r.Vault().Names()
	if err != nil {
		return err
	}
	for _, name := range stored {
		value, err := r.Vault().Get(name)
		if err != nil {
			return err
		}
		known.Add(name, value)
	}
	return secrets.CheckValues(p.env, passed, &known)
}

// warnOfService says what a background service would lack to run the lane.
func (h *hold) warnOfService(p *plan) error {
	if p.unready != nil && (p.preset != nil || len(p.command) > 0) {
		h.warn("it cannot start yet: %v (%s)", p.unready, fault.HintOf(p.unready))
	}
	for _, name := range p.fleeting {
		h.warn("%s is set only in this shell, where a background service will not find it: laneward secret set %[1]s", name)
	}
	return nil
}
