package endpoint

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/netgate/model"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// A candidate is a value that may be the key.
type candidate struct {
	key   agent.Key
	value string
	from  *place
}

func digest(value string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte("laneward key "+value)))
}

// commonText matches a value that a model's answers may well hold by chance.
var commonText = lazyregexp.New(`^(.{1,6}|[A-Za-z]{1,15})$`)

// CheckKey refuses a word such as "dummy", which people give a server that checks no key.
// The gate hides a key in each reply, and so would change that word wherever the model wrote it.
func (f Found) CheckKey() error {
	base, _ := model.ParseBaseURL(f.Endpoint.URL) // zero if there is no endpoint
	if !f.Endpoint.Gateway && !base.IsLocal() || !commonText.MatchString(f.Value) {
		return nil
	}
	return Refusal{fault.Input("%s is so short that the gate, which hides it in replies, would change the model's answers", f.Key.Name).
		Hint("use a longer key; if the server checks none, set it to no-key-is-needed")}
}

// keyNames returns every variable that may hold a key for the provider.
func (s *search) keyNames() (names []string) {
	for _, key := range slices.Concat(s.provider.Keys, s.provider.Gateway.Keys) {
		names = append(names, key.Name)
	}
	for _, name := range []string{s.settings.keyName, s.Spec.Endpoint.Key} {
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

// keysNamed returns the keys that a gateway takes if its settings give the key's name, which may be "".
func (s *search) keysNamed(name string) []agent.Key {
	keys := s.provider.Gateway.Keys
	if len(keys) == 0 { // the preset has lost its gateway since the lane was added
		keys = s.provider.Keys
	}
	if name == "" {
		return keys
	}
	if i := slices.IndexFunc(keys, func(key agent.Key) bool { return key.Name == name }); i >= 0 {
		return keys[i : i+1]
	}
	return []agent.Key{{Name: name, LaneName: keys[0].InLane()}}
}

// firstKey returns the first value of keys that accept takes, or a zero candidate. It looks in first,
// if that is not nil. Then, for each key in turn, it runs the key's command if it has one,
// or else looks in the shell, the vault and the .env files.
func (s *search) firstKey(ctx context.Context, keys []agent.Key, first *place, accept func(candidate) bool) (candidate, error) {
	if first != nil && !first.isPassed() {
		for _, key := range keys {
			if c, err := s.keyIn(first, key); err != nil || c.value != "" && accept(c) {
				return c, err
			}
		}
	}
	for _, key := range keys {
		places, err := s.placesOf(ctx, key.Name)
		if err != nil {
			return candidate{}, err
		}
		for _, p := range places {
			if c, err := s.keyIn(p, key); err != nil || c.value != "" && accept(c) {
				return c, err
			}
		}
	}
	return candidate{}, nil
}

// placesOf returns where the secret of that name is looked for.
func (s *search) placesOf(ctx context.Context, name string) ([]*place, error) {
	i := secrets.IndexOf(s.Settings.Secrets, name)
	if i < 0 || len(s.Settings.Secrets[i].Command) == 0 {
		return slices.Concat([]*place{s.shell, s.vault}, s.envFiles), nil
	}
	if s.asked[name] == "" {
		value, err := secrets.Finder{}.Find(ctx, s.Settings.Secrets[i])
		if err != nil {
			return nil, err
		}
		s.asked[name] = value
	}
	return []*place{{name: byCommand, vars: s.asked}}, nil
}

func (s *search) keyIn(p *place, key agent.Key) (candidate, error) {
	value := p.vars[key.Name]
	if value == "" && p.err == nil || slices.Contains(s.envFiles, p) && s.MayNotSupply(p.name, key.Name) {
		return candidate{}, nil
	}
	if value == "" {
		return candidate{}, p.err
	}
	value, err := secrets.Clean(key.Name, value)
	return candidate{key: key, value: value, from: p}, err
}

// holds reports whether p has value as one of the provider's keys.
func (s *search) holds(p *place, value string) bool {
	return slices.ContainsFunc(s.keyNames(), func(name string) bool {
		held, _ := secrets.Clean(name, p.vars[name]) // "" if it is no key
		return held == value
	})
}

// isShellOnly reports whether a process without this one's environment would lack c.
// At a vendor it could use any stored key of that name, but at a gateway only the same one.
func (s *search) isShellOnly(c candidate, isGateway bool) bool {
	return c.from == s.shell && !slices.ContainsFunc(slices.Concat([]*place{s.vault}, s.envFiles), func(p *place) bool {
		return s.holds(p, c.value) || !isGateway && p.vars[c.key.Name] != ""
	})
}
