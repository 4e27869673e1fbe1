package endpoint

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/model"
	"github.com/laneward/laneward/internal/util/fault"
)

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
	if s.settings.err != nil && (naming == nil || naming.name != inFlags && naming.name != inConfig) {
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
		if variable, _ := s.urlIn(file); variable != "" && hasKey && !s.IsCommitted(file.name) {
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
		other := s.otherServerOf(c, e.URL)
		if c.from == naming || other == "" {
			return true
		}
		passedOver = append(passedOver, "the "+c.key.Name+" in "+c.from.name+" goes with "+other)
		return false
	})
	if err != nil {
		return Found{}, err
	}
	if _, url := s.urlIn(naming); url == "" { // only the vendor's URL, spelled out, says that a key is the vendor's
		if err := s.checkIsForVendor(key); err != nil {
			return Found{}, err
		}
	}
	found, err := s.found(e, key, passedOver)
	if variable, _ := s.urlIn(naming); e.Gateway {
		found.NamedBy = variable + " in " + naming.name
		if naming == s.settings {
			found.NamedBy = naming.name // where it may have another name
		}
		found.Warnings = s.leftBehind()
	}
	return found, err
}

// otherServerOf names a setting that stands beside c and leads to another server than url. It returns "" if there is none.
func (s *search) otherServerOf(c candidate, url string) string {
	here, _ := model.ParseBaseURL(url) // it has been checked
	for _, p := range slices.Concat(s.standing, s.envFiles) {
		variable, raw := s.urlIn(p)
		if raw == "" || !s.holds(p, c.value) && p.keyName != c.key.Name {
			continue
		}
		if there, _ := model.ParseBaseURL(raw); there.Server != here.Server {
			return variable + " in " + p.name
		}
	}
	return ""
}

// checkIsForVendor refuses a key that may be a gateway's, although nothing that counts names one.
func (s *search) checkIsForVendor(c candidate) error {
	if c.value == "" || !slices.ContainsFunc(s.provider.Gateway.Keys, func(k agent.Key) bool { return k.Name == c.key.Name }) {
		return nil
	}
	vendor, err := s.describe(nil)
	if err != nil {
		return err
	}
	variable := s.provider.Gateway.Variables[0]
	refuse := func(why string) error {
		return Refusal{fault.Input("%s may be a gateway's key, so it does not go to %s: %s", c.key.Name, vendor.URL, why).
			Hint("say where it goes: export %s=URL, or set that under env.set in your own config.json; for the vendor, the URL is %s", variable, vendor.URL)}
	}
	// A shell that has a key and no URL says where that goes, as it would to the agent itself.
	if url := s.Memory.gatewayOf(c.value); url != "" && c.from != s.shell {
		return refuse("it was last used at " + url)
	}
	files := s.repositorySettings()
	if slices.Contains(s.envFiles, c.from) {
		files = append(files, s.envFiles...)
	}
	for _, file := range files {
		variable, raw := s.urlIn(file)
		if there, _ := model.ParseBaseURL(raw); raw != "" && there.String() != vendor.URL {
			return refuse(file.name + " sets " + variable + ", but cannot choose where that key goes")
		}
	}
	return nil
}

// leftBehind warns of the headers that the person's agent sends to its gateway, and a lane's will not.
func (s *search) leftBehind() []string {
	const customHeaders = "ANTHROPIC_CUSTOM_HEADERS"
	setting := s.settings.headers
	if _, p := s.lookup(customHeaders); p != nil && p.name != inFlags && p.name != inConfig && s.Preset.HostSettings == "claude" {
		setting = customHeaders
	}
	if setting == "" {
		return nil
	}
	return []string{"the agent does not get your " + setting + ", since a header may hold a secret"}
}

// found adds the key c, which may be zero, to e. passedOver says why other keys were not taken.
func (s *search) found(e lane.Endpoint, c candidate, passedOver []string) (Found, error) {
	found := Found{Endpoint: e, Provider: s.provider, Key: c.key, Value: c.value}
	if c.value != "" {
		found.Endpoint.Key, found.Endpoint.KeySource, found.Endpoint.KeyDigest = c.key.Name, c.from.name, digest(c.value)
		found.ShellOnly = s.isShellOnly(c, e.Gateway)
		return found, nil
	}
	keys, at, hint := s.provider.Keys, "", s.provider.KeyHint
	if e.Gateway {
		keys, at, hint = s.keysNamed(e.Key), " for "+e.URL, ""
	}
	var names []string
	for _, key := range keys {
		names = append(names, key.Name)
	}
	needs := s.Preset.Name + " needs " + strings.Join(names, " or ") + at
	if helper := s.settings.keyHelper; helper != "" {
		return Found{}, Refusal{fault.Input("%s; %s in %s cannot work, since the lane would see the key", needs, helper, s.settings.name).
			Hint(`have Laneward run that command, in your own config.json: "secrets": {%q: {"domains": %q, "command": [...]}}`, names[len(names)-1], hostOf(e))}
	}
	why := cmp.Or(strings.Join(passedOver, ", and "), "its login files are never copied into a lane")
	found.Missing = fault.Input("%s; %s", needs, why).Hint("%s", cmp.Or(hint, "laneward secret set "+names[0]))
	return found, nil
}

// hostOf returns the host by which a lane knows e.
func hostOf(e lane.Endpoint) string {
	base, _ := model.ParseBaseURL(e.URL) // it has been checked
	return base.InLane().Host()
}
