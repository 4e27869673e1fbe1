// Package config reads a lane's settings from the person's file, the
// repository's file and the environment. A cloned repository is not trusted
// with anything that reaches into the host.
package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
)

// ProjectFile is the repository's file, relative to the root of the checkout.
const ProjectFile = ".laneward/project.json"

// Check is a command that must pass for a lane to complete.
type Check struct {
	Name    string
	Command []string
	Timeout time.Duration
}

// Limits bound one attempt.
type Limits struct {
	Memory  int64   // bytes
	CPUs    float64 // zero is no limit
	Pids    int
	Timeout time.Duration
	Disk    int64 // bytes
}

// DefaultDisk is what a lane may write unless limits.disk says otherwise.
const DefaultDisk = 20 << 30

// Settings are the merged and validated settings for one repository.
type Settings struct {
	AllowedDomains []string // normalised; presets are not expanded
	RevokedDomains []string // entries that were taken out of AllowedDomains
	PrivateDomains []string // entries that may resolve to private addresses
	MapHosts       []string // NAME:PORT=ADDRESS:PORT; a later one outranks an earlier

	// UntrustedDomains are those of AllowedDomains that only the repository lists,
	// and that the person has not trusted. A lane may reach them, but they unlock
	// none of the person's secrets, and no private address or mapped host by a wildcard.
	UntrustedDomains []string
	// UntrustedImage says that Image is the repository's choice, and no Containerfile that the person has trusted.
	UntrustedImage bool
	// ForCheckout is what the person gave this checkout in its own section. Any entry unlocks it.
	ForCheckout struct {
		Secrets []string // names among Settings.Secrets
		// These are in the lists of the same name above too.
		PrivateDomains, MapHosts []string
	}

	Image struct {
		Base          string
		Containerfile string // absolute; its directory is the build context
	}
	Setup  [][]string
	Checks []Check
	// TestPaths names the tests and what runs them. It is nil if no file sets it, which leaves the default.
	TestPaths []string

	EnvVisible, EnvPass []string
	Mounts              []string // HOST_PATH[:PATH], both absolute

	Secrets  []secrets.Binding
	Database Database

	Search     Search
	CreateTool bool
	Channels   map[string]Channel // by name

	GitStrict bool
	Limits    Limits

	Warnings []string // what was left out, and why
}

// Source says where settings come from.
type Source struct {
	Repo     string // the root of the person's checkout, never a lane's worktree; or ""
	UserFile string
	TrustDir string
	Getenv   func(string) string // nil stands for os.Getenv
}

func (s Source) getenv(name string) string {
	if s.Getenv == nil {
		return os.Getenv(name)
	}
	return s.Getenv(name)
}

// Load reads the settings. A missing file is the same as one with no keys.
func (s Source) Load() (Settings, error) {
	return s.load((*loader).readUserFile, (*loader).readProject, (*loader).applyTrusted, (*loader).readEnvironment)
}

// LoadReadable is Load for deciding what a lane may still reach. With an error
// it returns the person's own settings if those can be read, and otherwise none:
// not even the repository's, since nothing then says what was revoked.
func (s Source) LoadReadable() (Settings, error) {
	settings, err := s.Load()
	if err != nil {
		settings, _ = s.load((*loader).readUserFile, (*loader).readEnvironment) // the first error is the one to report
	}
	return settings, err
}

// load applies each step over those before it, which it outranks.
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
	l.PrivateDomains = append(l.PrivateDomains, l.ForCheckout.PrivateDomains...)
	l.MapHosts = append(l.MapHosts, l.ForCheckout.MapHosts...)
	for _, list := range []*[]string{&l.AllowedDomains, &l.UntrustedDomains, &l.PrivateDomains, &l.TestPaths, &l.EnvVisible, &l.Mounts} {
		*list = unique(*list)
	}
	l.AllowedDomains = without(l.AllowedDomains, l.RevokedDomains)
	l.UntrustedDomains = without(l.UntrustedDomains, l.RevokedDomains)
	return l.Settings, nil
}

// TrustedDomains returns AllowedDomains without UntrustedDomains.
func (s Settings) TrustedDomains() []string {
	return without(slices.Clone(s.AllowedDomains), s.UntrustedDomains)
}

// A loader builds Settings one layer at a time.
type loader struct {
	Settings
	source       Source
	checkTimeout time.Duration
	inSection    bool    // the layer being read is the checkout's section of the person's file
	inProject    bool    // the layer being read is the repository's file
	request      request // what that file asks to be trusted with
}

func (s Source) newLoader() (*loader, error) {
	l := &loader{source: s, checkTimeout: 10 * time.Minute}
	l.Limits = Limits{Memory: 4 << 30, Pids: 2048, Timeout: time.Hour, Disk: DefaultDisk}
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

// readFile returns nil if there is no such file.
func (l *loader) readFile(path string) (*document, error) {
	doc, err := readSettingsFile(path)
	if doc == nil {
		return nil, err
	}
	if twin := twinOf(path); twin != "" {
		l.Warnings = append(l.Warnings, fmt.Sprintf("%q is not read; the settings are in %s", twin, filepath.Base(path)))
	}
	return doc, nil
}

func (l *loader) readUserFile() error {
	doc, err := l.readFile(l.source.UserFile)
	if doc == nil {
		return err
	}
	if err := l.readLayer(doc.root); err != nil {
		return err
	}
	section, err := l.source.findSection(doc)
	if section == nil {
		return err
	}
	l.inSection = true
	return l.readLayer(section)
}

func (l *loader) readProject() error {
	if l.source.Repo == "" {
		return nil
	}
	doc, err := l.readFile(filepath.Join(l.source.Repo, ProjectFile))
	if doc == nil {
		return err
	}
	l.inSection, l.inProject = false, true
	return l.readLayer(doc.root)
}

func (l *loader) readEnvironment() error {
	value := l.source.getenv("ALLOWED_DOMAINS")
	if value == "" {
		return nil
	}
	l.AllowedDomains, l.UntrustedDomains = nil, nil
	for _, entry := range splitCommas(value) {
		entry, err := rule.Normalize(entry)
		if err != nil {
			return fault.Input("ALLOWED_DOMAINS: %w", err)
		}
		l.AllowedDomains = append(l.AllowedDomains, entry)
	}
	return nil
}

// section returns the part of the person's file that is for s.Repo alone, or nil.
func (s Source) findSection(doc *document) (found *node, err error) {
	all := doc.root.member("repositories")
	if all == nil {
		return nil, nil
	}
	if !all.isObject() {
		return nil, all.mustBe("an object with a key for each checkout")
	}
	for _, section := range all.children {
		path, err := s.hostPath(section.name)
		switch {
		case err != nil:
			return nil, section.errorf("%w", err)
		case !section.isObject():
			return nil, section.mustBe("an object")
		case s.Repo == "" || realPath(path) != realPath(s.Repo):
		case found != nil:
			return nil, section.errorf("the same checkout as %q", found.name).Hint("merge the two into one")
		default:
			found = section
		}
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

func without(list, unwanted []string) []string {
	unwanted = slices.Sorted(slices.Values(unwanted))
	return slices.DeleteFunc(list, func(s string) bool {
		_, found := slices.BinarySearch(unwanted, s)
		return found
	})
}

func unique(list []string) []string {
	seen := make(map[string]bool, len(list))
	return slices.DeleteFunc(list, func(s string) bool {
		repeated := seen[s]
		seen[s] = true
		return repeated
	})
}
