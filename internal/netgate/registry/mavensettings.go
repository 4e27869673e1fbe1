package registry

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/mavenxml"
)

// mavenSettings is the part of a settings.xml that says where to download from. Servers
// and properties hold passwords, so they have no field here and cannot reach a lane.
type mavenSettings struct {
	XMLName  xml.Name       `xml:"settings"`
	Proxies  []mavenProxy   `xml:"proxies>proxy"`
	Mirrors  []mavenMirror  `xml:"mirrors>mirror"`
	Profiles []mavenProfile `xml:"profiles>profile"`
	Active   []string       `xml:"activeProfiles>activeProfile"`
}

type mavenProxy struct {
	ID       string `xml:"id"`
	Protocol string `xml:"protocol"`
	Host     string `xml:"host"`
	Port     string `xml:"port"`
	Except   string `xml:"nonProxyHosts"`
}

type mavenMirror struct {
	ID      string `xml:"id"`
	Of      string `xml:"mirrorOf"`
	URL     string `xml:"url"`
	Blocked string `xml:"blocked,omitempty"`
}

type mavenProfile struct {
	ID           string            `xml:"id"`
	Activation   *mavenActivation  `xml:"activation"`
	Repositories []mavenRepository `xml:"repositories>repository"`
	Plugins      []mavenRepository `xml:"pluginRepositories>pluginRepository"`
}

type mavenActivation struct {
	ByDefault string `xml:"activeByDefault"`
}

type mavenRepository struct {
	ID        string       `xml:"id"`
	URL       string       `xml:"url"`
	Releases  *mavenPolicy `xml:"releases"`
	Snapshots *mavenPolicy `xml:"snapshots"`
}

type mavenPolicy struct {
	Enabled string `xml:"enabled,omitempty"`
}

// readMavenSettings reads the person's settings, and beneath them those of the host's
// Maven. It runs no Maven, since a project with a wrapper needs none installed.
func readMavenSettings() (mavenSettings, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return mavenSettings{}, err
	}
	settings, err := readMavenFile(filepath.Join(home, ".m2", "settings.xml"))
	if err != nil {
		return mavenSettings{}, err
	}
	global, err := readMavenFile(globalMavenFile())
	if err != nil {
		return mavenSettings{}, err
	}
	settings.Mirrors = appendOtherIDs(settings.Mirrors, global.Mirrors, func(m mavenMirror) string { return m.ID })
	settings.Profiles = appendOtherIDs(settings.Profiles, global.Profiles, func(p mavenProfile) string { return p.ID })
	settings.Active = append(settings.Active, global.Active...)
	return settings, nil
}

// globalMavenFile returns the path of the settings that come with the mvn on PATH, or "".
func globalMavenFile() string {
	program, err := exec.LookPath("mvn")
	if err != nil {
		return ""
	}
	program, err = filepath.EvalSymlinks(program)
	if err != nil {
		return ""
	}
	return filepath.Join(program, "../../conf/settings.xml")
}

// readMavenFile reads one settings file. A missing one has no settings.
func readMavenFile(path string) (settings mavenSettings, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return settings, nil
	}
	if err != nil {
		return settings, err
	}
	if err := mavenxml.Unmarshal(data, &settings); err != nil {
		return settings, fmt.Errorf("%s: %w", path, err)
	}
	for i := range settings.Mirrors {
		expandEnv(&settings.Mirrors[i].URL)
	}
	for _, profile := range settings.Profiles {
		for _, repositories := range [][]mavenRepository{profile.Repositories, profile.Plugins} {
			for i := range repositories {
				expandEnv(&repositories[i].URL)
			}
		}
	}
	return settings, nil
}

var mavenVariable = lazyregexp.New(`\$\{env\.(\w+)\}`)

// expandEnv replaces each ${env.NAME} in a URL, as Maven does.
func expandEnv(location *string) {
	*location = mavenVariable.ReplaceAllStringFunc(*location, func(reference string) string {
		return os.Getenv(mavenVariable.FindStringSubmatch(reference)[1])
	})
}

// appendOtherIDs appends to list the items of more whose id it does not have.
func appendOtherIDs[T any](list, more []T, id func(T) string) []T {
	for _, item := range more {
		if !slices.ContainsFunc(list, func(have T) bool { return id(have) == id(item) }) {
			list = append(list, item)
		}
	}
	return list
}

// activeProfiles returns the profiles that apply to every build.
func (s mavenSettings) activeProfiles() (active []mavenProfile) {
	for _, profile := range s.Profiles {
		byDefault := profile.Activation != nil && profile.Activation.ByDefault == "true"
		if byDefault || slices.Contains(s.Active, profile.ID) {
			active = append(active, profile)
		}
	}
	return active
}

// mirrorOf returns the mirror that Maven uses for a remote repository: the first that
// names it alone, or else the first whose pattern matches.
func (s mavenSettings) mirrorOf(id string) (mavenMirror, bool) {
	i := slices.IndexFunc(s.Mirrors, func(m mavenMirror) bool { return m.Of == id })
	if i < 0 {
		i = slices.IndexFunc(s.Mirrors, func(m mavenMirror) bool { return m.matches(id) })
	}
	if i < 0 {
		return mavenMirror{}, false
	}
	return s.Mirrors[i], true
}

// matches reports whether m's list of patterns, such as "*,!snapshots", covers a remote repository.
func (m mavenMirror) matches(id string) (matches bool) {
	for pattern := range strings.SplitSeq(m.Of, ",") {
		switch strings.TrimSpace(pattern) {
		case id:
			return true
		case "!" + id:
			return false
		case "*", "external:*":
			matches = true
		}
	}
	return matches
}
