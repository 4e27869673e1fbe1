package endpoint

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/secrets"
)

// A place is somewhere that the person sets variables.
type place struct {
	// name goes into messages, after "in", and into lane.Endpoint.KeySource.
	name string
	vars map[string]string
	// err says why the place cannot be read, or why what it asks for cannot work.
	err error

	// These come only from an agent's own settings.

	// keyName is the variable that holds the key for this place's URL, if it is not one of the provider's.
	keyName string
	model   string
	// keyHelper names a setting by which the agent gets its key from a command.
	keyHelper string
	// headers names a setting that adds headers to the agent's requests.
	headers string
}

// The names of the places that are no file.
const (
	inFlags   = "--env"
	inConfig  = "your config.json"
	inShell   = "the environment"
	inVault   = "Laneward's secrets"
	byCommand = "its command"
)

// isPassed reports whether the lane itself is given what p sets.
func (p *place) isPassed() bool { return p.name == inFlags || p.name == inConfig }

// A search looks for one provider's URL and key.
type search struct {
	*Finder
	provider *agent.Provider
	// standing are the places whose URL holds for any key, best first.
	standing               []*place
	shell, vault, settings *place
	// envFiles are the checkout's. The URL of one holds only for the key in that file.
	envFiles []*place
}

func (f *Finder) searchFor(provider *agent.Provider) *search {
	s := &search{Finder: f, provider: provider, shell: &place{name: inShell, vars: map[string]string{}}}
	for _, entry := range f.Environ {
		if name, value, _ := strings.Cut(entry, "="); strings.TrimSpace(value) != "" {
			s.shell.vars[name] = value
		}
	}
	s.settings = s.readSettings()
	s.vault = s.readVault()
	ownSet := slices.DeleteFunc(slices.Clone(f.Settings.EnvSet), func(entry string) bool { return !slices.Contains(f.Settings.OwnVariables, entry) })
	flags, config := s.passed(inFlags, f.Spec.Env), s.passed(inConfig, slices.Concat(ownSet, f.Settings.EnvPass))
	// An agent's settings outrank the shell, as they do when it runs on the host. A file of variables does not.
	s.standing = []*place{flags, config, s.settings, s.shell, s.vault}
	if f.Preset.HostSettings.Format == agent.EnvFormat {
		s.standing = []*place{flags, config, s.shell, s.settings, s.vault}
	}
	for _, file := range []string{".env.local", ".env"} {
		s.envFiles = append(s.envFiles, s.readEnvFile(file))
	}
	return s
}

// passed returns the place of entries that are NAME=VALUE, or NAME for the shell's value. An empty value there sets a variable to nothing.
func (s *search) passed(name string, entries []string) *place {
	p := &place{name: name, vars: map[string]string{}}
	for _, entry := range entries {
		if variable, value, isLiteral := strings.Cut(entry, "="); isLiteral {
			p.vars[variable] = value
		} else if value := s.shell.vars[variable]; value != "" {
			p.vars[variable] = value
		}
	}
	return p
}

func (s *search) readVault() *place {
	p := &place{name: inVault, vars: map[string]string{}}
	for _, name := range slices.Concat(s.keyNames(), s.provider.Gateway.Variables) {
		value, err := s.Vault.Get(name)
		if err != nil {
			p.err = err
		} else if value != "" {
			p.vars[name] = value
		}
	}
	return p
}

func (s *search) readEnvFile(name string) *place {
	p := &place{name: name, vars: map[string]string{}}
	text, err := secrets.ReadEnvFile(filepath.Join(s.Checkout, name))
	if err == nil {
		err = readVariables(text, p)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		p.err = err
	}
	return p
}

// lookup returns a variable's value from the best standing place that sets it, and that place or nil.
func (s *search) lookup(variable string) (string, *place) {
	for _, p := range s.standing {
		if value, isSet := p.vars[variable]; isSet {
			return value, p
		}
	}
	return "", nil
}

// switchedOnIn returns the place that sets the provider's When, or nil if none does or the best says no.
func (s *search) switchedOnIn() *place {
	value, p := s.lookup(s.provider.When)
	if slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(strings.TrimSpace(value))) {
		return nil
	}
	return p
}

// urlIn returns the variable by which p names a base URL for the provider, and its value. The variable is "" if there is none.
func (s *search) urlIn(p *place) (variable, value string) {
	for _, variable := range s.provider.Gateway.Variables {
		if value, isSet := p.vars[variable]; isSet {
			return variable, value
		}
	}
	return "", ""
}

func (s *search) namesURL(p *place) bool {
	variable, _ := s.urlIn(p)
	return variable != ""
}

// naming returns the best standing place that names a base URL, or nil.
func (s *search) naming() *place {
	for _, p := range s.standing {
		if s.namesURL(p) {
			return p
		}
	}
	return nil
}
