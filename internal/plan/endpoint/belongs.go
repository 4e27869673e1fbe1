package endpoint

import (
	"slices"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/netgate/model"
	"github.com/laneward/laneward/internal/util/fault"
)

// whyNotFor says why c may not go to url, which the place naming names. It returns "" if it may.
func (s *search) whyNotFor(c candidate, url string, naming *place) string {
	if c.from == naming {
		return ""
	}
	if slices.Contains(s.envFiles, naming) && !s.holds(naming, c.value) {
		return "its URL holds only for a key in " + naming.name
	}
	if other := s.otherServerOf(c, url); other != "" {
		return "the " + c.key.Name + " in " + c.from.name + " goes with " + other
	}
	return ""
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
	if c.value == "" || !s.gatewayTakes(c.key.Name) {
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
	files := s.checkoutSettings()
	if slices.Contains(s.envFiles, c.from) {
		files = append(files, s.envFiles...)
	}
	for _, file := range files {
		if url, err := s.baseURLIn(file); err != nil || url != "" && url != vendor.URL {
			return refuse(file.name + " names a base URL, but cannot choose where that key goes")
		}
	}
	return nil
}

// gatewayTakes reports whether a gateway to the provider can have a key of that name.
func (s *search) gatewayTakes(name string) bool {
	gateway := s.provider.Gateway
	return len(gateway.Variables) > 0 && slices.ContainsFunc(gateway.Keys, func(key agent.Key) bool { return key.Name == name })
}
