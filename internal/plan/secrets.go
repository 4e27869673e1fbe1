package plan

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/netgate/swap"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/secrets/inventory"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

// bindSecrets binds the secrets that --secret names, and those of the person's
// settings that the lane can use. No password manager is asked for any other.
func (b *builder) bindSecrets(ctx context.Context) error {
	for _, flagged := range secrets.FlagBindings(b.lane.Spec.Secrets) {
		placeholder, err := b.bind(ctx, b.binding(flagged.Name, flagged.Domains))
		if err != nil {
			return err
		}
		if placeholder == "" {
			b.notReady(fault.Input("the secret %s has no value", flagged.Name).
				Hint("laneward secret set %s; or export it, or put it in the repository's .env", flagged.Name))
			continue
		}
		b.setVariable(flagged.Name, placeholder)
	}
	for _, configured := range b.plan.Settings.Secrets {
		if isFlagged(b.lane, configured.Name) || isAgentsKey(b.lane.Spec, b.plan.Settings, configured.Name) {
			continue
		}
		if err := b.bindConfigured(ctx, configured); err != nil {
			return err
		}
	}
	b.keepKeyFromVendors()
	return b.checkPassedVariables()
}

func (b *builder) setVariable(name, value string) {
	b.plan.Template.Env = environ.Merge(b.plan.Template.Env, []string{name + "=" + value})
}

// isFlagged reports whether --secret names that secret.
func isFlagged(l *lane.Lane, name string) bool {
	return secrets.IndexOf(secrets.FlagBindings(l.Spec.Secrets), name) >= 0
}

// binding returns the person's binding of that name, or a new one, with more domains.
func (b *builder) binding(name string, moreDomains []string) secrets.Binding {
	binding := secrets.Binding{Name: name}
	if i := secrets.IndexOf(b.plan.Settings.Secrets, name); i >= 0 {
		binding = b.plan.Settings.Secrets[i]
	}
	binding.Domains = slices.Concat(binding.Domains, moreDomains)
	return binding
}

// bindConfigured binds a secret of the person's settings, or says why the lane runs without it.
func (b *builder) bindConfigured(ctx context.Context, binding secrets.Binding) error {
	policy := b.plan.Network.Policy
	reachable := rule.Intersect(binding.Domains, slices.Concat(policy.Allowed, policy.API.Reachable()))
	if len(reachable) == 0 {
		return nil
	}
	usable, err := b.usableDomains(ctx, binding)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(reachable, func(domain string) bool { return !rule.Covers(usable, domain) }); i >= 0 {
		fix := "run `laneward allow " + plain.ShellWord(reachable[i]) + "`"
		if len(b.plan.Settings.UntrustedDomains) > 0 {
			fix = "review " + config.ProjectFile + " and run `laneward trust`, or " + fix
		}
		b.say.Warn("the lane runs without your secret %s at %s, which only the repository allows; to hand it over, %s", binding.Name, reachable[i], fix)
	}
	if len(usable) == 0 {
		return nil
	}
	placeholder, err := b.bind(ctx, binding)
	if err != nil {
		return err
	}
	if placeholder == "" {
		b.say.Warn("the secret %s has no value, so the lane does not get it", binding.Name)
		return nil
	}
	b.setVariable(binding.Name, placeholder)
	return nil
}

// usableDomains narrows a secret's domains to those that the person allowed
// the lane, so that a repository does not get a secret by listing its domain.
func (b *builder) usableDomains(ctx context.Context, binding secrets.Binding) ([]string, error) {
	settings, subject := b.plan.Settings, b.lane.Subject()
	if slices.Contains(settings.CheckoutGrants.Secrets, binding.Name) {
		return binding.Domains, nil
	}
	list, err := b.planner.Allowlists.Of(ctx, subject, settings)
	if err != nil {
		return nil, err
	}
	// The flags' entries and the API count even while they are revoked, for when they are allowed again.
	entries := slices.Concat(list.Trusted, allowlist.FromFlags(subject.Spec))
	if list.API.Kind != "" {
		entries = append(entries, list.API.Entry())
	}
	return rule.Intersect(binding.Domains, b.plan.Network.Registries.TrustedHosts(subject, settings, entries)), nil
}

// bind looks for a secret's value, and has the gate put it in place of the
// placeholder that it returns. It returns "" if there is no value.
func (b *builder) bind(ctx context.Context, binding secrets.Binding) (placeholder string, err error) {
	p, name := b.plan, binding.Name
	domains, err := b.usableDomains(ctx, binding)
	if err != nil {
		return "", err
	}
	placeholder = secrets.Placeholder(b.lane.Seed, name)
	if i := slices.IndexFunc(p.Secrets, func(s swap.Secret) bool { return s.Name == name }); i >= 0 {
		p.Secrets[i].Domains = slices.Concat(p.Secrets[i].Domains, domains)
		return placeholder, nil
	}
	value, isShellOnly, err := b.findSecret(ctx, binding)
	if err != nil || value == "" {
		return "", err
	}
	p.Secrets = append(p.Secrets, swap.Secret{
		Name: name, Placeholder: placeholder, Value: value, Domains: domains,
		OtherCredentials: binding.OtherCredentials,
	})
	if isShellOnly {
		p.ShellOnly = append(p.ShellOnly, name)
	}
	return placeholder, nil
}

// findSecret returns a secret's value, or "", and whether that is in this process's environment alone.
func (b *builder) findSecret(ctx context.Context, binding secrets.Binding) (value string, isShellOnly bool, err error) {
	if sent := b.planner.Sent; sent != nil {
		return sent.Secrets[binding.Name], false, nil
	}
	finder := inventory.Finder(b.planner.Dirs, b.lane.Checkout)
	finder.Skip = func(file string) bool { return b.planner.cameWithRepository(ctx, b.lane, file, binding.Name) }
	value, err = finder.Find(ctx, binding)
	return value, value != "" && !finder.IsPersistent(binding), err
}

// cameWithRepository reports whether a .env file is committed, and so may not
// supply a secret: its key would send the lane's work to someone else's account.
// --secret may take a committed value, but not through a link, which could lead
// to any of the person's files.
func (pl *Planner) cameWithRepository(ctx context.Context, l *lane.Lane, file, secret string) bool {
	info, err := os.Lstat(filepath.Join(l.Checkout, file))
	if err == nil && info.Mode().IsRegular() && isFlagged(l, secret) {
		return false
	}
	tracked, err := files.Worktree(pl.Dirs, l).Repo.IsTracked(ctx, file)
	if tracked {
		pl.Progress.For(l.ID).Warn("%s is committed, so %s is not taken from it: laneward secret set %[2]s", file, secret)
	}
	return tracked || err != nil
}

// checkPassedVariables refuses --env and env.pass where they would hand the lane one of the person's secrets.
func (b *builder) checkPassedVariables() error {
	p := b.plan
	passed := slices.Concat(p.Settings.EnvPass, b.lane.Spec.Env)
	if len(passed) == 0 {
		return nil
	}
	var known secrets.Known
	known.AddEnviron(os.Environ())
	for _, secret := range p.Secrets {
		known.Add(secret.Name, secret.Value)
	}
	for _, binding := range p.Settings.Secrets {
		known.Add(binding.Name, os.Getenv(binding.Name))
	}
	vault := secrets.Vault{Dir: b.planner.Dirs.Secrets()}
	stored, err := vault.Names()
	if err != nil {
		return err
	}
	for _, name := range stored {
		value, err := vault.Get(name)
		if err != nil {
			return err
		}
		known.Add(name, value)
	}
	return secrets.CheckValues(p.Template.Env, passed, &known)
}
