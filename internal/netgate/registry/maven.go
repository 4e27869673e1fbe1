package registry

import (
	"context"
	"encoding/xml"
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
)

// centralID is the id by which Maven's settings refer to Maven Central.
const centralID = "central"

// centralURLs are the two addresses of Maven Central. Maven and Gradle use the first.
var centralURLs = []string{"https://repo.maven.apache.org/maven2", "https://repo1.maven.org/maven2"}

// wrapperJars are where mvnw gets its own jar. It takes that address from the project, whatever the mirror.
var wrapperJars = []string{
	"GET,HEAD repo.maven.apache.org/maven2/org/apache/maven/wrapper",
	"GET,HEAD repo.maven.apache.org/maven2/io/takari/maven-wrapper",
}

// httpBlockerID names the mirror with which Maven refuses plain HTTP. People turn that
// off with a mirror of the same id, whose URL is never used.
const httpBlockerID = "maven-default-http-blocker"

// unproxiedHosts are the lane's own names, as Java writes such a list.
const unproxiedHosts = "localhost|*.localhost|127.*|[::1]|lane"

// askMaven allows the repositories of the person's Maven settings, and gives the lane
// settings that name the same ones.
func (q *query) askMaven(context.Context) error {
	own, err := readMavenSettings()
	if err != nil {
		return err
	}
	central, err := q.allowCentral(own)
	if err != nil {
		return err
	}
	if !slices.Contains(centralURLs, central) {
		q.Allowed = append(q.Allowed, wrapperJars...)
		q.setenv("MVNW_REPOURL", central)
	}

	// Java reads no proxy variable. It would reach a name through the gate's DNS, but not
	// a mirror that is known by its address, and it would not be told why it was refused.
	host, port, _ := net.SplitHostPort(layout.ProxyAddress)
	settings := mavenSettings{Proxies: []mavenProxy{{ID: "laneward", Protocol: "http", Host: host, Port: port, Except: unproxiedHosts}}}
	settings.Mirrors = q.allowMirrors(own.Mirrors)
	for _, profile := range own.activeProfiles() {
		settings.Active = append(settings.Active, profile.ID)
		settings.Profiles = append(settings.Profiles, mavenProfile{
			ID:           profile.ID,
			Repositories: q.allowRepositories(own, profile.Repositories),
			Plugins:      q.allowRepositories(own, profile.Plugins),
		})
	}
	text, err := xml.MarshalIndent(settings, "", "  ")
	q.Files = map[string]string{".m2/settings.xml": string(text) + "\n"}
	return err
}

// allowCentral allows Maven Central, or what the settings put in its place. It returns
// the URL of that, with no slash at the end.
func (q *query) allowCentral(settings mavenSettings) (string, error) {
	location := centralURLs[0]
	for _, profile := range settings.activeProfiles() {
		for _, repository := range profile.Repositories {
			if repository.ID == centralID {
				location = repository.URL
			}
		}
	}
	mirror, isMirrored := settings.mirrorOf(centralID)
	if isMirrored {
		location = mirror.URL
	}
	if mirror.Blocked == "true" {
		return "", errors.New("the mirror " + mirror.ID + " blocks Maven Central")
	}
	location = strings.TrimSuffix(q.allow(location), "/")
	if location == "" {
		return "", errors.New("what stands for Maven Central is not an http or https URL")
	}
	if slices.Contains(centralURLs, location) {
		q.allowAll(centralURLs)
	}
	return location, nil
}

func (q *query) allowAll(locations []string) {
	for _, location := range locations {
		q.allow(location)
	}
}

// allowMirrors allows the mirrors that a lane can use, and returns them without credentials.
func (q *query) allowMirrors(mirrors []mavenMirror) (usable []mavenMirror) {
	for _, mirror := range mirrors {
		switch {
		case mirror.Blocked == "true":
			continue
		case mirror.ID == httpBlockerID:
			mirror.URL = "http://unused.invalid/"
		default:
			mirror.URL = q.allow(mirror.URL)
		}
		if mirror.URL != "" {
			usable = append(usable, mirror)
		}
	}
	return usable
}

// allowRepositories allows the repositories that a lane can use, and returns them without credentials.
func (q *query) allowRepositories(settings mavenSettings, repositories []mavenRepository) (usable []mavenRepository) {
	for _, repository := range repositories {
		// Maven never asks a mirrored repository itself, so its URL is often made up.
		if mirror, isMirrored := settings.mirrorOf(repository.ID); isMirrored {
			if mirror.Blocked == "true" {
				continue
			}
			repository.URL = mirror.URL
		}
		repository.URL = q.allow(repository.URL)
		if repository.URL != "" {
			usable = append(usable, repository)
		}
	}
	return usable
}
