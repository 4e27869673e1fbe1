package endpoint

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
)

// readSettings returns the agent's own settings on the host as one place, as the agent merges them.
// The best file that names a URL wins. A later one that names its own is left out, so that its key stays with that URL.
func (s *search) readSettings() *place {
	merged := &place{vars: map[string]string{}}
	for _, path := range s.settingsPaths() {
		file := s.readSettingsFile(path, path)
		if s.namesURL(merged) && (s.namesURL(file) || file.err != nil) {
			continue
		}
		merged.fillFrom(file)
		if merged.err != nil {
			break
		}
	}
	return merged
}

// fillFrom gives p those of file's settings that it lacks.
func (p *place) fillFrom(file *place) {
	p.keyHelper = cmp.Or(p.keyHelper, file.keyHelper)
	p.model = cmp.Or(p.model, file.model)
	if len(file.vars) == 0 && file.err == nil {
		return
	}
	if p.name != "" {
		p.name += " and "
	}
	p.name += file.name
	p.err = file.err
	p.keyName = cmp.Or(p.keyName, file.keyName)
	p.headers = cmp.Or(p.headers, file.headers)
	for name, value := range file.vars {
		p.vars[name] = cmp.Or(p.vars[name], value)
	}
}

// settingsPaths returns the files of the agent's own settings, best first.
// Of those that match a pattern, the last in the alphabet is the best.
func (s *search) settingsPaths() (paths []string) {
	for _, file := range s.Preset.HostSettings.Files {
		path := s.expand(file)
		if !strings.Contains(filepath.Base(file), "*") {
			paths = append(paths, path)
			continue
		}
		dir, pattern := filepath.Split(path)
		names, _ := fs.Glob(os.DirFS(dir), pattern) // a pattern that is not valid matches nothing
		for _, name := range slices.Backward(names) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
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
