package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/fault"
)

// Source says where settings come from.
type Source struct {
	Checkout string              // the root of the person's checkout, never a lane's worktree; "" outside a repository
	UserFile string              // the person's config.json
	TrustDir string              // where Trust keeps its records
	Getenv   func(string) string // nil means os.Getenv
}

func (s Source) getenv(name string) string {
	if s.Getenv == nil {
		return os.Getenv(name)
	}
	return s.Getenv(name)
}

// Load reads the settings. A missing file is the same as one with no keys.
func (s Source) Load() (Settings, error) {
	return s.load((*loader).readUserFile, (*loader).readProjectFile, (*loader).readIncludeFile, (*loader).applyTrusted, (*loader).readEnvironment, (*loader).checkServices)
}

// LoadReadable is like Load, but returns usable settings along with an error, to
// decide what a running lane may still reach. If the project file is broken, they
// are the person's own settings. If the user file is broken, they are empty: the
// project file is left out too, because it may allow what the user file revokes.
func (s Source) LoadReadable() (Settings, error) {
	settings, err := s.Load()
	if err != nil {
		settings, _ = s.load((*loader).readUserFile, (*loader).readEnvironment) // the first error is the one to report
	}
	return settings, err
}

// load runs the steps in order. Each step overrides what the earlier ones set.
func (s Source) load(steps ...func(*loader) error) (Settings, error) {
	l, err := s.newLoader()
	if err != nil {
		return Settings{}, err
	}
	for _, step := range steps {
		if err := step(l); err != nil {
			return Settings{}, err
		}
	}
	l.PrivateDomains = append(l.PrivateDomains, l.CheckoutGrants.PrivateDomains...)
	l.MapHosts = append(l.MapHosts, l.CheckoutGrants.MapHosts...)
	for _, list := range []*[]string{&l.AllowedDomains, &l.UntrustedDomains, &l.PrivateDomains, &l.TestPaths, &l.EnvVisible, &l.Mounts} {
		*list = unique(*list)
	}
	l.AllowedDomains = without(l.AllowedDomains, l.RevokedDomains)
	l.UntrustedDomains = without(l.UntrustedDomains, l.RevokedDomains)
	return l.Settings, nil
}

// A loader builds Settings one layer at a time.
type loader struct {
	Settings
	source       Source
	checkTimeout time.Duration // for a check that has no timeout of its own
	inSection    bool          // the current layer is the checkout's section of the user file
	inProject    bool          // the current layer is the project file
	request      trustRequest  // the parts of the project file that need trust
}

// newLoader returns a loader that holds the defaults.
func (s Source) newLoader() (*loader, error) {
	l := &loader{source: s, checkTimeout: 10 * time.Minute}
	l.Limits = Limits{Memory: 4 << 30, Pids: 2048, Timeout: time.Hour, Disk: DefaultDisk}
	l.Kubernetes = defaultKubernetes()
	if value := strings.TrimSpace(s.getenv("LANEWARD_CHECK_TIMEOUT_MS")); value != "" {
		ms, err := strconv.ParseUint(value, 10, 32)
		if err != nil || ms == 0 {
			return nil, fault.Input("LANEWARD_CHECK_TIMEOUT_MS: %q is not a number of milliseconds", value).
				Hint("use 600000 for ten minutes")
		}
		l.checkTimeout = time.Duration(ms) * time.Millisecond
	}
	return l, nil
}

// readFile parses a settings file, and warns if a file such as project.yaml lies
// beside it. It returns nil if there is no such file.
func (l *loader) readFile(path string) (*jsondoc.Document, error) {
	doc, err := readSettingsFile(path)
	if doc == nil {
		return nil, err
	}
	if other := findOtherFormat(path); other != "" {
		l.Warnings = append(l.Warnings, fmt.Sprintf("%q is not read; the settings are in %s", other, filepath.Base(path)))
	}
	return doc, nil
}

// readUserFile applies the top of the user file, and then the checkout's section.
func (l *loader) readUserFile() error {
	doc, err := l.readFile(l.source.UserFile)
	if doc == nil {
		return err
	}
	if err := l.readLayer(doc.Root); err != nil {
		return err
	}
	section, err := l.source.findSection(doc)
	if section == nil {
		return err
	}
	l.inSection = true
	return l.readLayer(section)
}

// readProjectFile applies the project file. What needs trust goes into l.request instead.
func (l *loader) readProjectFile() error {
	if l.source.Checkout == "" {
		return nil
	}
	doc, err := l.readFile(filepath.Join(l.source.Checkout, ProjectFile))
	if doc == nil {
		return err
	}
	l.inSection, l.inProject = false, true
	return l.readLayer(doc.Root)
}

// readEnvironment lets ALLOWED_DOMAINS replace the allowed domains of the files.
func (l *loader) readEnvironment() error {
	value := l.source.getenv("ALLOWED_DOMAINS")
	if value == "" {
		return nil
	}
	l.AllowedDomains, l.UntrustedDomains = nil, nil
	for _, entry := range rule.SplitList(value) {
		entry, err := ParseEntry(entry)
		if err != nil {
			return fault.Input("ALLOWED_DOMAINS: %w", err)
		}
		l.AllowedDomains = append(l.AllowedDomains, entry)
	}
	return nil
}

// findSection returns the section for s.Repo in the user file doc, or nil. It
// also checks that every section is an object with a path as its key.
func (s Source) findSection(doc *jsondoc.Document) (*jsondoc.Node, error) {
	repositories := doc.Root.Member("repositories")
	if repositories == nil {
		return nil, nil
	}
	if !repositories.IsObject() {
		return nil, repositories.MustBe("an object with a key for each checkout")
	}
	var found *jsondoc.Node
	for _, section := range repositories.Children {
		path, err := s.parseHostPath(section.Name)
		if err != nil {
			return nil, section.Errorf("%w", err)
		}
		if !section.IsObject() {
			return nil, section.MustBe("an object")
		}
		if s.Checkout == "" || realPath(path) != realPath(s.Checkout) {
			continue
		}
		if found != nil {
			return nil, section.Errorf("the same checkout as %q", found.Name).Hint("merge the two into one")
		}
		found = section
	}
	return found, nil
}

// realPath makes path absolute, and resolves its links if it exists.
func realPath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
