package endpoint

import (
	"cmp"
	"context"
	"errors"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/fault"
)

// keep finds a key for the endpoint that a lane remembers. This process may have another
// environment than the one that chose it, where the same name holds another server's key.
func (s *search) keep(ctx context.Context, e lane.Endpoint) (Found, error) {
	e.InReview = false
	now, err := s.choose(ctx)
	if _, isRefusal := errors.AsType[Refusal](err); err != nil && !isRefusal {
		return Found{}, err
	}
	leadsThere := now.Value != "" && now.Endpoint.URL == e.URL
	isBesideURL := s.naming() == nil || s.naming().name == now.Endpoint.KeySource
	if leadsThere && (!e.Gateway || isBesideURL) {
		return Found{Endpoint: e, Provider: s.provider, Key: now.Key, Value: now.Value, KeyFix: now.KeyFix, ShellOnly: now.ShellOnly}, nil
	}

	c, err := s.firstKey(ctx, s.keysOf(e), s.settings, func(c candidate) bool {
		return digest(c.value) == e.KeyDigest || s.isReplacement(c, e)
	})
	if err != nil {
		return Found{}, err
	}
	found := Found{Endpoint: e, Provider: s.provider, Key: c.key, Value: c.value, KeyFix: c.fix(), ShellOnly: s.isShellOnly(c, e.Gateway)}
	if c.value == "" {
		name := cmp.Or(e.Key, s.keysOf(e)[0].Name)
		found.Missing = fault.Input("%s needs %s, and this process has none that is known to be for %s", e.Agent, name, e.URL).
			Hint("store the key that the lane was added with: laneward secret set %s; or set another key with its base URL, and use laneward run", name)
	}
	return found, nil
}

// keysOf returns the keys that e takes.
func (s *search) keysOf(e lane.Endpoint) []agent.Key {
	switch {
	case !e.Gateway && len(s.provider.Keys) > 0:
		return s.provider.Keys
	case s.gatewayTakes(e.Key):
		return s.provider.Gateway.Keys
	}
	return s.keysNamed(e.Key)
}

// isReplacement reports whether the person has stored c in the place of e's key, and nothing says that it is for another server.
func (s *search) isReplacement(c candidate, e lane.Endpoint) bool {
	isStored := c.from == s.vault || c.from.name == byCommand
	isInItsPlace := e.KeyDigest == "" || c.from.name == e.KeySource && c.key.Name == e.Key
	if !isStored || !isInItsPlace || s.otherServerOf(c, e.URL) != "" {
		return false
	}
	if url := s.Memory.gatewayOf(c.value); url != "" {
		return url == e.URL
	}
	if naming := s.naming(); naming != nil {
		url, _ := s.baseURLIn(naming) // "" if it is no URL
		return url == e.URL
	}
	return e.Gateway || s.checkIsForVendor(c) == nil
}
