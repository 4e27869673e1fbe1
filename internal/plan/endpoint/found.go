package endpoint

import (
	"cmp"
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/model"
	"github.com/laneward/laneward/internal/util/fault"
)

// found adds the key c, which may be zero, to e. passedOver says why other keys were not taken.
func (s *search) found(e lane.Endpoint, c candidate, passedOver []string) (Found, error) {
	found := Found{Endpoint: e, Provider: s.provider, Key: c.key, Value: c.value, KeyFix: c.fix()}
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

// fix tells the person how to replace c. Storing another value helps only if c is the stored one.
func (c candidate) fix() string {
	switch {
	case c.from == nil:
		return ""
	case c.from.name == inVault:
		return "to store another: laneward secret set " + c.key.Name
	}
	return "correct it in " + c.from.name
}

// hostOf returns the host by which a lane knows e.
func hostOf(e lane.Endpoint) string {
	base, _ := model.ParseBaseURL(e.URL) // it has been checked
	return base.InLane().Host()
}

// leftBehind warns of the headers that the person's agent sends to its gateway, and a lane's will not.
func (s *search) leftBehind() (warnings []string) {
	warn := func(setting string) {
		warnings = append(warnings, "the agent does not get your "+setting+", since a header may hold a secret")
	}
	if s.settings.headers != "" {
		warn(s.settings.headers)
	}
	for _, variable := range s.Preset.HostSettings.HeaderVariables {
		if _, p := s.lookup(variable); p != nil && !p.isPassed() {
			warn(variable)
		}
	}
	return warnings
}
