package endpoint

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/util/fault"
)

// choose takes the provider that a variable or the model names. Failing that it
// takes the first that has a key, then the first that has a gateway, then the first.
func (f *Finder) choose(ctx context.Context) (Found, error) {
	var usual []*agent.Provider
	for i := range f.Preset.Providers {
		provider := &f.Preset.Providers[i]
		if provider.When == "" {
			usual = append(usual, provider)
		} else if s := f.searchFor(provider); s.switchedOnIn() != nil {
			return s.chooseSwitchedOn(ctx)
		}
	}
	if provider := f.providerOfModel(); provider != nil {
		return f.searchFor(provider).choose(ctx)
	}
	if err := f.checkModelNeedsNoPrefix(usual); err != nil {
		return Found{}, err
	}
	if withURL := slices.DeleteFunc(slices.Clone(usual), f.lacksURL); len(withURL) > 0 {
		usual = withURL
	}
	var best Found
	for _, provider := range usual {
		found, err := f.searchFor(provider).choose(ctx)
		if err != nil || found.Value != "" {
			return found, err
		}
		if best.Provider == nil || found.Endpoint.Gateway && !best.Endpoint.Gateway {
			best = found
		}
	}
	return best, nil
}

// lacksURL reports whether a provider has no vendor, and nothing names a gateway for it.
func (f *Finder) lacksURL(provider *agent.Provider) bool {
	if provider.URL != "" {
		return false
	}
	s := f.searchFor(provider)
	return s.naming() == nil && s.envFileBeside(candidate{}) == nil
}

// checkModelNeedsNoPrefix refuses a model such as "other/name" if each provider has a prefix, and so none serves it.
func (f *Finder) checkModelNeedsNoPrefix(providers []*agent.Provider) error {
	var prefixes []string
	for _, provider := range providers {
		prefixes = append(prefixes, provider.ModelPrefix)
	}
	if len(prefixes) == 0 || slices.Contains(prefixes, "") || !strings.Contains(f.Spec.Model, "/") {
		return nil
	}
	return Refusal{fault.Input("the gate knows no API for the model %q of %s", f.Spec.Model, f.Preset.Name).
		Hint(`start its name with %s; or describe its provider under "agents" in your own config.json`, strings.Join(prefixes, " or "))}
}

// chooseSwitchedOn is choose for a provider whose When is set.
func (s *search) chooseSwitchedOn(ctx context.Context) (Found, error) {
	p := s.provider
	namedBy := p.When + " in " + s.switchedOnIn().name
	turnOff := "to run without it: --env " + p.When + "=0"
	if p.Refusal != "" {
		return Found{}, Refusal{fault.Input("%s cannot work: %s", namedBy, p.Refusal).Hint("%s", joinHints(p.Fix, turnOff))}
	}
	found, err := s.choose(ctx)
	if err != nil {
		return Found{}, err
	}
	if found.Missing != nil { // the person has another kind of login there
		return Found{}, Refusal{fault.Input("with %s, %w", namedBy, found.Missing).Hint("%s", joinHints(fault.HintOf(found.Missing), turnOff))}
	}
	found.NamedBy = cmp.Or(found.NamedBy, namedBy)
	return found, nil
}

func joinHints(hints ...string) string {
	return strings.Join(slices.DeleteFunc(hints, func(hint string) bool { return hint == "" }), "; ")
}

// choose returns the endpoint that this environment names for the provider.
func (s *search) choose(ctx context.Context) (Found, error) {
	naming := s.naming()
	// Settings that cannot be read may name a gateway, unless the person has said otherwise for Laneward.
	if s.settings.err != nil && (naming == nil || !naming.isPassed()) {
		return Found{}, Refusal{s.settings.err}
	}
	if naming != nil {
		return s.at(ctx, naming)
	}
	key, err := s.firstKey(ctx, s.provider.Keys, s.switchedOnIn(), func(candidate) bool { return true })
	if err != nil {
		return Found{}, err
	}
	if file := s.envFileBeside(key); file != nil {
		return s.at(ctx, file)
	}
	if err := s.checkIsForVendor(key); err != nil {
		return Found{}, err
	}
	e, err := s.describe(nil)
	if err != nil {
		return Found{}, err
	}
	return s.found(e, key, nil)
}

// envFileBeside returns the person's own .env file that has a base URL and this key, or nil. With no key yet, a gateway's will do.
func (s *search) envFileBeside(key candidate) *place {
	for _, file := range s.envFiles {
		hasKey := key.value != "" && s.holds(file, key.value)
		if key.value == "" {
			hasKey = slices.ContainsFunc(s.provider.Gateway.Keys, func(k agent.Key) bool { return file.vars[k.Name] != "" })
		}
		if s.namesURL(file) && hasKey && !s.IsCommitted(file.name) {
			return file
		}
	}
	return nil
}

// at returns the endpoint that the place naming names, with a key that does not belong to another server.
func (s *search) at(ctx context.Context, naming *place) (Found, error) {
	e, err := s.describe(naming)
	if err != nil {
		return Found{}, err
	}
	keys, first := s.provider.Keys, s.switchedOnIn()
	if e.Gateway {
		e.Key = naming.keyName
		keys, first = s.keysNamed(e.Key), naming
	}
	var passedOver []string
	key, err := s.firstKey(ctx, keys, first, func(c candidate) bool {
		why := s.whyNotFor(c, e.URL, naming)
		if why != "" && !slices.Contains(passedOver, why) {
			passedOver = append(passedOver, why)
		}
		return why == ""
	})
	if err != nil {
		return Found{}, err
	}
	variable, url := s.urlIn(naming)
	if url == "" { // only the vendor's URL, spelled out, says that a key is the vendor's
		if err := s.checkIsForVendor(key); err != nil {
			return Found{}, err
		}
	}
	found, err := s.found(e, key, passedOver)
	if e.Gateway {
		found.NamedBy = variable + " in " + naming.name
		if naming == s.settings {
			found.NamedBy = naming.name // where it may have another name
		}
		found.Warnings = s.leftBehind()
	}
	return found, err
}
