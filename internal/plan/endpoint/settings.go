package endpoint

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
)

// readSettings returns the first file of the agent's own settings on the host that sets anything, or that cannot be read.
func (s *search) readSettings() *place {
	p := &place{}
	for _, file := range s.Preset.HostSettings.Files {
		path := s.expand(file)
		p = s.readSettingsFile(path, path)
		if len(p.vars) > 0 || p.err != nil {
			break
		}
	}
	return p
}

// expand fills in ${NAME}, ${NAME:-DEFAULT} and ~/ from the shell.
func (s *search) expand(path string) string {
	path = os.Expand(path, func(reference string) string {
		name, usual, _ := strings.Cut(reference, ":-")
		return cmp.Or(s.shell.vars[name], usual)
	})
	if inHome, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(s.shell.vars["HOME"], inHome)
	}
	return filepath.Clean(path)
}

// checkoutSettings returns the agent's settings in the checkout. They never choose
// a URL, even if they are not committed, because a lane's change can add them.
func (s *search) checkoutSettings() (files []*place) {
	for _, name := range s.Preset.HostSettings.InCheckout {
		files = append(files, s.readSettingsFile(name, filepath.Join(s.Checkout, name)))
	}
	return files
}

// readSettingsFile returns the place of a file of the agent's settings. One that does not exist sets nothing.
func (s *search) readSettingsFile(name, path string) *place {
	p := &place{name: name, vars: map[string]string{}}
	if !filepath.IsAbs(path) { // a variable is not set, and the working directory may be a repository
		return p
	}
	text, err := secrets.ReadEnvFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && strings.TrimSpace(string(text)) == "" {
		return p
	}
	if err == nil {
		err = s.parseSettings(text, p)
	}
	if err == nil {
		return p
	}
	hint := "correct that file"
	if variables := s.provider.Gateway.Variables; len(variables) > 0 {
		hint += ", or name the API's base URL yourself: --env " + variables[0] + "=URL"
	}
	p.err = fault.Input("%s: %w", path, err).Hint("%s", hint)
	return p
}
