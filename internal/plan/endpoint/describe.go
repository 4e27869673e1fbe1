package endpoint

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/model"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

var regionName = lazyregexp.New(`^[a-z0-9]{1,15}(-[a-z0-9]{1,15}){0,3}$`)

// describe returns the endpoint that the place naming names, or the vendor's if naming is nil. It has no key yet.
func (s *search) describe(naming *place) (lane.Endpoint, error) {
	p := s.provider
	e := lane.Endpoint{Agent: s.Preset.Name, Provider: p.Name, API: p.API}
	for _, variable := range p.RegionVariables {
		value, _ := s.lookup(variable)
		e.Region = cmp.Or(e.Region, value)
	}
	if len(p.RegionVariables) > 0 && !regionName.MatchString(e.Region) {
		return e, Refusal{fault.Input("%s at %s needs a region", s.Preset.Name, p.Name).Hint("export %s=us-east-1, or the region that you use", p.RegionVariables[0])}
	}
	if vendor, err := model.ParseBaseURL(strings.ReplaceAll(p.URL, "{region}", e.Region)); err == nil {
		e.URL = vendor.String()
	}
	if naming != nil {
		url, err := s.baseURLIn(naming)
		if err != nil {
			return e, err
		}
		e.Gateway = url != "" && url != e.URL
		e.URL = cmp.Or(url, e.URL)
	}
	if e.URL == "" {
		return e, Refusal{fault.Input("%s needs the URL of its API", s.Preset.Name).Hint("export %s=https://...", p.Gateway.Variables[0])}
	}
	if e.Gateway || p.When != "" {
		e.Bypassed, e.Env = s.bypassedBy(e), s.modelVariables(naming)
	}
	if e.Gateway {
		e.Model = naming.model
	}
	return e, nil
}

// baseURLIn returns the normal form of the base URL that p names, or "" if p sets it to nothing.
func (s *search) baseURLIn(p *place) (string, error) {
	variable, raw := s.urlIn(p)
	if strings.TrimSpace(raw) == "" {
		return "", nil
	}
	base, err := model.ParseBaseURL(raw)
	if err != nil {
		hint := "write it as https://HOST[:PORT][/PATH], and give the key by itself: laneward secret set " + s.keysNamed(p.keyName)[0].Name
		if errors.Is(err, model.ErrInTheClear) {
			hint = "use the gateway's https URL; or forward a port to it, as with ssh -L 4000:HOST:PORT, and use http://localhost:4000"
		}
		return "", Refusal{fault.Input("%s in %s %w", variable, p.name, err).Hint("%s", hint)}
	}
	base.Path = strings.TrimSuffix(base.Path, s.provider.Gateway.Suffix)
	return base.String(), nil
}

// bypassedBy returns the hosts at which the agent would take its turns without e.
func (s *search) bypassedBy(e lane.Endpoint) (hosts []string) {
	own, _ := model.ParseBaseURL(e.URL) // it has been checked
	vendors := []*agent.Provider{s.provider}
	if usual := s.Preset.UsualProvider(); usual != nil && s.provider.When != "" {
		vendors = append(vendors, usual)
	}
	for _, vendor := range vendors {
		if host := strings.ReplaceAll(vendor.Host(), "{region}", e.Region); host != "" && host != own.Server.Host {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// modelVariables returns the NAME=VALUE that name the provider's models, from the standing places and from naming, which may be nil.
func (s *search) modelVariables(naming *place) (env []string) {
	places := s.standing
	if naming != nil {
		places = slices.Concat(places, []*place{naming})
	}
	values := map[string]string{}
	for _, p := range slices.Backward(places) {
		for name, value := range p.vars {
			if s.provider.IsModelVariable(name) && printableVariable.MatchString(name+"="+value) {
				values[name] = value
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, name+"="+values[name])
	}
	return env
}

var printableVariable = lazyregexp.New(`^\w+=[[:print:]]{0,512}$`)
